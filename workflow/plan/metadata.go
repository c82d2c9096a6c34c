package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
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
	keyRunsOn       = "Runs-on"
)

var (
	keys = []string{keyEffort, keyDependsOn, keySupersedes, keyMaxAttempts, keyAgentTimeout, keySkills, keyCategory, keyFrozen, keyRunsOn}

	keyLine   = regexp.MustCompile(`^([*_]{0,2})([A-Za-z](?:[\w -]{0,30}[A-Za-z0-9])?)( ?:[*_]{0,2}|[*_]{0,2} ?:|\*\*)`)
	secondKey = regexp.MustCompile(`(?i)\*\*(` + strings.Join(keys, "|") + `):?\*\*`)
	keyGaps   = strings.NewReplacer(" ", "-", "_", "-")
	// Markdown formatters escape the stars and underscores of a glob.
	unescaper = strings.NewReplacer(`\*`, "*", `\_`, "_")
)

// keyName returns the proper spelling of a key, or "" for an unknown one.
func keyName(key string) string {
	key = keyGaps.Replace(key)
	for _, known := range keys {
		if strings.EqualFold(key, known) {
			return known
		}
	}
	return ""
}

// cutKey splits a line of metadata. Without emphasis, only a word that is or
// resembles a key makes one, so that "Note: …" stays prose.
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
		// The stars after the colon of a plain key belong to a glob.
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
		p.fail(l.number, "unknown key %s; %s", quote(key), oneOf(key, keys))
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
}

// wrappedValue adds to value the lines that carry it on, or that list its items.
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
		listed := bulleted && (listing || at == 0 && next.indent() > 0)
		carried := at == 0 && (next.indent() > 0 || last == "" || strings.HasSuffix(last, ","))
		if !listed && !carried {
			break
		}
		if bulleted {
			parts = append(parts, ",")
		}
		parts = append(parts, tidy(item))
		p.lines = p.lines[at+1:]
	}
	return strings.Trim(strings.Join(parts, " "), " ,")
}

func (t *Task) set(key, value string) (errs []error) {
	if secondKey.MatchString(value) {
		return []error{errors.New("another key follows on the same line; give each key a line of its own")}
	}
	var err error
	switch key {
	case keyEffort:
		if t.Effort = unquote(value); t.Effort == "" {
			err = errors.New("no label is given; write one such as low, medium or high")
		}
	case keyDependsOn:
		for _, item := range list(value) {
			t.DependsOn = append(t.DependsOn, TaskID(item))
		}
	case keySupersedes:
		for _, item := range list(value) {
			if s, err := parseSuperseded(item); err != nil {
				errs = append(errs, err)
			} else {
				t.Supersedes = append(t.Supersedes, s)
			}
		}
	case keyMaxAttempts:
		t.MaxAttempts, err = positive(unquote(value))
	case keyAgentTimeout:
		t.AgentTimeout, err = duration(unquote(value))
	case keySkills:
		t.Skills = list(value)
	case keyCategory:
		t.Category = unquote(value)
	case keyRunsOn:
		t.RunsOn = list(value)
	case keyFrozen:
		t.Frozen = list(unescaper.Replace(value))
		for _, glob := range t.Frozen {
			if err := validateGlob(glob); err != nil {
				errs = append(errs, err)
			}
		}
	}
	if err != nil {
		errs = append(errs, err)
	}
	return errs
}

// list splits at the commas outside a glob's braces, and drops repeats.
func list(value string) []string {
	if inner, ok := strings.CutPrefix(unquote(value), "["); ok && strings.HasSuffix(inner, "]") && closer(inner, "") == len(inner)-1 {
		value = inner[:len(inner)-1]
	}
	var items []string
	seen := map[string]bool{"": true}
	start, depth := 0, 0
	for i := 0; i <= len(value); i++ {
		switch {
		case i == len(value) || value[i] == ',' && depth == 0:
			if item := unquote(value[start:i]); !seen[item] {
				seen[item] = true
				items = append(items, item)
			}
			start = i + 1
		case value[i] == '{':
			depth++
		case value[i] == '}' && depth > 0:
			depth--
		}
	}
	if len(items) == 1 && slices.Contains([]string{"none", "(none)", "n/a", "-", "–", "—"}, strings.ToLower(items[0])) {
		return nil
	}
	return items
}

// unquote trims spaces, and the quotes or backticks around a value.
func unquote(value string) string {
	value = strings.TrimSpace(value)
	for _, pair := range [][2]string{{"`", "`"}, {`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if rest, ok := strings.CutPrefix(value, pair[0]); ok {
			if inner, after, closed := strings.Cut(rest, pair[1]); closed && after == "" {
				return strings.TrimSpace(inner)
			}
		}
	}
	return value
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
