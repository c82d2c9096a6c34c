package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// locator fails to decode any value. The TOML library reveals a value's line only in an error.
type locator struct{}

func (*locator) UnmarshalTOML(any) error { return errors.ErrUnsupported }

var serviceHeading = regexp.MustCompile(`(?m)^[ \t]*\[\[[ \t]*services[ \t]*\]\]`)

// line returns the line of a key, or of the nearest table around it.
func (l *loader) line(key string) int {
	// The library records one line for all [[services]] tables, so find the nth heading in the text.
	var n int
	if _, err := fmt.Sscanf(key, "services[%d]", &n); err == nil {
		if headings := serviceHeading.FindAllStringIndex(l.text, n); len(headings) == n {
			return 1 + strings.Count(l.text[:headings[n-1][0]], "\n")
		}
	}
	for ; key != ""; key = key[:max(strings.LastIndexByte(key, '.'), 0)] {
		if value, ok := l.given[key]; ok {
			return l.lineOf(value)
		}
	}
	return 1
}

func (l *loader) lineOf(value toml.Primitive) int {
	if at, ok := errors.AsType[toml.ParseError](l.meta.PrimitiveDecode(value, &locator{})); ok && at.Position.Line > 0 {
		return at.Position.Line
	}
	// A table that is only implied, like a in [a.b], has no line of its own.
	if entries := l.entries(value); len(entries) > 0 {
		return l.lineOf(entries[slices.Min(slices.Collect(maps.Keys(entries)))])
	}
	return 1
}
