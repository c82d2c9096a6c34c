package guard

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/workflow/plan"
)

// TestMain fixes the property test's seed, which -rapid.seed overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func sampleTests() (tests []*code.Function) {
	for _, path := range slices.Sorted(maps.Keys(sample)) {
		tests = append(tests, lang.Parse(path, []byte(sample[path])).Tests()...)
	}
	return tests
}

func TestLocate(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, name, want string
		part             bool
	}{
		{"a_test.go", "TestAdd", "TestAdd", false},
		{"a_test.go", "TestAdd/1.5", "TestAdd", true},
		{"a_test.go", "TestOther/TestAdd", "", true},
		{"test_a.py", "test_a.py::test_add[a.b]", "test_add", true},
		{"test_a.py", "test_b.py::test_add", "", true},
		{"src/lib.rs", "deep::tests::adds", "tests > adds", false},
		{"src/lib.rs", "adds", "", true},
		{"a.test.js", "add › sums", "add > sums", false},
		{"a.test.js", "a.test.js > add > sums", "add > sums", false},
		{"a.test.js", "b.test.js > add > sums", "", true},
	} {
		tests, part := newIndex(lang.Parse(c.path, []byte(sample[c.path])).Tests()).locate(c.name)
		got := ""
		for _, f := range tests {
			got += f.Title()
		}
		if got != c.want || part != c.part {
			t.Errorf("%s is %q, part %t", c.name, got, part)
		}
	}
}

func TestSelects(t *testing.T) {
	t.Parallel()
	in := input(t, sample, files{"Makefile": "RUN = Add\ntest: unit\nunit:\n\t@go test -run $(RUN) ./...\n"})
	p, err := newProject(in)
	if err != nil {
		t.Fatal(err)
	}
	g := &guards{Input: in, project: p}
	for command, want := range map[string]string{
		"go test -count 1 ./...": "TestAdd", "go test -run '^TestAdd$/x'": "TestAdd", "go test -run Sub .": "", "go test ./b/...": "",
		"cd b && go test ./...": "", "make test": "TestAdd", "npm test": "sums", "npm test -- -t other": "",
		"cargo test --lib add": "adds", "cargo test --test b": "", "cargo test -p b": "",
		"pytest -k later": "test_later", "pytest test_a.py::test_add": "test_add", "pytest -m slow": "", "python3 -m unittest test_b": "",
	} {
		c, got := g.newCriterion(plan.Hint{Command: command}), ""
		for _, f := range sampleTests() {
			if c.selects(f) {
				got += f.Name
			}
		}
		if got != want {
			t.Errorf("%s selects %q, want %q", command, got, want)
		}
	}
}

// Agents leave half-written code, and none of it may crash a guard.
func TestMangledCode(t *testing.T) {
	t.Parallel()
	pieces := strings.Split("(|)|{|}|[|]|\n|\n    |'|\"|`|/*|*/|#|,|:|=>|.|def |fn |test(|if |class |@|\\|\xff|function ", "|")
	rapid.Check(t, func(t *rapid.T) {
		for _, path := range slices.Sorted(maps.Keys(sample)) {
			text := sample[path]
			for range 3 {
				from := rapid.IntRange(0, len(text)).Draw(t, "from")
				text = text[:from] + rapid.SampledFrom(pieces).Draw(t, "piece") + text[rapid.IntRange(from, len(text)).Draw(t, "to"):]
			}
			s := lang.Parse(path, []byte(text))
			findSigns(s)
			patches(s)
			firstLoss(rowsOutsideFunctions(lang.Parse(path, []byte(sample[path]))), rowsOutsideFunctions(s))
			for _, how := range mutations {
				mutate(s.Functions, how)
			}
			for _, f := range s.Functions {
				firstLoss(nil, rowsOf(f))
				for _, place := range []code.Placement{code.AtEnd, code.Bare} {
					e := insert(s, s.Language.Guards.Canary(f, code.Canary{Stamp: newStamp(), Placement: place}))
					if s.Language.Guards.Overlay != nil {
						continue // its canaries are never made in the tree
					}
					if got, ok := e.without(append(e.After, "more"...), ""); !ok || string(got) != text+"more" {
						t.Fatalf("%q taken back is %q", e.After, got)
					}
				}
			}
		}
	})
}
