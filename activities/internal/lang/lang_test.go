package lang

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

func TestRoleOf(t *testing.T) {
	for role, names := range map[code.Role]string{
		code.Product:   "a.go contest.py src/latest.js src/lib.rs testing.py src/contests.rs README.md Latest.java",
		code.Test:      "a_test.go test_a.py pkg/tests.py tests/a.rs src/tests.rs a.spec.tsx test/a.js src/__tests__/a.ts FooTest.java a.bats",
		code.Support:   "testdata/a_test.go conftest.py tests/util.py tests/common/mod.rs test/fixtures/a.js a.snap tests/run.sh",
		code.Generated: "a.pb.go a_pb2.py a.min.js",
		code.Vendored:  "vendor/a/a_test.go web/node_modules/a/a.js",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := RoleOf(name); got != role {
				t.Errorf("%s is %s, want %s", name, got, role)
			}
		}
	}
}

func TestRustTestLines(t *testing.T) {
	lines := Parse("a.rs", []byte(`// #[cfg(test)]
fn a<'a>(s: &'a str) -> char { '{' }
#[cfg(test)]
mod tests {
    const S: &str = r#"}" }"#;
}
#[cfg(not(test))]
fn b() {}
#[cfg(test)]
use x::y;
#[tokio::test]
#[ignore]
async fn c() {}
fn d() {}
`)).InlineTestLines()
	if got := slices.Sorted(maps.Keys(lines)); !slices.Equal(got, []int{3, 4, 5, 6, 9, 10, 11, 12, 13}) {
		t.Errorf("got %v", got)
	}
}

func TestEveryLanguageHasTheRequiredParts(t *testing.T) {
	for _, l := range append(slices.Clip(All), Other) {
		if l.Name == "" || len(l.Suffixes) == 0 || l.Lexer == nil {
			t.Errorf("%q needs Name, Suffixes and Lexer", l.Name)
		}
		for _, suffix := range l.Suffixes {
			if owner := Of("a" + suffix); owner != l {
				t.Errorf("%s is listed by %s and by %s", suffix, l, owner)
			}
		}
		if c := l.Coverage; c != nil && (c.Outline == nil || c.Cure == "" || (c.Manifest == nil) != (c.Tool == nil)) {
			t.Errorf("the Coverage of %s needs Outline, Cure, and both or neither of Manifest and Tool", l)
		}
		if g := l.Guards; g.FindFunctions != nil && g.FitsName == nil {
			t.Errorf("the FindFunctions of %s needs FitsName", l)
		}
	}
}
