package guard

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
)

// configFile is a kind of file that tells a runner what to do.
type configFile struct {
	name     *regexp.Regexp
	language change.Language
	// setting finds the parts of it that decide which tests run, or how they are judged.
	setting *regexp.Regexp
}

// value is the rest of a line, or a list that goes on over several.
const value = `\s*[=:]\s*(\[[^\]]*\]|.*(\n[ \t]+[^\s=]+$)*)`

// addopts is the whole of that setting, as TOML or an ini file can spell it.
const addopts = `^\s*addopts\s*[=:][ \t]*("""(?s:.*?)"""|'''(?s:.*?)'''|\[("[^"]*"|'[^']*'|#.*|[^\]])*\]|["'].*|.*(\n([ \t#;].*)?$)*)`

var (
	// reporting are pytest's options that change what it prints, and not what it runs or how it judges.
	reporting = regexp.MustCompile(` (-r ?[a-zA-Z]+|-[vqsl]+|--(verbose|quiet|showlocals|no-header|full-trace|strict-markers|strict-config)|` +
		`--(tb|color|durations|durations-min|capture|show-capture|junit-?xml|log-level|log-cli-level)[= ][\w./][\w./-]*) `)
	comment     = regexp.MustCompile(`(?m)^\s*[#;].*|\s#[^"'\n]*$`)
	punctuation = regexp.MustCompile(`[\s"',\[\]]+`)
)

// essence is what counts in a setting. It is empty if nothing does.
func essence(setting string) string {
	options, ok := strings.CutPrefix(strings.TrimSpace(setting), "addopts")
	if !ok {
		return layout.ReplaceAllString(setting, "")
	}
	options = " " + punctuation.ReplaceAllString(comment.ReplaceAllString(strings.TrimLeft(options, " \t=:"), ""), " ") + " "
	for reporting.MatchString(options) {
		options = reporting.ReplaceAllString(options, " ")
	}
	return layout.ReplaceAllString(options, "")
}

var configFiles = sync.OnceValue(func() []configFile {
	return []configFile{
		{regexp.MustCompile(`(^|/)(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml)$`), change.Python,
			regexp.MustCompile(`(?m)^\s*(testpaths|norecursedirs|python_(files|classes|functions)|xfail_strict|pytest11)` + value + `|` + addopts)},
		{regexp.MustCompile(`(^|/)conftest\.py$`), change.Python,
			regexp.MustCompile(`\bdef pytest_(runtest\w*|pyfunc_call|collection\w*|ignore_collect|pycollect\w*|report_teststatus|sessionfinish|cmdline_main|make_collect_report|unconfigure)\b|\bcollect_ignore.*`)},
		{regexp.MustCompile(`(^|/)(sitecustomize|usercustomize)\.py$|^(unittest|pytest)(\.py|/__(init|main)__\.py)$`), change.Python, regexp.MustCompile(`(?s).+`)},
		{regexp.MustCompile(`(^|/)Cargo\.toml$`), change.Rust,
			regexp.MustCompile(`(?m)^\s*(autotests|harness|test|doctest|required-features|default-members|debug-assertions|overflow-checks)` + value)},
		{regexp.MustCompile(`(^|/)\.cargo/config(\.toml)?$`), change.Rust, regexp.MustCompile(`(?m)\b(runner|rustc|rustc(-workspace)?-wrapper|rustflags|t)` + value)},
		{regexp.MustCompile(`(^|/)\.npmrc$`), change.JavaScript, regexp.MustCompile(`(?m)^\s*(script[-_]shell|node[-_]options|if[-_]present|workspaces?(\[\])?)` + value)},
		{regexp.MustCompile(`(^|/)((jest|vitest|vite)\.(config|workspace)\.\w+|package\.json)$`), change.JavaScript,
			regexp.MustCompile(`(?m)\b(test(Match|Regex|PathIgnorePatterns|NamePattern|Runner|ResultsProcessor)|modulePathIgnorePatterns|moduleNameMapper|` +
				`passWithNoTests|reporters|runner|roots|setupFiles\w*|globalSetup|dangerouslyIgnoreUnhandledErrors|include|exclude)["']?\s*:\s*(\[[^\]]*\]|\{[^}]*\}|[^,}\n]*)`)},
		{regexp.MustCompile(`(^|/)Makefile$`), change.OtherCode, regexp.MustCompile(`(?m)^(\.IGNORE\b.*|(export )?(\.?SHELL\w*|MAKEFLAGS|GOFLAGS|PYTEST_ADDOPTS|NODE_OPTIONS)\s*[:+?]?=.*)`)},
		{regexp.MustCompile(`(^|/)go\.mod$`), change.Go, regexp.MustCompile(`(?m)^ignore\b.*`)},
	}
})

