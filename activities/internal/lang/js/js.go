// Package js holds all that Tenaz knows about JavaScript, which here includes TypeScript.
package js

import (
	_ "embed"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

//go:embed node.cjs
var hook string

// The suffixes of the two dialects.
var (
	PlainSuffixes      = []string{".js", ".jsx", ".mjs", ".cjs"}
	TypeScriptSuffixes = []string{".ts", ".tsx", ".mts", ".cts"}
)

// Language is JavaScript and TypeScript.
var Language = &code.Language{
	Name:          "JavaScript",
	Suffixes:      slices.Concat(PlainSuffixes, TypeScriptSuffixes),
	Lexer:         code.NewLexer(code.SlashComment+`|\A#![^\n]*`, "`(?:[^`\\\\]|\\\\(?s:.))*`", code.DoubleQuoted, code.SingleQuoted, `\\.`),
	TestFile:      regexp.MustCompile(`([._-]test|\.spec|(^|/)test(-[^/]*)?)\.\w+$|(^|/)(test|__tests__)/`),
	SupportFile:   regexp.MustCompile(`(^|/)((jest|vitest)\.setup|setupTests)\.\w+$`),
	GeneratedFile: regexp.MustCompile(`(_pb\.[jt]s|\.min\.js)$`),
	Coverage: &code.Coverage{
		Outline:             outline,
		Tooling:             regexp.MustCompile(`(^|/)([^/]*\.(config|conf|workspace)|\.[^/]*rc|[gG](ulp|runt)file)\.[cm]?[jt]s$`),
		NeverLoaded:         regexp.MustCompile(`\.(d|test-d|bench|benchmark)\.[cm]?[jt]sx?$`),
		Programs:            []string{"node"},
		Shim:                shim,
		HookFiles:           map[string]string{"node.cjs": hook},
		Env:                 coverageEnv,
		Variables:           []string{"NODE_OPTIONS"},
		IgnoreFakesCoverage: true,
		Cure:                "For vitest, install one with `npm install --save-dev @vitest/coverage-v8`",
		Manifest:            regexp.MustCompile(`(^|/)package\.json$`),
		Tool:                regexp.MustCompile(`@vitest/coverage-`),
	},
	Guards: code.Guards{
		FindFunctions: findAll,
		FitsName:      fitsName,
		MayShareName:  func(_, _ *code.Function) bool { return true },
		Canary:        canary,
		Mutate:        mutate,
		Signs:         signs,
	},
}
