package cover

import (
	"testing"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/rust"
)

func FuzzProfile(f *testing.F) {
	f.Add("mode: set\na/b.go:1.2,3.4 1 1\n")
	f.Add("SF:a.c\nDA:1,2\nDA:2,0\nend_of_record\n")
	f.Add(`<coverage><sources><source>s</source></sources><packages><package><classes><class filename="a"><lines><line number="1" hits="1"/></lines></class></classes></package></packages></coverage>`)
	f.Add(`{"a.js":{"statementMap":{"0":{"start":{"line":1},"end":{"line":2}}},"s":{"0":1}}}`)
	f.Fuzz(func(t *testing.T, report string) {
		p, err := parse([]byte(report))
		for name, lines := range p {
			if err == nil && len(lines) > maxLine+len(report) {
				t.Fatalf("%s has %d lines", name, len(lines))
			}
		}
	})
}

// FuzzOutline is for panics and hangs, in the lexers too.
func FuzzOutline(f *testing.F) {
	f.Add("main.go", "package main\nfunc main() {\n\tvar n int\n\tif n = f(`a`); n > 0 { return }\n}\n")
	f.Add("a.py", "from b import (c,\n d)\n@e\ndef f(x):\n    return \"\"\"a\"\"\" + \\\n  x\nif __name__ == '__main__':\n    f(1)\n")
	f.Add("a.rs", "fn main() { f::<[u8; 2]>(r#\"x\"#); }\ntrait T { fn g(); }\n#[cfg(test)]\nmod tests {\n    fn a() {}\n}\n")
	f.Add("a.ts", "export type A =\n  | B\nexport const f = (a: A) => {\n  return `a ${b}`\n}\nif (require.main === module) { f() }\n")
	f.Fuzz(func(t *testing.T, name, text string) {
		outlineOf(lang.Of(name).Lex(name, []byte(text)))
		for line := range rust.Language.Lex(name, []byte(text)).InlineTestLines() {
			if line < 1 || line > len(text)+1 {
				t.Fatalf("line %d is a test's", line)
			}
		}
	})
}
