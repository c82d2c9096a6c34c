// Package rust holds all that Tenaz knows about Rust.
package rust

import (
	_ "embed"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

//go:embed shim.sh
var shim string

// Language is Rust.
var Language = &code.Language{
	Name:     "Rust",
	Suffixes: []string{".rs"},
	Lexer: code.NewLexer(code.SlashComment,
		`[bc]?r(?s:###".*?"###|##".*?"##|#".*?"#|".*?")`, `"(?:[^"\\]|\\(?s:.))*"`, `'(?:[^'\\]|\\.[^']*)'`),
	TestFile:    regexp.MustCompile(`(^|/)tests/([^/]+|[^/]+/main)\.rs$|(^|/|_)tests?\.rs$|(^|/)src/(.*/)?tests/`),
	InlineTests: inlineTests,
	Coverage: &code.Coverage{
		Outline:       outline,
		Tooling:       regexp.MustCompile(`(^|/)(build|examples/.*)\.rs$`),
		Programs:      []string{"cargo"},
		Shim:          shim,
		Env:           func(h code.Hooks) []string { return []string{"TENAZ_COVER_CARGO=" + filepath.Join(h.Store, "cargo")} },
		Cure:          "Install the tools with `cargo install cargo-llvm-cov` and `rustup component add llvm-tools`",
		Manifest:      regexp.MustCompile(`(^|/)rust-toolchain(\.toml)?$`),
		Tool:          regexp.MustCompile(`\bllvm-tools\b`),
		Excluded:      excluded,
		ExcludedItems: excludedItems,
	},
	Guards: code.Guards{
		FindFunctions:    func(s *code.Source) { findFunctions(s, 0, len(s.Tokens), nil, nil) },
		FitsName:         fitsName,
		MayShareName:     func(_, _ *code.Function) bool { return true },
		Canary:           canary,
		SplitTests:       splitTests,
		Mutate:           mutate,
		Signs:            signs,
		Assertions:       []string{"?"},
		SkipsByAttribute: true,
	},
}

var testAttribute = regexp.MustCompile(`^(cfg\((test|all\((.*,)?test(,.*)?\))\)|(\w+::)*(test|bench|rstest)(\(.*\))?)$`)

// inlineTests returns the lines of test functions and of items under #[cfg(test)].
func inlineTests(s *code.Source) map[int]bool {
	tokens, lines := s.Tokens, map[int]bool{}
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i].Text != "#" || tokens[i+1].Text != "[" {
			continue
		}
		end := s.Closing(i + 1)
		if !testAttribute.MatchString(strings.Join(s.Words(i+2, end), "")) {
			continue
		}
		for end+1 < len(tokens) && tokens[end+1].Text != "}" {
			end++
			mark := tokens[end].Text
			if code.Opens(mark) {
				end = s.Closing(end)
			}
			if mark == ";" || mark == "{" {
				break
			}
		}
		for line := tokens[i].Line; line <= tokens[end].Line; line++ {
			lines[line] = true
		}
		i = end
	}
	return lines
}
