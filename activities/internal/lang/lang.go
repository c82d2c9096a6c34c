// Package lang is the table of programming languages. Each language is one value in a
// folder below this one, and package code defines what such a value holds.
package lang

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/activities/internal/lang/golang"
	"github.com/tenaz/tenaz/activities/internal/lang/js"
	"github.com/tenaz/tenaz/activities/internal/lang/python"
	"github.com/tenaz/tenaz/activities/internal/lang/rust"
)

// All are the languages that Tenaz can read.
var All = []*code.Language{
	golang.Language,
	js.Language,
	python.Language,
	rust.Language,
}

// Other is source code in any language that is not in All.
var Other = &code.Language{
	Name: "other code",
	Suffixes: strings.Fields(`.c .cc .cpp .cxx .h .hpp .m .mm .cs .fs .java .kt .scala .groovy .clj .swift .dart
		.rb .php .pl .pm .t .lua .r .jl .ex .exs .erl .hs .ml .zig .nim .sh .bash .zsh .ps1 .vue .svelte .bats .feature .robot`),
	Lexer:    code.NewLexer(code.SlashComment+`|(?m:#(?:[ !][^\n]*|$))`, code.DoubleQuoted, code.SingleQuoted),
	TestFile: regexp.MustCompile(`(^|/)test_[^/]*$|([._](test|spec)|[a-z0-9]Tests?)\.\w+$|\.(bats|feature|robot|t)$`),
}

// NotCode is the language of documents, data and settings.
var NotCode = &code.Language{Name: "not code"}

// Of returns the language of a file, going by its suffix.
func Of(name string) *code.Language {
	suffix := strings.ToLower(path.Ext(name))
	for _, language := range All {
		if slices.Contains(language.Suffixes, suffix) {
			return language
		}
	}
	if slices.Contains(Other.Suffixes, suffix) {
		return Other
	}
	return NotCode
}

// Named returns the language of All that has the name, or nil.
func Named(name string) *code.Language {
	for _, language := range All {
		if language.Name == name {
			return language
		}
	}
	return nil
}

// IsCode reports whether a file is source code in any language.
func IsCode(name string) bool { return Of(name) != NotCode }

// RoleOf returns what a file is for, going by its path from the root.
func RoleOf(name string) code.Role { return Of(name).RoleOf(name) }

// Parse reads a file as the language that its suffix names.
func Parse(name string, content []byte) *code.Source { return Of(name).Parse(name, content) }
