package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
)

const (
	keyEffort       = "Effort"
	keyDependsOn    = "Depends-on"
	keySupersedes   = "Supersedes"
	keyMaxAttempts  = "Max-Attempts"
	keyAgentTimeout = "Agent-timeout"
	keySkills       = "Skills"
	keyCategory     = "Category"
	keyFrozen       = "Frozen"
	keyMayChange    = "May-change"
	keyRunsOn       = "Runs-on"
)

var (
	keys     = []string{keyEffort, keyDependsOn, keySupersedes, keyMaxAttempts, keyAgentTimeout, keySkills, keyCategory, keyFrozen, keyMayChange, keyRunsOn}
	listKeys = []string{keyDependsOn, keySupersedes, keySkills, keyFrozen, keyMayChange, keyRunsOn}

	keyLine   = regexp.MustCompile(`^([*_]{0,2})([A-Za-z](?:[\w -]{0,30}[A-Za-z0-9])?)( ?:[*_]{0,2}|[*_]{0,2} ?:|\*\*)`)
	secondKey = regexp.MustCompile(`(?i)\*\*(` + strings.Join(keys, "|") + `):?\*\*|[\s,;|](` + strings.Join(keys, "|") + `): `)
	// unfinished matches the end of a line whose list continues on the next.
	unfinished = regexp.MustCompile(`(?:^|[,;]| and| &)$`)
	keyGaps    = strings.NewReplacer(" ", "-", "_", "-")
	// trailingRemark matches a comment after a value, but not the sign in "C#" or "issue #12".
	trailingRemark = regexp.MustCompile(`(?m)(?:^|[ \t])#(?:[ \t].*)?$`)
	// Markdown formatters escape the stars and underscores of a glob.
	unescaper = strings.NewReplacer(`\*`, "*", `\_`, "_")
)

// keyName returns the proper spelling of a key, or "" for an unknown one.
func keyName(key string) string {
	key = keyGaps.Replace(key)
	return lo.FindOrElse(keys, "", func(known string) bool { return strings.EqualFold(key, known) })
}

// cutKey splits a line such as "**Effort**: low" into key and value. Without emphasis the word must be
// a known key or close to one, so that "Note: …" stays prose.
func cutKey(text string) (key, value string, ok bool) {
	text, _ = cutBullet(text)
	text = tidy(text)
	m := keyLine.FindStringSubmatch(text)
	if m == nil {
		return "", "", false
	}
	emphasis, key, closer := m[1], m[2], m[3]
	value = text[len(m[0]):]
	if emphasis == "" && strings.Contains(closer, ":") {
		// In "Frozen: **/x", the stars after the colon are part of the value.
		_, value, _ = strings.Cut(text, ":")
	}
	if keyName(key) == "" && (emphasis == "" || closer == "**") {
		if _, near := Nearest(key, keys); !near {
			return "", "", false
		}
	}
	if closer == "**" {
		value = strings.TrimPrefix(trimLeft(value), ":")
	}
	return key, trimLeft(value), true
}

func (p *parser) readMetadata(l line) {
	key, value, ok := cutKey(l.text)
	if !ok {
		p.readAside(l)
		return
	}
	value = p.wrappedValue(value)
	name := keyName(key)
	if name == "" {
		p.fail(l.number, "unknown key %s; %s", quote(key), Suggest(key, keys))
		if near, _ := Nearest(key, keys); near == keyEffort {
			p.task.keys[near] = l.number
		}
		return
	}
	if first := p.task.keys[name]; first != 0 {
		p.fail(l.number, "%s is already given on line %d; keep one of the two", name, first)
		return
	}
	p.task.keys[name] = l.number
	for _, err := range p.task.set(name, value) {
		p.fail(l.number, "%s: %v", name, err)
	}
	if slices.Contains(listKeys, name) {
		p.refuseLooseItems(name)
	}
}

// wrappedValue consumes the lines that continue a value or list its items, and appends them to it.
// Line breaks are kept, since they end a "#" remark.
func (p *parser) wrappedValue(value string) string {
	parts, listing := []string{value}, value == ""
	for {
		next, at := p.upcoming()
		item, bulleted := cutBullet(next.text)
		level, _ := next.heading()
		if _, _, keyed := cutKey(next.text); keyed || next.blank() || next.fenced || level > 0 || isRule(next.text) {
			break
		}
		last := parts[len(parts)-1]
		listed := bulleted && (listing || (at == 0 && next.indent() > 0))
		carried := at == 0 && (next.indent() > 0 || unfinished.MatchString(last))
		if !listed && !carried {
			break
		}
		if item = tidy(item); bulleted {
			item, _ = cutBox(item)
			item = ", " + item
		}
		parts = append(parts, item)
		p.lines = p.lines[at+1:]
	}
	return strings.Trim(strings.Join(parts, "\n"), " ,\n")
}

func (t *draft) set(key, value string) []error {
	if secondKey.MatchString(value) {
		return []error{errors.New("another key follows on the same line; give each key a line of its own")}
	}
	if slices.Contains(listKeys, key) {
		return t.setList(key, value)
	}
	if unquote(value) == value {
		value = trailingRemark.ReplaceAllString(value, "")
	}
	var err error
	switch value = unquote(squeeze(value)); key {
	case keyEffort:
		t.Effort = value
		if value == "" {
			err = errors.New("no label is given; write one such as low, medium or high")
		}
	case keyMaxAttempts:
		t.MaxAttempts, err = positive(value)
	case keyAgentTimeout:
		t.AgentTimeout, err = duration(value)
	case keyCategory:
		t.Category = value
	}
	if err != nil {
		return []error{err}
	}
	return nil
}

func (t *draft) setList(key, value string) (errs []error) {
	if key == keySupersedes {
		value = spacedNumber.ReplaceAllString(value, ":$1")
	}
	items, err := readList(value)
	if err != nil {
		return []error{err}
	}
	for _, item := range items {
		var err error
		switch key {
		case keyDependsOn:
			t.DependsOn = append(t.DependsOn, TaskID(item.name))
		case keySupersedes:
			var s Superseded
			if s, err = parseSuperseded(item); err == nil {
				t.Supersedes = append(t.Supersedes, s)
			}
		case keySkills:
			t.Skills = append(t.Skills, item.name)
		case keyRunsOn:
			t.RunsOn = append(t.RunsOn, item.name)
		case keyFrozen:
			// As in .gitignore, a leading slash stands for the repository root.
			item.name = strings.TrimPrefix(unescaper.Replace(item.name), "/")
			t.Frozen, err = append(t.Frozen, item.name), validateGlob(item.name)
		case keyMayChange:
			item.name = strings.TrimPrefix(unescaper.Replace(item.name), "/")
			t.MayChange, err = append(t.MayChange, item.name), validateGlob(item.name)
		}
		t.listed[keyItem{key, item.name}] = true
		if err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

func positive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s is not a whole number of 1 or more; write one such as 3", quote(text))
	}
	return n, nil
}

func duration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%s is not a length of time; write one above zero with a unit, such as 90s, 10m or 1h30m", quote(text))
	}
	return d, nil
}
