// Package golang holds all that Tenaz knows about Go.
package golang

import (
	_ "embed"
	"path"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

var (
	//go:embed shim.sh
	shim string
	//go:embed go-exec.sh
	execHook string
)

// Language is Go.
var Language = &code.Language{
	Name:            "Go",
	Suffixes:        []string{".go"},
	Lexer:           code.NewLexer(code.SlashComment, "`[^`]*`", code.DoubleQuoted, code.SingleQuoted),
	TestFile:        regexp.MustCompile(`_test\.go$`),
	GeneratedFile:   regexp.MustCompile(`\.pb(\.gw)?\.go$`),
	TestsInFixtures: true,
	Coverage: &code.Coverage{
		Outline:    outline,
		Programs:   []string{"go"},
		Shim:       shim,
		HookFiles:  map[string]string{"go-exec": execHook},
		Env:        coverageEnv,
		Variables:  []string{"GOFLAGS"},
		Convert:    convertCounts,
		ReportName: ImportPath,
		Cure:       "Install Go 1.20 or later",
		Excluded:   excluded,
	},
	Guards: code.Guards{
		FindFunctions: findFunctions,
		FitsName: func(_ *code.Function, before, after string) bool {
			return before == "" && (after == "" || after[0] == '/')
		},
		Canary:     canary,
		CanHost:    func(test *code.Function) bool { return test.Handle != "" || prints(test) },
		Overlay:    writeOverlay,
		Mutate:     mutate,
		Signs:      signs,
		Assertions: []string{"require"},
		PlatformFile: regexp.MustCompile(`(^|/)[_.][^/]*\.go$|_(aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|` +
			`openbsd|plan9|solaris|wasip1|windows|zos|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)_test\.go$`),
	},
}

// moduleOf returns the module that a file belongs to, or "", and the module's folder.
func moduleOf(files code.Files, name string) (module, dir string) {
	dir = files.Nearest(name, "go.mod")
	return modfile.ModulePath(files(path.Join(dir, "go.mod"))), dir
}

// ImportPath returns a file's path with its module's name in place of the module's folder.
func ImportPath(files code.Files, name string) string {
	module, dir := moduleOf(files, name)
	if module == "" {
		return name
	}
	return path.Join(module, strings.TrimPrefix(name, dir+"/"))
}
