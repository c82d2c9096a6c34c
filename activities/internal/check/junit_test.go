package check

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/workflow/plan"
)

// junitTree has reports for a command to copy into place.
var junitTree = files{
	"two":           `<testsuite><testcase classname="Cart" name="adds"/><testcase classname="Cart" name="sums"/></testsuite>`,
	"failing":       `<testsuite><testcase classname="Cart" name="adds"><failure/></testcase></testsuite>`,
	"skipped":       `<testsuite><testcase name="adds"><skipped/></testcase></testsuite>`,
	"out/a b/.keep": "",
}

func TestJUnitModifier(t *testing.T) {
	c := newChecker(t, junitTree)
	expect(t, c, "shell: cp two out/r.xml junit:out/r.xml min-tests:2", passes)
	expect(t, c, "shell: cp two out/r.xml junit:./out/*.xml min-tests:3", plan.TooFewTests, "ran 2, min 3")
	expect(t, c, "shell: cp two out/r.xml; cp two 'out/a b/r.xml'; cp failing r.xml junit:out/ min-tests:4", passes)
	expect(t, c, "shell: cp skipped r.xml junit:**/r.xml", plan.EmptyTestRun, "skipped 1")
	wantFailing(t, expect(t, c, "shell: cp failing r.xml junit:r.xml", plan.FailureReported), "Cart::adds")
	wantFailing(t, expect(t, c, "shell: cp failing r.xml; exit 3 junit:r.xml", plan.NonZeroExit, "code 3"), "Cart::adds")
	expect(t, c, "shell: head -c 30 two >r.xml junit:r.xml", plan.RunnerSilent, "r.xml is not a JUnit report")
}

func TestAStaleJUnitReportNeverCounts(t *testing.T) {
	c := newChecker(t, junitTree)
	expect(t, c, "shell: true junit:r.xml", plan.RunnerSilent, "wrote no JUnit report that matches r.xml")
	expect(t, c, "shell: cp two r.xml junit:r.xml", passes)
	expect(t, c, "shell: true junit:r.xml", plan.RunnerSilent, "earlier run")
	expect(t, c, "shell: cp two new.xml junit:*.xml min-tests:3", plan.TooFewTests, "ran 2")
	tomorrow := time.Now().Add(24 * time.Hour)
	if err := os.Chtimes(filepath.Join(c.Dir, "r.xml"), tomorrow, tomorrow); err != nil {
		t.Fatal(err)
	}
	expect(t, c, "shell: true junit:r.xml", plan.RunnerSilent)
}

func TestOutputBesideAJUnitReport(t *testing.T) {
	c := newChecker(t, junitTree)
	lay(t, c.Dir, files{"suite": `printf '%s\n' "$1"; cp two r.xml`})
	expect(t, c, "shell: sh suite '2 passed in 0.01s' junit:r.xml min-tests:3", plan.TooFewTests, "ran 2")
	expect(t, c, "shell: sh suite '1 failed in 0.01s' junit:r.xml", plan.FailureReported, "pytest")
}

func TestParallelHintsDoNotCountEachOthersReports(t *testing.T) {
	c := newChecker(t, junitTree)
	c.Settings.Defaults.ParallelCriteria = true
	got := checkAll(t, c, criteria(t, "[shell: sleep 0.3 junit:*.xml]", "[shell: sleep 0.1; cp two r.xml junit:*.xml]"))
	if got[0].Reason != plan.RunnerSilent || !got[1].Passed {
		t.Errorf("got %+v", got)
	}
}

func TestMavenAndGradleNeedNoModifier(t *testing.T) {
	c := newChecker(t, junitTree)
	// Each stand-in writes the report that its last argument names, where the real program would.
	// Like Gradle, gradlew does nothing while its record of the last run is there.
	for name, script := range map[string]string{
		"mvnw":    `d=a/target/surefire-reports; mkdir -p $d; [ -z "$2" ] || cp "$2" $d/TEST-Cart.xml`,
		"gradlew": `d=build/test-results/test; mkdir -p $d/binary; [ -e $d/binary/results.bin ] || cp "$2" $d/TEST-Cart.xml; : >$d/binary/results.bin`,
	} {
		if err := os.WriteFile(filepath.Join(c.Dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
		expect(t, c, "shell: ./"+name+" test two min-tests:2", passes)
		expect(t, c, "shell: ./"+name+" test skipped", plan.EmptyTestRun)
		wantFailing(t, expect(t, c, "shell: ./"+name+" test failing", plan.FailureReported), "Cart::adds")
	}
	expect(t, c, "shell: ./mvnw test", plan.RunnerSilent, "mvn wrote no report")
	expect(t, c, "shell: ./mvnw package", passes)
}

func TestAJUnitReportOutlivesARunWhoseWritesAreThrownAway(t *testing.T) {
	c := newChecker(t, junitTree)
	writable := &sandbox.Spec{Code: sandbox.Mount{Path: c.Dir, Access: sandbox.Write}}
	c.Runner.Sandbox = writable.With(sandbox.Write, os.TempDir()).Discarding()
	if _, err := c.Runner.Run(t.Context(), proc.Spec{Argv: []string{"/bin/sh", "-c", ":"}, Dir: c.Dir}); err != nil {
		t.Skipf("needs a sandbox with overlays: %v", err)
	}
	expect(t, c, "shell: cp two r.xml junit:r.xml min-tests:2", passes)
	expect(t, c, "file-absent: r.xml", passes)
}
