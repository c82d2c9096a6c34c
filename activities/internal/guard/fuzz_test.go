package guard

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/lang"
)

func FuzzSource(f *testing.F) {
	f.Add("a_test.go", "package a\nfunc TestA(t *testing.T) {\n\tt.Run(\"x\", func(t *testing.T) { if f(1) != 2 { t.Fatal() } })\n}\n")
	f.Add("test_a.py", "class TestA(Base):\n    @mark.skip\n    def test_a(self, x=(1,\n 2)):\n        assert f(x) == \"\"\"a\"\"\"\n")
	f.Add("a.rs", "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() -> Result<(), E> { assert_eq!(f(r#\"x\"#), 1); }\n}\n")
	f.Add("a.test.ts", "describe.each([1])(`a ${b}`, () => { it(\"x\", async () => { expect(f(/a/)).toBe(1) }) })\nexport const f = (a: T) => a\n")
	f.Fuzz(func(t *testing.T, name, text string) {
		s := lang.Parse(name, []byte(text))
		for i, token := range s.Tokens {
			if !strings.HasPrefix(text[token.Offset:], token.Text) || (i > 0 && token.Offset < s.Tokens[i-1].Offset) {
				t.Fatalf("token %d is at %d", i, token.Offset)
			}
		}
	})
}
