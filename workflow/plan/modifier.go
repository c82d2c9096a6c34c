package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	modTimeout  = "timeout"
	modMinTests = "min-tests"
	modJUnit    = "junit"
	modHeldOut  = "held-out"
	modCount    = "count"
	modMin      = "min"
	modNonEmpty = "non-empty"
)

var (
	modifiers = []string{modTimeout, modMinTests, modJUnit, modHeldOut, modCount, modMin, modNonEmpty}
	// valueless are the modifiers that are a bare word.
	valueless = []string{modHeldOut, modNonEmpty}
	// modified maps each modifier, such as timeout, to the one kind of hint that takes it.
	modified = map[string]HintKind{
		modTimeout: Shell, modMinTests: Shell, modJUnit: Shell, modHeldOut: Shell, modCount: Grep, modMin: Grep, modNonEmpty: FileExists,
	}
)

// cutLast splits text before its last word.
func cutLast(text string) (before, word string) {
	before = strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	return trimRight(before), text[len(before):]
}

// cutModifiers applies the modifiers that end a command or a path, and returns
// what comes before them.
func (h *Hint) cutModifiers(text string) (string, error) {
	known := modifiers
	if h.Kind == Shell {
		// Look only for the modifiers of shell hints, since any other could be the command's real last argument.
		known = []string{modTimeout, modMinTests, modJUnit, modHeldOut}
	}
	var seen []string
	for {
		before, word := cutLast(text)
		if before == "" && h.Kind != Shell {
			return text, nil // A file may be named like a modifier.
		}
		name, value, valued := strings.Cut(word, ":")
		name = strings.ToLower(name)
		if !slices.Contains(known, name) || valued == slices.Contains(valueless, name) {
			return text, nearModifier(before, word, known)
		}
		if slices.Contains(seen, name) {
			return "", fmt.Errorf("%s is given twice; keep one", name)
		}
		if err := h.modify(name, value); err != nil {
			return "", err
		}
		text, seen = before, append(seen, name)
	}
}

func (h *Hint) modify(name, value string) (err error) {
	if kind := modified[name]; kind != h.Kind {
		return fmt.Errorf("%s is only for a %s hint; remove it", name, kind)
	}
	switch name {
	case modTimeout:
		h.Timeout, err = duration(value)
	case modMinTests:
		h.MinTests, err = positive(value)
	case modJUnit:
		h.JUnit, err = value, validateGlob(value)
	case modHeldOut:
		h.HeldOut = true
	case modCount:
		h.Count, err = positive(value)
	case modMin:
		h.Min, err = positive(value)
	case modNonEmpty:
		h.NonEmpty = true
	}
	switch {
	case name == modCount && value == "0":
		return errors.New(`count:0 is spelt "[no-grep: PATTERN in FILE]"; use that`)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case h.HeldOut && h.JUnit != "":
		return errors.New("a held-out run's writes are thrown away, its report included; drop junit")
	case h.Count > 0 && h.Min > 0:
		return errors.New("count and min cannot both be given; keep one")
	}
	return nil
}

// nearModifier returns an error if the last word looks like a mistyped modifier. Otherwise it would
// silently become an argument or part of a path.
func nearModifier(before, word string, known []string) error {
	_, previous := cutLast(before)
	if name, ok := strings.CutSuffix(strings.ToLower(previous), ":"); ok && slices.Contains(known, name) && startsWithDigit(word) {
		return fmt.Errorf("a modifier has no space after its colon; write %s", quote(name+":"+word))
	}
	name, value, valued := strings.Cut(word, ":")
	if !valued {
		// "timeout=5s" could be a real argument, as for make, but "min-tests=3" is surely a mistake.
		if name, value, valued = strings.Cut(word, "="); valued && !slices.Contains([]string{modMinTests, modCount, modMin}, name) {
			return nil
		}
	}
	near, ok := Nearest(name, known)
	switch {
	case !ok || strings.ContainsAny(name[:1], `-"'`):
	case near == modNonEmpty, near == modHeldOut && !strings.ContainsAny(word, "/."):
		return fmt.Errorf("unknown modifier %s; did you mean %s?", quote(word), quote(near))
	case valued && startsWithDigit(value):
		return fmt.Errorf("unknown modifier %s; did you mean %s? If it is an argument, put it in quotes", quote(word), quote(near+":"+value))
	}
	return nil
}

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }
