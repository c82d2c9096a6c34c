package plan

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// listItem is one item of a list, without its markup.
type listItem struct {
	name string
	// remark is a comment after the item, in parentheses or after "#".
	remark string
}

var (
	quoteMarks = [][2]string{{"``", "``"}, {"`", "`"}, {`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}
	noItems    = []string{"none", "(none)", "n/a", "-", "–", "—"}

	separator = regexp.MustCompile(`^(?:[,;]|(?i:and|&)\s)`)
	// itemEnd matches what may directly follow an item.
	itemEnd = regexp.MustCompile(`^\.?(?:[\s,;]|$)`)
	link    = regexp.MustCompile(`^\[([^\[\]]+)\]\(([^()\s]+)\)`)
	// bold matches an item in bold type, but not a glob such as **/gen/**.
	bold = regexp.MustCompile("^\\*\\*(`[^`]+`|[^\\s,;/*](?:[^\\s,;]*[^\\s,;/])?)\\*\\*")
	// opensAsItem matches a remark that reads like another list item, such as "and b.go".
	opensAsItem = regexp.MustCompile(`^(?i:and|also|plus|except|excluding)\s+\S+$`)
	joiningWord = regexp.MustCompile(`(?i)\b(?:and|also|too|as well|plus|including|except|excluding|apart|other than|but|not|only)\b`)
	itemName    = regexp.MustCompile(`[/*]|\w\.\w\w|task-`)
	// spacedChoice matches a glob's {a,b}, which people also type as {a, b}.
	spacedChoice = regexp.MustCompile(`\{[^{}]*\}`)
	spacedComma  = regexp.MustCompile(`\s*,\s*`)
)

// readList reads the value of any key that takes a list. It drops repeats, and
// with an error returns the items before the mistake.
func readList(value string) ([]listItem, error) {
	inner := unquote(value)
	if (strings.HasPrefix(inner, "[") && strings.Contains(inner, ",")) || inner == "[]" || strings.HasPrefix(inner, "[task-") {
		value = inner
	}
	value = spacedChoice.ReplaceAllStringFunc(value, func(choice string) string { return spacedComma.ReplaceAllString(choice, ",") })
	r := listReader{rest: value}
	err := r.read()
	items := firstOfEach(r.items, func(item listItem) string { return item.name })
	if len(items) == 1 && slices.Contains(noItems, strings.ToLower(items[0].name)) {
		return nil, err
	}
	return items, err
}

// firstOfEach removes the items whose name is empty or has come before.
func firstOfEach[T any](items []T, name func(T) string) []T {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[name(item)]
		seen[name(item)] = true
		return repeated
	})
}

// names is like readList, but returns only the names of the items.
func names(value string) ([]string, error) {
	items, err := readList(value)
	return lo.Map(items, func(item listItem, _ int) string { return item.name }), err
}

type listReader struct {
	rest  string
	items []listItem
	// nested is set inside the brackets around a list.
	nested bool
}

func (r *listReader) read() error {
	// open is set after an item, until the next separator.
	open := false
	for r.rest = trimLeft(r.rest); r.rest != ""; r.rest = trimLeft(r.rest) {
		var err error
		switch mark := separator.FindString(r.rest); {
		case mark != "":
			r.rest, open = r.rest[len(mark):], false
		case r.rest[0] == '#' && (open || itemEnd.MatchString(r.rest[1:])):
			var remark string
			remark, r.rest, _ = strings.Cut(r.rest[1:], "\n")
			err = r.note(strings.TrimSpace(remark))
		case open && r.rest[0] == '.' && itemEnd.MatchString(r.rest):
			r.rest = r.rest[1:]
		case open && r.rest[0] == '(':
			err = r.readRemark()
		case open:
			err = r.runOn()
		default:
			err, open = r.readItem(), true
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// note attaches a remark to the last item. It refuses a remark that reads as if it added or removed an item.
func (r *listReader) note(remark string) error {
	if opensAsItem.MatchString(remark) || (joiningWord.MatchString(remark) && itemName.MatchString(remark)) {
		return onlyARemark(remark)
	}
	if n := len(r.items); n > 0 {
		r.items[n-1].remark = remark
	}
	return nil
}

func onlyARemark(remark string) error {
	return fmt.Errorf("%s would be only a remark, and change nothing; list exactly the items that you mean, "+
		"with backticks around a name that has a space", quote(remark))
}

// runOn returns the error for text that follows an item with no separator.
func (r *listReader) runOn() error {
	return fmt.Errorf("%s follows an item with no comma between; put a comma between two items, "+
		"backticks around a name that has a space, or parentheses around a remark", quote(r.rest))
}

func (r *listReader) readRemark() error {
	depth := 0
	end := strings.IndexFunc(r.rest, func(c rune) bool {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0
	})
	if end < 0 || !itemEnd.MatchString(r.rest[end+1:]) {
		return r.runOn()
	}
	remark := r.rest[1:end]
	if strings.Trim(remark, "0123456789") == "" { // a number in parentheses may be part of a name, as in "copy (1)"
		return onlyARemark(remark)
	}
	r.rest = r.rest[end+1:]
	return r.note(remark)
}

// readItem reads one item, or a list in brackets.
func (r *listReader) readItem() error {
	if m := link.FindStringSubmatch(r.rest); m != nil && itemEnd.MatchString(r.rest[len(m[0]):]) {
		name, err := linked(unquote(m[1]), m[2])
		r.add(name, len(m[0]))
		return err
	}
	if m := bold.FindStringSubmatch(r.rest); m != nil && itemEnd.MatchString(r.rest[len(m[0]):]) {
		r.add(unquote(m[1]), len(m[0]))
		return nil
	}
	for _, pair := range quoteMarks {
		if rest, ok := strings.CutPrefix(r.rest, pair[0]); ok {
			return r.readQuoted(rest, pair[1])
		}
	}
	if r.rest[0] == '[' && !r.nested {
		end := closer(r.rest[1:], "") + 1
		if end == 0 {
			return fmt.Errorf(`%s is never closed; end it with "]"`, quote(r.rest))
		}
		// Brackets may enclose the whole list, or be part of a name such as "[id]".
		inner, after := r.rest[1:end], r.rest[end+1:]
		alone := len(r.items) == 0 && !strings.HasPrefix(after, ",")
		if itemEnd.MatchString(after) && (alone || strings.ContainsAny(inner, "./,")) {
			list := listReader{rest: inner, items: r.items, nested: true}
			err := list.read()
			r.items, r.rest = list.items, after
			return err
		}
	}
	word := bareWord(r.rest)
	if name, stopped := strings.CutSuffix(word, "."); stopped && name != "" && !strings.HasSuffix(name, ".") {
		word = name
	}
	r.add(word, len(word))
	return nil
}

// add appends an item, and consumes size bytes of the input.
func (r *listReader) add(name string, size int) {
	r.items, r.rest = append(r.items, listItem{name: name}), r.rest[size:]
}

func (r *listReader) readQuoted(rest, mark string) error {
	inner, after, closed := strings.Cut(rest, mark)
	switch {
	case !closed:
		return fmt.Errorf("%s is never closed; end it with %s", quote(r.rest), mark)
	case strings.Contains(inner, ", ") || strings.Contains(inner, "; "):
		return fmt.Errorf("%s could be one item or several; quote each item by itself", quote(inner))
	}
	r.add(squeeze(inner), len(r.rest)-len(after))
	return nil
}

// bareWord returns text up to a space, or a separator outside a glob's braces.
func bareWord(text string) string {
	depth := 0
	for i, c := range text {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case i > 0 && (c == ' ' || c == '\n' || (depth == 0 && (c == ',' || c == ';'))):
			return text[:i]
		}
	}
	return text
}

// linked returns the name that a markdown link stands for.
func linked(text, target string) (string, error) {
	file := strings.TrimPrefix(path.Clean(target), "/")
	elsewhere := strings.HasPrefix(target, "#") || strings.Contains(target, "://")
	switch worded := strings.Contains(text, " "); {
	case elsewhere && !worded, strings.TrimLeft(file, "./") == strings.TrimLeft(path.Clean(text), "./"):
		return text, nil
	case !elsewhere && !strings.HasPrefix(file, "../") && (worded || strings.HasSuffix(file, "/"+text)):
		return file, nil
	}
	return "", fmt.Errorf("the link could mean %s or %s; write the one that you mean, without the link", quote(text), quote(target))
}

// unquote trims spaces, and the quotes or backticks around a value.
func unquote(value string) string {
	value = strings.TrimSpace(value)
	for _, pair := range quoteMarks {
		if rest, ok := strings.CutPrefix(value, pair[0]); ok {
			if inner, after, closed := strings.Cut(rest, pair[1]); closed && after == "" {
				return strings.TrimSpace(inner)
			}
		}
	}
	return value
}
