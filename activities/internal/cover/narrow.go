package cover

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/testrun"
	"github.com/tenaz/tenaz/storage/tree"
)

// runChangedTests runs the tests that the task added or changed, which a
// criterion's filter may leave out, in each language that has lines uncovered.
// Whether they pass is for the criteria to say.
func (m *measurement) runChangedTests(ctx context.Context, env []string) error {
	var runs []start
	for _, f := range m.files {
		if f.Kind == tree.Deleted || f.Role != change.Test && (f.Language != change.Rust || f.Role != change.Product) ||
			!slices.ContainsFunc(m.subjects, func(s *subject) bool {
				_, uncovered := s.count()
				return s.Language == f.Language && !s.reported && len(uncovered) > 0
			}) {
			continue
		}
		like, ok := m.startFor(f)
		if !ok {
			continue
		}
		added, _, err := f.Lines()
		if err != nil {
			return err
		}
		run, targets := m.narrow(like, f, added)
		if len(targets) == 0 {
			continue
		}
		// Files that one command can take share it.
		i := slices.IndexFunc(runs, func(r start) bool {
			return r.dir == run.dir && len(r.argv) > len(run.argv) && slices.Equal(r.argv[:len(run.argv)], run.argv)
		})
		if i < 0 {
			i, runs = len(runs), append(runs, run)
		}
		for _, target := range targets {
			switch last := &runs[i].argv[len(runs[i].argv)-1]; {
			case run.runner == testrun.GoTest && strings.HasPrefix(*last, "-run="):
				*last += "|" + strings.TrimPrefix(target, "-run=")
			case !slices.Contains(runs[i].argv, target):
				runs[i].argv = append(runs[i].argv, target)
			}
		}
	}
	for _, run := range runs {
		m.Doing("measuring coverage: the tests that the task changed, with " + string(run.runner))
		spec := proc.Spec{Argv: run.argv, Dir: run.dir, Env: slices.Concat(env, run.env), Timeout: slowdown * m.Timeout}
		if _, _, err := m.instrumented(ctx, spec); err != nil {
			return err
		}
	}
	return nil
}

// startFor returns the start of the file's language whose folder is closest above it.
func (m *measurement) startFor(f change.File) (best start, ok bool) {
	closeness := func(s start) int {
		if strings.HasPrefix(filepath.Join(m.Root, f.Path), s.dir+"/") {
			return 2*len(s.dir) + strings.Count(string(s.runner), string(testrun.Pytest))
		}
		return 0
	}
	for _, s := range m.starts {
		if s.runner.Language() == f.Language && (!ok || closeness(s) > closeness(best)) {
			best, ok = s, true
		}
	}
	return best, ok
}

var (
	nodeFilter  = regexp.MustCompile(`^--test(-(name-pattern|skip-pattern|only|shard|reporter|reporter-destination))?(=|$)`)
	nodeScript  = regexp.MustCompile(`(^|/)(jest|vitest)(\.m?js)?$`)
	rustTestBin = regexp.MustCompile(`^tests/([^/]+?)(\.rs|/main\.rs)$`)
)

// narrow returns a command like the criterion's without its filters, and the
// arguments that select the file's tests.
func (m *measurement) narrow(like start, f change.File, added []int) (run start, targets []string) {
	run, file := like, filepath.Join(m.Root, f.Path)
	content, _ := f.New() // read for added
	switch like.runner {
	case testrun.GoTest:
		run.dir = filepath.Dir(file)
		run.argv = append([]string{"go", "test", "."}, like.options("-tags=", "--tags=", "-mod=", "-race")...)
		for _, name := range changedGoTests(content, added) {
			targets = append(targets, "-run=^"+name+"$")
		}
	case testrun.CargoTest:
		crate, _ := m.nearest(f.Path, "Cargo.toml")
		run.dir = filepath.Join(m.Root, crate)
		run.argv = append([]string{"cargo", "test", "--no-fail-fast"}, like.options("--features=", "-F=", "--all-features", "--no-default-features", "--release")...)
		inline := change.RustTestLines(content)
		if bin := rustTestBin.FindStringSubmatch(strings.TrimPrefix(f.Path, crate+"/")); bin != nil {
			targets = []string{"--test=" + bin[1]}
		} else if f.Role == change.Test || slices.ContainsFunc(added, func(line int) bool { return inline[line] }) {
			if targets = []string{"--bins"}; m.exists(path.Join(crate, "src/lib.rs")) {
				targets = append(targets, "--lib")
			}
		}
	case testrun.Pytest:
		run.argv = slices.Concat(like.argv[:1], []string{"-m", "pytest", "--continue-on-collection-errors"}, like.options("-c=", "-p=", "-o=", "--rootdir=", "--import-mode=", "--ds="))
		targets = []string{file}
	case testrun.Unittest:
		run.argv, targets = []string{like.argv[0], "-m", "unittest"}, []string{file}
	case testrun.Jest, testrun.Vitest:
		script := slices.IndexFunc(like.argv, nodeScript.MatchString)
		mode := map[testrun.Runner]string{testrun.Jest: "--runTestsByPath", testrun.Vitest: "run"}[like.runner]
		run.argv = slices.Concat(like.argv[:max(script, 0)+1], []string{mode}, like.options("--config=", "-c=", "--rootDir=", "--root=", "--env=", "--environment=", "--globals"))
		targets = []string{file}
	case testrun.NodeTest:
		run.argv = nil
		for i, arg := range like.argv {
			if valued := i > 0 && nodeFilter.MatchString(like.argv[i-1]) && !strings.HasPrefix(arg, "-"); !valued && !nodeFilter.MatchString(arg) {
				run.argv = append(run.argv, arg)
			}
		}
		run.argv, targets = append(run.argv, "--test"), []string{file}
	}
	return run, targets
}

var goTestName = regexp.MustCompile(`^(Test|Example|Fuzz)`)

// changedGoTests names the tests that have added lines, or all of the file's if
// none has. Others are left out, since one that panics would lose every count.
func changedGoTests(content []byte, added []int) []string {
	set := token.NewFileSet()
	file, _ := parser.ParseFile(set, "", content, parser.SkipObjectResolution)
	changed := map[string]bool{}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && goTestName.MatchString(f.Name.Name) && f.Name.Name != "TestMain" {
			first, last := set.Position(f.Pos()).Line, set.Position(f.End()).Line
			changed[f.Name.Name] = slices.ContainsFunc(added, func(line int) bool { return first <= line && line < max(last, first+1) })
		}
	}
	all := slices.Sorted(maps.Keys(changed))
	if some := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !changed[name] }); len(some) > 0 {
		return some
	}
	return all
}
