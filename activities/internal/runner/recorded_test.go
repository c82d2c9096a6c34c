package runner

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tenaz/tenaz/workflow/plan"
)

// run is what a command did.
type run struct {
	command, stdout, stderr string
	exit                    int
}

// recorded loads "runner/name" from testdata.
func recorded(tb testing.TB, id string) run {
	tb.Helper()
	file, name, _ := strings.Cut(id, "/")
	archive, err := txtar.ParseFile("testdata/" + file + ".txtar")
	if err != nil {
		tb.Fatal(err)
	}
	parts := map[string]string{}
	for _, f := range archive.Files {
		parts[f.Name] = string(f.Data)
	}
	exit, err := strconv.Atoi(strings.TrimSpace(parts[name+"/exit"]))
	if err != nil {
		tb.Fatalf("%s is not recorded: %v", id, err)
	}
	return run{command: strings.TrimSpace(parts[name+"/command"]), stdout: parts[name+"/stdout"], stderr: parts[name+"/stderr"], exit: exit}
}

// report feeds the output in small pieces, as a pipe might.
func (r run) report() Report {
	reader := Parse(r.command).NewReader()
	for text, w := range map[*string]io.Writer{&r.stdout: reader.Stdout(), &r.stderr: reader.Stderr()} {
		for piece := range slices.Chunk([]byte(*text), 7) {
			_, _ = w.Write(piece)
		}
	}
	return reader.Report(r.exit)
}

func (r run) judge(minTests int) (plan.Reason, string) {
	return Parse(r.command).Judge(r.report(), r.exit, minTests)
}