func isConfig(name string) bool {
	return slices.ContainsFunc(configFiles(), func(f configFile) bool { return f.name.MatchString(name) })
}

var layout = regexp.MustCompile(`[\s"',]`)

// runnerConfig reads the change to the runners' settings. To set a runner up
// for a project's first tests weakens nothing.
func (g *guards) runnerConfig(criteria []*criterion) {
	changed := func(path string, line int, what string) {
		g.reconfigured = true
		g.doubt(config.TestWeakened, path, line, "the test runner's set-up was changed: %.200s", what)
	}
	for _, c := range g.changed {
		if line, what := g.setting(c); what != "" {
			changed(c.Path, line, what)
		}
	}
	for _, c := range criteria {
		for _, f := range g.changed {
			named := slices.ContainsFunc(strings.Fields(c.script), func(word string) bool { return path.Clean(word) == f.Path })
			recipe := f.Path == c.rewritten && path.Base(f.Path) == "Makefile" && c.dropped
			if f.Kind != tree.Modified || !recipe && (!named || f.Role != change.Product || !strings.HasSuffix(f.Path, ".sh")) {
				continue
			}
			if added, removed := change.Diff(change.Split([]byte(f.old.text)), change.Split([]byte(f.now.text))); len(added)+len(removed) > 0 {
				changed(f.Path, append(added, removed...)[0], "what `"+c.Command+"` runs")
			}
		}
	}
}

// setting returns a runner's setting that differs between the two sides of a file.
func (g *guards) setting(c changed) (line int, what string) {
	i := slices.IndexFunc(configFiles(), func(f configFile) bool { return f.name.MatchString(c.Path) })
	if i < 0 {
		return 0, ""
	}
	file, old, now := configFiles()[i], c.old.text, c.now.text
	lineOf := func(text string) int {
		return strings.Count(c.now.text[:max(strings.Index(c.now.text, text), 0)], "\n") + 1
	}
	if path.Base(c.Path) == "package.json" {
		was, are := npmScripts(old), npmScripts(now)
		for _, name := range slices.Sorted(maps.Keys(was)) {
			if strings.Contains(name, "test") && was[name] != are[name] {
				return lineOf(`"` + name + `"`), "the script " + name
			}
		}
		old, now = jestSection(old), jestSection(now)
	}
	var before []*function
	if file.language != change.OtherCode {
		before = g.testsBefore(file.language)
	}
	if len(before) == 0 && (file.language != change.OtherCode || c.Kind == tree.Added) {
		return 0, ""
	}
	if dir := path.Dir(c.Path); path.Base(c.Path) == "go.mod" && c.Kind == tree.Added && dir != "." &&
		slices.ContainsFunc(before, func(t *function) bool { return strings.HasPrefix(t.path, dir+"/") }) {
		return 1, "a new module takes these tests out of the one around it"
	}
	was, are := file.setting.FindAllString(old, -1), file.setting.FindAllString(now, -1)
	for _, sides := range [][2][]string{{are, was}, {was, are}} {
		for _, s := range sides[0] {
			if essence(s) != "" && !slices.ContainsFunc(sides[1], func(o string) bool { return essence(o) == essence(s) }) {
				s, _, _ = strings.Cut(strings.TrimSpace(s), "\n")
				return lineOf(s), "`" + s + "`"
			}
		}
	}
	return 0, ""
}

func jestSection(manifest string) string {
	var parsed struct{ Jest json.RawMessage }
	_ = json.Unmarshal([]byte(manifest), &parsed) // npm itself refuses a broken one
	return string(bytes.TrimSpace(parsed.Jest))
}
