// Package python holds all that Tenaz knows about Python.
package python

import (
	_ "embed"
	"regexp"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

//go:embed sitecustomize.py
var hook string

// Language is Python.
var Language = &code.Language{
	Name:     "Python",
	Suffixes: []string{".py", ".pyi"},
	Lexer: code.NewLexer(`#[^\n]*|\\\r?\n`,
		`(?i:[rbfu]{0,2})(?:"""(?s:\\.|.)*?"""|'''(?s:\\.|.)*?'''|`+code.DoubleQuoted+`|`+code.SingleQuoted+`)`),
	TestFile:      regexp.MustCompile(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$|(^|/)tests?/(.*/)?test[^/]*\.py$`),
	SupportFile:   regexp.MustCompile(`(^|/)conftest\.py$`),
	GeneratedFile: regexp.MustCompile(`_pb2(_grpc)?\.py$`),
	Coverage: &code.Coverage{
		Outline:     outline,
		Tooling:     regexp.MustCompile(`(^|/)(setup|noxfile|docs?/(source/)?conf)\.py$`),
		NeverLoaded: regexp.MustCompile(`\.pyi$`),
		Programs:    []string{"python", "python3", "pytest", "py.test", "pytest-3", "coverage", "uv", "poetry"},
		Shim:        shim,
		HookFiles:   map[string]string{"python/sitecustomize.py": hook},
		Env:         coverageEnv,
		Variables:   []string{"PYTHONPATH"},
		Rewrite:     keepHookOnPath,
		Cure:        "Install coverage.py for the interpreter that runs the tests (`python3 -m pip install coverage`)",
		Manifest:    regexp.MustCompile(`(^|/)([^/]*requirements[^/]*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile)$`),
		Tool:        regexp.MustCompile(`(?m)(^|["'\s])(coverage|pytest-cov)\b`),
	},
	Guards: code.Guards{
		FindFunctions:      findFunctions,
		FitsName:           fitsName,
		MayShareName:       func(a, b *code.Function) bool { return a.Source == b.Source },
		Canary:             canary,
		CanHost:            canHost,
		Env:                []string{"PYTHONDONTWRITEBYTECODE=1"},
		CachesBySize:       true,
		Mutate:             mutate,
		Signs:              signs,
		LastDefinitionWins: true,
	},
}
