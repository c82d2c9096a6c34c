package runner

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestJUnitReports(t *testing.T) {
	const java = "toy.CartTest::error failed|toy.CartTest::fail failed|toy.CartTest::pass passed|toy.CartTest::skip skipped"
	want := map[string]string{
		"maven":     java,
		"gradle":    java,
		"ctest":     "fail here failed|missing skipped|off skipped|pass passed|skip skipped",
		"gotestsum": "toy::TestFail failed|toy::TestFail/x failed|toy::TestPass passed|toy::TestPass/one passed|toy::TestSkip skipped",
		"phpunit": "CartTest::testError failed|CartTest::testFail failed|CartTest::testLater skipped|CartTest::testPass passed|" +
			"CartTest::testRisky passed|CartTest::testSkip skipped|Error failed",
		"pytest": "test_a::test_pass passed|test_a::test_xfail excused",
	}
	archive, err := txtar.ParseFile("testdata/junit.txtar")
	if err != nil || len(archive.Files) != len(want) {
		t.Fatalf("each report needs a row: %v", err)
	}
	for _, f := range archive.Files {
		s, err := readJUnit(f.Data)
		var names []string
		for _, test := range s.Tests {
			names = append(names, test.Name+" "+string(test.Outcome))
		}
		slices.Sort(names)
		got := strings.Join(names, "|")
		if err != nil || got != want[f.Name] || s.Passed != strings.Count(got, " passed") || s.Red != strings.Contains(got, " failed") {
			t.Errorf("%s: %s, %+v, %v", f.Name, got, s, err)
		}
	}
}

func TestAJUnitSuiteCanFailWithoutAFailedTest(t *testing.T) {
	for report, red := range map[string]bool{
		`<testsuite errors="1"><testcase name="a"/></testsuite>`:                                           true,
		`<testsuite><error message="cannot load"/><testcase name="a"/></testsuite>`:                        true,
		"\ufeff" + `<testsuite errors="0"><testcase name="a"><flakyFailure/></testcase></testsuite>`:       false,
		`<testsuite errors="1"><testcase name="a"><error type="P\RiskyTestError"/></testcase></testsuite>`: false,
	} {
		if s, err := readJUnit([]byte(report)); err != nil || s.Red != red || s.Passed != 1 {
			t.Errorf("%s: %+v, %v", report, s, err)
		}
	}
}

func TestWhatIsNoJUnitReport(t *testing.T) {
	for _, report := range []string{"", "3 passed", "<project><testsuite/></project>", `<testsuite><testcase name="a"/>`, `<testsuite><testcase>`} {
		if s, err := readJUnit([]byte(report)); err == nil {
			t.Errorf("%q was read as %+v", report, s)
		}
	}
}
