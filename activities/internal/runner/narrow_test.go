package runner

import (
	"testing"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

func TestNarrow(t *testing.T) {
	t.Parallel()
	var tests []*code.Function
	for name, text := range map[string]string{
		"calc/a_test.go":    "package a\nfunc TestA(t *testing.T) {}",
		"tests/test_a b.py": "def test_a(): pass",
		"a.test.js":         "test('a', () => {})",
	} {
		tests = append(tests, lang.Parse(name, []byte(text)).Tests()...)
	}
	read := func(string) []byte {
		return []byte(`{"scripts": {"test": "vitest run", "both": "tsc && jest", "some": "node --test *.test.js"}}`)
	}
	for command, want := range map[string]string{
		"DB=x go test -short ./... 2>&1": "DB=x go test -short './calc' '-run=^(TestA)$' 2>&1",
		"cd calc && go test":             "cd calc && go test './.' '-run=^(TestA)$'",
		"pytest -q tests -x":             "pytest -q './tests/test_a b.py' -x",
		"npm test":                       "npm test -- './a.test.js'",
		"go test ./other":                "",
		"go test -run Other ./...":       "",
		"go test ./... | grep ok":        "",
		"sh -c 'go test ./...'":          "",
		"pytest -m slow":                 "",
		"npm run both":                   "",
		"npm run some":                   "",
		"make test":                      "",
		"cargo test":                     "",
	} {
		if got := Parse(command).Narrow(tests, read, true); got != want {
			t.Errorf("%s became %q, want %q", command, got, want)
		}
	}
}