func TestRecordedRuns(t *testing.T) {
	const failed, empty, hidden = plan.NonZeroExit, plan.EmptyTestRun, plan.FailureReported
	for id, want := range map[string]struct {
		reason  plan.Reason
		ran     int
		failing string
		// direct marks a run that takes its own command to understand.
		direct bool
	}{
		"go/plain":          {reason: failed, ran: 2, failing: "TestFail|TestFail/x|TestGhost"}, // without -v, a quote has no frame
		"go/verbose":        {reason: failed, ran: 3, failing: "TestFail|TestFail/x"},
		"go/json":           {reason: failed, ran: 3, failing: "TestFail|TestFail/x"},
		"go/passing":        {},
		"go/none":           {reason: empty},
		"go/none here":      {reason: empty},
		"go/none json":      {reason: empty},
		"go/no subtest":     {reason: empty},
		"go/some":           {},
		"go/no files":       {},
		"go/no files cover": {},
		"go/no files json":  {},
		"go/skips":          {reason: empty},
		"go/bench":          {},
		"go/list":           {},
		"go/hidden":         {reason: hidden, ran: 1, failing: "TestHidden"},
		"go/hidden here":    {reason: hidden, ran: 1, failing: "TestHidden"},
		"go/hidden json":    {reason: hidden, ran: 1, failing: "TestHidden"},
		"go/quote":          {ran: 1},
		"go/quote here":     {direct: true},
		"go/quote json":     {ran: 1},
		"go/parallel":       {ran: 7},
		"go/crash":          {reason: failed, ran: 6, failing: "TestDies"},
		"go/filtered":       {ran: 4},
		"go/broken":         {reason: failed},

		"cargo/plain":         {reason: failed, ran: 4, failing: "t::fail"},
		"cargo/quiet":         {reason: failed, ran: 4, failing: "t::fail"},
		"cargo/passing":       {ran: 2},
		"cargo/none":          {reason: empty},
		"cargo/skips":         {reason: empty},
		"cargo/quote":         {ran: 1},
		"cargo/quote shown":   {ran: 1},
		"cargo/quote summary": {ran: 2},
		"cargo/leaves":        {}, // it printed its report line; see TestABinaryThatStopsPartWayIsUnfinished

		"pytest/verbose":       {reason: failed, ran: 3, failing: "test_a.py::test_fail[a - b]"},
		"pytest/passing":       {ran: 1},
		"pytest/none":          {reason: empty},
		"pytest/skips":         {reason: empty},
		"pytest/xfail":         {},
		"pytest/collect":       {direct: true},
		"pytest/quote":         {ran: 1},
		"pytest/quote full":    {ran: 1},
		"pytest/quote quiet":   {ran: 1, direct: true},
		"pytest/quiet":         {reason: failed, ran: 3, failing: "test_a.py::test_fail[a - b]", direct: true},
		"pytest/make":          {ran: 2},
		"pytest/broken":        {reason: failed, failing: "test_b.py"},
		"pytest/twice":         {ran: 90},
		"pytest/twice failing": {reason: failed, ran: 91, failing: "test_a.py::test_fail"},
		"pytest/twice skips":   {reason: empty},

		"unittest/verbose":       {reason: failed, ran: 2, failing: "test_a.T.test_fail"},
		"unittest/none":          {reason: empty},
		"unittest/skips":         {reason: empty},
		"unittest/class skipped": {ran: 1},
		"unittest/quote":         {ran: 2, direct: true},
		"unittest/quote stdout":  {ran: 1},

		"node/tap":          {reason: failed, ran: 3, failing: "suite|suite > fail"},
		"node/spec":         {reason: failed, ran: 3, failing: "ghost|suite|suite > fail"}, // spec prints a quote just as it does a result
		"node/skips":        {reason: empty},
		"node/quote":        {ran: 1},
		"node/npm":          {ran: 1},
		"node/no match":     {reason: empty, direct: true},
		"node/no match tap": {reason: empty},
		"node/one match":    {ran: 1, direct: true},

		"pnpm/skips":   {reason: empty},
		"pnpm/passing": {ran: 2},
		"pnpm/failing": {reason: failed, ran: 3, failing: "fails"},
		"pnpm/yarn":    {ran: 1},

		"tox/passing": {ran: 2},
		"tox/failing": {reason: failed, ran: 4, failing: "test_a.py::test_fail"},

		"mocha/plain":   {reason: failed, ran: 5, failing: "fail|top"},
		"mocha/dot":     {reason: failed, ran: 5, failing: "fail|top"},
		"mocha/passing": {ran: 1},
		"mocha/none":    {reason: empty},
		"mocha/skips":   {reason: empty},
		"mocha/quote":   {ran: 1},
		"mocha/hook":    {reason: failed, ran: 1, failing: `"before all" hook for "reads"`},

		"ctest/plain":    {reason: failed, ran: 3, failing: "fail here|missing"},
		"ctest/passing":  {ran: 1},
		"ctest/none":     {reason: empty},
		"ctest/skips":    {reason: empty},
		"ctest/disabled": {reason: empty},

		"gotestsum/plain":   {reason: failed, ran: 4, failing: "TestFail|TestFail/x"},
		"gotestsum/names":   {reason: failed, ran: 4, failing: "TestFail|TestFail/x"},
		"gotestsum/verbose": {reason: failed, ran: 2, failing: "TestFail|TestFail/x"}, // go test's own count
		"gotestsum/quiet":   {ran: 2},
		"gotestsum/passing": {ran: 2},
		"gotestsum/none":    {reason: empty},
		"gotestsum/skips":   {reason: empty},
		"gotestsum/broken":  {reason: failed},

		"nextest/plain":   {reason: failed, ran: 3, failing: "t::abort|t::fail"},
		"nextest/early":   {reason: failed, ran: 1, failing: "t::abort"},
		"nextest/passing": {ran: 1},
		"nextest/none":    {reason: empty},

		"phpunit/plain":   {reason: failed, ran: 5, failing: "CartTest::testError|CartTest::testFail"},
		"phpunit/passing": {ran: 1},
		"phpunit/risky":   {ran: 2},
		"phpunit/none":    {reason: empty},
		"phpunit/skips":   {reason: empty},

		// These two name their tests in files; see TestJUnitReports.
		"maven/plain":  {reason: failed, ran: 3},
		"gradle/plain": {reason: failed, ran: 3},

		"rspec/plain":   {reason: failed, ran: 3, failing: "Cart when empty fails"},
		"rspec/verbose": {reason: failed, ran: 3, failing: "Cart when empty fails"},
		"rspec/passing": {ran: 1},
		"rspec/none":    {reason: empty},
		"rspec/skips":   {reason: empty},
		"rspec/quote":   {ran: 1},
		"rspec/broken":  {reason: failed},

		"jest/verbose": {reason: failed, ran: 3, failing: "suite › fail"},
		"jest/broken":  {reason: failed, failing: "b.test.js"},
		"jest/none":    {reason: empty},
		"jest/skips":   {reason: empty},
		"jest/quote":   {ran: 1},

		"vitest/plain":   {reason: failed, ran: 3, failing: "a.test.js > suite > fail"},
		"vitest/verbose": {reason: failed, ran: 3, failing: "a.test.js > suite > fail"},
		"vitest/broken":  {reason: failed, failing: "b.test.js"},
		"vitest/none":    {reason: empty},
		"vitest/skips":   {reason: empty},
		"vitest/quote":   {ran: 1},
	} {
		t.Run(id, func(t *testing.T) {
			base := recorded(t, id)
			check := func(form string, r run, reason plan.Reason) {
				got, message := r.judge(0)
				report := r.report()
				if failing := strings.Join(report.Failing(), "|"); got != reason || report.ran() != want.ran || failing != want.failing {
					t.Errorf("%s: %q (%s), ran %d, failing %q", form, got, message, report.ran(), failing)
				}
			}
			check("as recorded", base, want.reason)

			dressed := base
			dress := strings.NewReplacer("\n", "\x1b[0m\r\n\x1b[1;32m")
			dressed.stdout, dressed.stderr = dress.Replace(base.stdout), dress.Replace(base.stderr)
			check("in colour with CRLF", dressed, want.reason)

			masked, reason := base, want.reason
			if masked.exit = 0; reason == failed {
				reason = hidden
			}
			if base.exit != 0 {
				masked.command += " || true"
				check("with its exit code masked", masked, reason)
			}
			if !want.direct {
				masked.command = "make test"
				check("behind a script that exits 0", masked, reason)
			}
		})
	}
}

