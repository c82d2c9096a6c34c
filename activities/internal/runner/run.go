package runner

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/storage"
)

//go:embed collect.sh
var collectScript string

// maxReportBytes is the size of the largest report file that is read.
const maxReportBytes = 256 << 20

// Run runs spec, which must start the command, and returns what its runners reported, in its
// output and in JUnit files. junitGlob is the hint's junit: modifier, or "". The error is that of
// proc.Runner.Run, or says that there is no room for a copy of the reports.
func (c Command) Run(ctx context.Context, with proc.Runner, spec proc.Spec, junitGlob string) (proc.Exit, Report, error) {
	reader := c.NewReader()
	spec.Stdout = io.MultiWriter(cmp.Or(spec.Stdout, io.Discard), reader.Stdout())
	spec.Stderr = io.MultiWriter(cmp.Or(spec.Stderr, io.Discard), reader.Stderr())
	glob := c.ReportGlob(junitGlob)
	if glob == "" {
		exit, err := with.Run(ctx, spec)
		return exit, reader.Report(exit.Code), err
	}

	out, err := os.MkdirTemp("", "tenaz-junit-")
	if err != nil {
		return proc.Exit{}, Report{}, fmt.Errorf("make a folder for test reports: %w", err)
	}
	defer os.RemoveAll(out)
	with.Sandbox = with.Sandbox.With(sandbox.Write, out)
	spec.Argv = append(collectArgv(out, glob), spec.Argv...)
	exit, err := with.Run(ctx, spec)
	report := reader.Report(exit.Code)
	if err != nil {
		return exit, report, err
	}
	switch written, err := readReports(filepath.Join(out, "reports"), glob); {
	case err != nil:
		report.unwritten = err.Error()
	case len(written) > 0:
		report = report.withJUnit(written)
	case junitGlob != "":
		report.unwritten = fmt.Sprintf("the command wrote no JUnit report that matches %s; "+
			"a report that is left from an earlier run does not count, so have the command write it afresh", junitGlob)
	default:
		report.unwritten = c.unwrittenMessage(report)
	}
	return exit, report, nil
}

// ReportGlob returns the glob of the command's JUnit reports: that of the junit: modifier, or else
// the usual one of its runner. It returns "" if there is neither.
func (c Command) ReportGlob(junitGlob string) string {
	if strings.HasSuffix(junitGlob, "/") {
		junitGlob += "**/*.xml"
	}
	glob := strings.TrimPrefix(junitGlob, "./")
	for _, inv := range c.Invocations {
		if !inv.Dry {
			glob = cmp.Or(glob, inv.Runner.reports)
		}
	}
	return glob
}

// unwrittenMessage returns the failure message for a runner that has reported neither in its usual files
// nor in its output. It returns "" if there is no such runner.
func (c Command) unwrittenMessage(printed Report) string {
	for _, inv := range c.Invocations {
		r := inv.Runner
		reported := slices.ContainsFunc(printed.Suites, func(s Suite) bool { return s.Runner == r })
		if r.reports != "" && !inv.Dry && !inv.Call.Conditional() && !reported {
			return fmt.Sprintf("%s wrote no report to %s, so nothing shows that a test ran; "+
				"if its reports go elsewhere, name them with junit:GLOB", r, r.reports)
		}
	}
	return ""
}

var plainSuffix = regexp.MustCompile(`\.\w+$`)

// collectArgv returns the words to put before a command, so that collect.sh copies at least the
// files that match glob.
func collectArgv(out, glob string) []string {
	base, _ := doublestar.SplitPattern(glob)
	old := ""
	if strings.Contains(glob, gradleResults) {
		old = gradleRecords
	}
	return []string{"/bin/sh", "-c", collectScript, "sh", out, "./" + base + "/", "*" + plainSuffix.FindString(path.Base(glob)), old}
}

// readReports returns a suite for each file in dir that matches glob.
func readReports(dir, glob string) (suites []Suite, err error) {
	names, err := doublestar.Glob(os.DirFS(dir), glob, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	if err != nil {
		return nil, fmt.Errorf("junit:%s cannot be searched: %w", glob, err)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		var s Suite
		content, err := storage.ReadAtMost(filepath.Join(dir, name), maxReportBytes)
		if err == nil {
			s, err = readJUnit(content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not a JUnit report that can be read (%w); have the glob match only such reports", name, err)
		}
		suites = append(suites, s)
	}
	return suites, nil
}

// withJUnit returns the report with the suites of JUnit files, which then give the counts. A
// printed suite stays if the guards can use its names, or if it has a failure that the files lack.
func (r Report) withJUnit(written []Suite) Report {
	red := Report{Suites: written}.Red()
	printed := slices.DeleteFunc(r.Suites, func(s Suite) bool { return s.Runner.Language == lang.Other && (red || !s.Red) })
	return Report{Suites: append(printed, written...)}
}
