// Package lumen answers questions about the structure of code: what a file defines, and what
// a name in it refers to. It parses only the files that a question needs. Results are cached
// by file content, so an answer is never out of date.
package lumen

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/js"
	"github.com/tenaz/tenaz/activities/lumen/internal/code"
	"github.com/tenaz/tenaz/activities/lumen/internal/golang"
	"github.com/tenaz/tenaz/activities/lumen/internal/python"
	"github.com/tenaz/tenaz/activities/lumen/internal/rust"
	"github.com/tenaz/tenaz/activities/lumen/internal/script"
	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
	"github.com/tenaz/tenaz/workflow/config"
)

// Files is a tree of code with the methods Type, Read and List, such as a storage.Folder.
// Names are relative to its root, and never lead through a symlink.
type Files = code.Files

// Index answers questions about one tree. It is safe for concurrent use.
type Index struct {
	Files Files
	// Dir is the folder of the cache. If it is "", nothing is cached.
	Dir      string
	Settings config.Lumen
}

// language is a language that lumen can parse.
type language struct {
	name       string
	extensions []string
	open       func(*code.Tree) code.Language
	// family is shared by languages whose files import one another.
	family string
}

var languages = []language{
	{"go", lang.Named("Go").Suffixes, golang.Open, "go"},
	{"python", lang.Named("Python").Suffixes, python.Open, "python"},
	{"rust", lang.Named("Rust").Suffixes, rust.Open, "rust"},
	{"javascript", js.PlainSuffixes, script.Open, "script"},
	{"typescript", js.TypeScriptSuffixes, script.Open, "script"},
}

// languageOf returns a file's language, or why its structure cannot be read.
func languageOf(settings config.Lumen, file string) (language, error) {
	i := slices.IndexFunc(languages, func(l language) bool { return slices.Contains(l.extensions, path.Ext(file)) })
	switch {
	case !settings.Enabled:
		return language{}, ErrOff
	case path.Ext(file) == "":
		return language{}, fmt.Errorf("%s is not resolvable, as it is a folder or has no extension; name the source file that has the definition", file)
	case i < 0:
		return language{}, fmt.Errorf("%s is not resolvable in this language, as only Go, Python, Rust, JavaScript and TypeScript are parsed; use a grep or shell hint", file)
	case !languages[i].wanted(settings):
		return language{}, fmt.Errorf("%s is not resolvable, as lumen.languages leaves %s out; add it there", file, languages[i].name)
	case !syntax.Available && languages[i].name != "go":
		return language{}, fmt.Errorf("%s is not resolvable, as this Tenaz was built without cgo and parses only Go; build it with CGO_ENABLED=1 and a C compiler for %s", file, languages[i].name)
	}
	return languages[i], nil
}

// ErrOff is the answer to every question while the index is turned off.
var ErrOff = errors.New("the index of code structure is off; set lumen.enabled = true")

func (l language) wanted(settings config.Lumen) bool {
	return len(settings.Languages) == 0 || slices.ContainsFunc(settings.Languages, func(name string) bool { return strings.EqualFold(name, l.name) })
}

// Readable returns an error if structural hints on the file can never pass, whatever
// it contains: its language is unsupported or turned off.
func Readable(settings config.Lumen, file string) error {
	_, err := languageOf(settings, file)
	return err
}

// Unread returns a note to append to a "not found" message if some of the
// source files cannot be parsed, and otherwise "".
func Unread(settings config.Lumen, files []string) string {
	for _, file := range files {
		known := slices.ContainsFunc(languages, func(l language) bool { return slices.Contains(l.extensions, path.Ext(file)) })
		if err := Readable(settings, file); known && err != nil {
			return fmt.Sprintf(" (some files were not read: %v)", err)
		}
	}
	return ""
}

// Languages returns the names of the languages that this build can parse and that the settings enable.
func Languages(settings config.Lumen) []string {
	return lo.FilterMap(languages, func(l language, _ int) (string, bool) {
		return l.name, Readable(settings, l.extensions[0]) == nil
	})
}

// reading holds the state of one query. Only one goroutine may use it.
type reading struct {
	settings config.Lumen
	tree     *code.Tree
	open     code.Memo[string, code.Language]
}

func (x Index) read(ctx context.Context) *reading {
	return &reading{settings: x.Settings, tree: code.NewTree(ctx, x.Files, code.Cache(x.Dir), x.Settings.MaxFileBytes)}
}

func (r *reading) language(file string) (code.Language, error) {
	l, err := languageOf(r.settings, file)
	if err != nil {
		return nil, err
	}
	return r.open.Get(l.family, func() code.Language { return l.open(r.tree) }), nil
}

func (r *reading) outline(file string) (code.Outline, error) {
	l, err := r.language(file)
	if err != nil {
		return code.Outline{}, err
	}
	return l.Outline(file)
}

// uses returns the uses of target in a file. There are none if the two are in different language families.
func (r *reading) uses(file string, target code.Symbol) ([]code.Use, error) {
	l, err := r.language(file)
	if theirs, _ := r.language(target.Path); err != nil || l != theirs {
		return nil, err
	}
	return l.Uses(file, target)
}