func TestVerboseRunsNameEveryTest(t *testing.T) {
	goTests := "TestFail failed|TestFail/x failed|TestPass passed|TestPass/sub_one passed|TestQuote passed|TestSkip skipped"
	nodeTests := "quote #1 passed|skip skipped|suite > fail failed|suite > pass passed|suite failed|todo skipped"
	for id, want := range map[string]string{
		"go/verbose":  goTests,
		"go/json":     goTests,
		"cargo/plain": "t::fail failed|t::panics passed|t::pass passed|t::quote passed|t::skip skipped",
		"cargo/quote": "t::quote passed",
		"pytest/verbose": "test_a.py::test_fail[a - b] failed|test_a.py::test_pass passed|test_a.py::test_quote passed|" +
			"test_a.py::test_skip skipped|test_a.py::test_xfail excused",
		"pytest/quote":      "test_a.py::test_quote passed",
		"unittest/verbose":  "test_a.T.test_fail failed|test_a.T.test_pass passed|test_a.T.test_skip skipped|test_a.T.test_x excused",
		"node/tap":          nodeTests,
		"node/spec":         "ghost failed|" + nodeTests,
		"jest/verbose":      "quote passed|skip skipped|suite › fail failed|suite › pass passed|todo skipped",
		"mocha/plain":       "fail failed|pass passed|quote passed|skip skipped|slow passed|top failed",
		"ctest/plain":       "fail here failed|missing failed|off skipped|pass passed|skip skipped",
		"nextest/plain":     "t::abort failed|t::fail failed|t::pass passed",
		"gotestsum/verbose": "TestFail failed|TestFail/x failed|TestPass passed|TestPass/one passed|TestSkip skipped",
		"vitest/verbose": "a.test.js > quote passed|a.test.js > skip skipped|a.test.js > suite > fail failed|" +
			"a.test.js > suite > pass passed|a.test.js > todo skipped",
	} {
		var got []string
		for _, s := range recorded(t, id).report().Suites {
			for _, test := range s.Tests {
				got = append(got, test.Name+" "+string(test.Outcome))
			}
		}
		if slices.SortFunc(got, cmp.Compare); strings.Join(got, "|") != want {
			t.Errorf("%s: %s", id, strings.Join(got, "|"))
		}
	}
}
