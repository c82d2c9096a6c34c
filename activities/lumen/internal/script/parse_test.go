//go:build cgo

package script

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

func names(t *testing.T, ext, source string) string {
	t.Helper()
	f := parse(grammarOf(ext), []byte(source))
	var all []string
	for _, s := range f.Symbols[1:] {
		if s.Kind != code.Constant {
			all = append(all, s.Name)
		}
	}
	return strings.Join(all, " ")
}

func TestByteOrderMarkAndCRLF(t *testing.T) {
	for _, middle := range []string{"", "const half = [1, {\r\n"} {
		if got := names(t, ".ts", "\ufefffunction é() {}\r\n"+middle+"class A {\r\n  m() {}\r\n}\r\n"); got != "é A A::m" {
			t.Errorf("around %q there is %q", middle, got)
		}
	}
}

func TestDeepNesting(t *testing.T) {
	if testing.Short() {
		t.Skip("parses a lot of source")
	}
	for _, pair := range [][2]string{{"[", "]"}, {"() => ", ""}, {"f(", ")"}, {"", ".a"}} {
		deep := strings.Repeat(pair[0], 2*maxNesting) + "x" + strings.Repeat(pair[1], 2*maxNesting)
		if got := names(t, ".js", "run("+deep+");\nfunction after() {}\n"); got != "after" {
			t.Errorf("after %q there is %q", pair, got)
		}
	}
}

// A file may be cut off anywhere, and what was whole before that point stays.
func TestEveryPrefix(t *testing.T) {
	if testing.Short() {
		t.Skip("parses a lot of source")
	}
	const rest = `import a, { b as c } from "m";
export namespace N.M { export enum E { A = 1 } }
@d export class A<T> extends B { constructor(private x: X) { super() } f = () => <p.Q r={this.x} /> }
export const { g = 1, ...h } = require("m"), i = { j() {}, k: function () {} } as I;
module.exports = exports = function z() { for (const y of x) try {} catch (e) { e.a++ } };
`
	for _, ext := range []string{".js", ".tsx"} {
		for i := range len(rest) {
			if got := names(t, ext, "function before() {}\n"+rest[:i]); !strings.HasPrefix(got, "before") {
				t.Errorf("%s: before %q there is %q", ext, rest[:i], got)
			}
		}
	}
}
