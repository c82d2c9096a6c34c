package runner

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// SettingsFile is a kind of file that tells a runner which tests to run, or how to judge them.
type SettingsFile struct {
	// Name matches the file's path from the root.
	Name *regexp.Regexp
	// Compare describes a setting that a task changed, and gives its line. what is "" if none changed.
	Compare func(SettingsChange) (line int, what string)
}

// SettingsChange is a task's change to a SettingsFile.
type SettingsChange struct {
	Path, Old, New string
	Added          bool
	// TestsBefore returns the tests that a language had before the task.
	TestsBefore func(*code.Language) []*code.Function
}

// SettingsFiles returns the kinds of settings file that a path is.
func SettingsFiles(name string) (kinds []SettingsFile) {
	for _, r := range All {
		for _, kind := range r.Settings {
			if kind.Name.MatchString(name) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// assignedValue matches "=" or ":" and then the rest of the line, or a list over several lines.
const assignedValue = `\s*[=:]\s*(\[[^\]]*\]|.*(\n[ \t]+[^\s=]+$)*)`

// watch returns the SettingsFile for paths that match name, in which each match of the
// pattern is a setting. Changes are ignored if the language had no tests before the task, since the task
// then has to set the runner up.
func watch(language *code.Language, name, pattern string) SettingsFile {
	return SettingsFile{regexp.MustCompile(name), func(c SettingsChange) (int, string) {
		if len(c.TestsBefore(language)) == 0 {
			return 0, ""
		}
		return c.compare(c.Old, c.New, pattern, withoutLayout)
	}}
}

var layout = regexp.MustCompile(`[\s"',]`)

func withoutLayout(setting string) string { return layout.ReplaceAllString(setting, "") }

// compare describes a match of pattern that only one of two texts has. Matches are
// compared by their keys, and a match with an empty key is ignored.
func (c SettingsChange) compare(old, now, pattern string, key func(setting string) string) (line int, what string) {
	setting := regexp.MustCompile(pattern)
	before, after := setting.FindAllString(old, -1), setting.FindAllString(now, -1)
	for _, s := range slices.Concat(after, before) {
		same := func(other string) bool { return key(other) == key(s) }
		if key(s) != "" && (!slices.ContainsFunc(before, same) || !slices.ContainsFunc(after, same)) {
			firstLine, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
			return c.lineOf(firstLine), "`" + firstLine + "`"
		}
	}
	return 0, ""
}

// lineOf returns the line of the new file that holds text, or 1.
func (c SettingsChange) lineOf(text string) int {
	return strings.Count(c.New[:max(strings.Index(c.New, text), 0)], "\n") + 1
}
