package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/testrun"
)

// selects reports whether the command's words plainly ask for a test.
func (c *criterion) selects(t *function) bool {
	return slices.ContainsFunc(c.starts, func(s start) bool {
		file, inside := strings.CutPrefix(t.path, s.dir+"/")
		return s.Runner.Language() == t.language && (inside || s.dir == ".") && s.selects(t, file)
	})
}

var (
	// nameFilters take a pattern for names. With an obscure option, no one can tell what runs.
	nameFilters = strings.Fields("-run --run -test.run -k -t --testNamePattern --test-name-pattern")
	obscure     = strings.Fields(`-skip -m --deselect --ignore --ignore-glob --lf --skip --exact --ignored --doc --bin --bins --example
		--package --exclude --test-skip-pattern --test-only --shard --testPathPattern --testPathPatterns --testPathIgnorePatterns --project --changed -args`)
	valued = strings.Fields("-count -timeout -tags -parallel -cpu -coverprofile -coverpkg -covermode --features -F -j --test-threads --test-reporter --reporter --tb -n -W")
)

// selects takes the test's file from the start's folder.
func (s start) selects(t *function, file string) bool {
	var operands []string
	for i := 0; i < len(s.Args); i++ {
		name, value, joined := strings.Cut(s.Args[i], "=")
		filter := slices.Contains(nameFilters, name) && (name != "--run" || s.Runner == testrun.GoTest) && (name != "-t" || s.Runner != testrun.Unittest)
		target := name == "--test" && s.Runner == testrun.CargoTest
		if (filter || target || slices.Contains(valued, name)) && !joined && i+1 < len(s.Args) {
			i++
			value = s.Args[i]
		}
		switch {
		case filter:
			if s.Runner == testrun.GoTest {
				value, _, _ = strings.Cut(value, "/")
			}
			if matched, _ := regexp.MatchString(value, t.name); !matched {
				return false
			}
		case slices.Contains(obscure, name), name == "-p" && s.Runner != testrun.GoTest,
			target && file != "tests/"+value+".rs", name == "--lib" && !strings.HasPrefix(file, "src/"):
			return false
		case !strings.HasPrefix(name, "-") && name != "run" && name != "discover":
			operands = append(operands, s.Args[i])
		}
	}
	if len(operands) == 0 && s.Runner == testrun.GoTest {
		operands = []string{"."}
	}
	return len(operands) == 0 || slices.ContainsFunc(operands, func(operand string) bool { return s.covers(operand, t, file) })
}

// covers reports whether a package, path or filter on the command line takes in a test.
func (s start) covers(operand string, t *function, file string) bool {
	under := func(name, dir, separator string) bool {
		return dir == "." || name == dir || strings.HasPrefix(name, dir+separator)
	}
	switch s.Runner {
	case testrun.GoTest:
		if dir, ok := strings.CutSuffix(operand, "/..."); ok {
			return under(path.Dir(file), path.Clean(dir), "/")
		}
		return path.Dir(file) == path.Clean(operand)
	case testrun.CargoTest:
		return strings.Contains(strings.ReplaceAll(t.title(), " > ", "::"), operand)
	case testrun.Unittest:
		if under(t.dotted(file), operand, ".") {
			return true
		}
	default:
	}
	matched, _ := path.Match(path.Clean(operand), file)
	id := file + "::" + strings.ReplaceAll(t.title(), " > ", "::")
	return matched || under(file, path.Clean(operand), "/") || under(id, path.Clean(operand), "::")
}

// dotted is a Python test's name as unittest spells it.
func (f *function) dotted(file string) string {
	return strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".") + "." + strings.ReplaceAll(f.title(), " > ", ".")
}
