package lint

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/workflow/plan"
)

var alreadyHolds = rule{
	Name:        "already-holds",
	Explanation: "A `file-exists`, `file-absent`, `no-grep` or structural hint is true before any work",
	check: eachHint(func(p *pass, s site) {
		if p.holdsAlready(s) {
			p.flag(s, "%s holds before any work is done; "+
				"check what the task changes, or make sure that the hint is spelt right", quote(s.Text))
		}
	}, plan.FileExists, plan.FileAbsent, plan.NoGrep, plan.Symbol, plan.References, plan.Callers),
}

var hintPath = rule{
	Name:        "hint-path",
	Explanation: "A hint's target is the PRD itself",
	check: eachHint(func(p *pass, s site) {
		if slices.ContainsFunc(s.Paths(), p.isPRD) {
			p.flag(s, "%s looks at the PRD itself, where the hint's own text is; aim it at a file that the task changes", quote(s.Text))
		}
	}),
}

var frozenOverlap = rule{
	Name:        "frozen-overlap",
	Explanation: "A hint that is not yet met needs a change to a frozen path, and no earlier task makes it",
	Strict:      true,
	check: func(p *pass) {
		tasks := map[plan.TaskID]*plan.Task{}
		for i, t := range p.Plan.Tasks {
			tasks[t.ID] = &p.Plan.Tasks[i]
		}
		// prepared holds the paths that an earlier task names and does not freeze. That task may change such a
		// file, so a later one that freezes it can still pass.
		prepared := map[string]bool{}
		for _, id := range p.Plan.Order() {
			t := tasks[id]
			for _, s := range sites(t, plan.FileExists, plan.FileAbsent, plan.Grep, plan.NoGrep, plan.Symbol) {
				p.checkFrozen(s, prepared)
			}
			for _, name := range mentions(t) {
				prepared[name] = prepared[name] || !t.Frozen.Match(name)
			}
		}
	},
}

func (p *pass) checkFrozen(s site, prepared map[string]bool) {
	name := path.Clean(s.Paths()[0])
	protected := p.Settings.Verification.ProtectedPaths.Match(name)
	if (!protected && !s.task.Frozen.Match(name)) || p.judge(s.Hint) != unmet {
		return
	}
	absent := p.file(name).kind == missing
	builds := func(h plan.Hint) bool { return h.Kind == plan.Shell && p.script(h.Command).Opaque }
	switch {
	case absent && slices.ContainsFunc(s.criterion.Hints, builds):
		// The criterion's own command may create the file, which Frozen allows.
	case protected:
		p.flag(s, "%s needs a change to %s, which verification.protected_paths forbids; "+
			"make the change yourself, or narrow that setting", quote(s.Text), name)
	case !prepared[name] && (!absent || len(s.task.DependsOn) == 0):
		p.flag(s, "%s needs a change to %s, which the task freezes; make the change first, or narrow Frozen", quote(s.Text), name)
	}
}

// mentions returns the words of a task that could be paths.
func mentions(t *plan.Task) []string {
	names := pathWords(t.Title + " " + t.Description)
	for _, s := range sites(t) {
		names = append(names, pathWords(s.Command)...)
		for _, name := range s.Paths() {
			names = append(names, path.Clean(name))
		}
	}
	return names
}

func pathWords(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("`'\"(),;:=<>|&", r) })
	for i, word := range words {
		words[i] = path.Clean(strings.TrimRight(word, "."))
	}
	return words
}

var existenceOnly = rule{
	Name:        "existence-only",
	Explanation: "A criterion's only proof is `file-exists`, and no other hint of the task reads that file",
	check: eachTask(func(p *pass, t *plan.Task) {
		reads := p.readBy(t)
		for i, c := range t.Criteria {
			proves := func(h plan.Hint) bool { return h.Kind != plan.FileExists || reads(path.Clean(h.Path)) }
			if len(c.Hints) > 0 && !slices.ContainsFunc(c.Hints, proves) {
				p.flag(site{task: t, criterion: &t.Criteria[i]}, "any file named %s meets this criterion, whatever is in it; "+
					"add a grep or shell hint that reads it", c.Hints[0].Path)
			}
		}
	}),
}

// readBy returns a function that reports whether any of a task's hints may read a file or folder.
func (p *pass) readBy(t *plan.Task) func(name string) bool {
	named, holding := map[string]bool{}, map[string]bool{}
	var globs plan.Globs
	runsCode := false
	for _, s := range sites(t) {
		var names []string
		switch s.Kind {
		case plan.FileExists, plan.FileAbsent:
		case plan.Shell:
			script := p.script(s.Command)
			runsCode = runsCode || script.Opaque || len(script.Invocations) > 0
			for _, word := range script.Words {
				names = append(append(names, word), pathWords(word)...)
			}
		default:
			names = s.Paths()
		}
		for _, name := range names {
			name = path.Clean(name)
			named[name] = true
			if strings.Contains(name, "*") {
				globs = append(globs, name)
			}
			for _, dir := range upward(name) {
				holding[dir] = true
			}
		}
	}
	return func(name string) bool {
		return holding[name] || globs.Match(name) || (runsCode && lang.IsCode(name)) ||
			slices.ContainsFunc(upward(name), func(dir string) bool { return named[dir] })
	}
}

// upward returns a clean path and all the folders above it, except the root.
func upward(name string) []string {
	var names []string
	for ; name != "." && name != "/"; name = path.Dir(name) {
		names = append(names, name)
	}
	return names
}

var contradiction = rule{
	Name:        "contradiction",
	Explanation: "Two hints of a task cannot both hold",
	check: eachTask(func(p *pass, t *plan.Task) {
		clash := func(s, other site) {
			p.flag(s, "%s and %s (line %d) cannot both hold; "+
				"correct or drop one of them", quote(s.Text), quote(other.Text), other.criterion.Line)
		}
		absent := map[string]site{}
		for _, s := range sites(t, plan.FileAbsent) {
			absent[path.Clean(s.Path)] = s
		}
		type search struct{ path, pattern string }
		// For each search, floors has the hint that needs the most matching lines, and ceilings the
		// one that allows the fewest.
		floors, ceilings := map[search]site{}, map[search]site{}
		for _, s := range sites(t) {
			for _, name := range s.Paths() {
				for _, dir := range upward(path.Clean(name)) {
					if other, ok := absent[dir]; ok && s.Kind != plan.FileAbsent {
						clash(s, other)
					}
				}
			}
			if s.Kind != plan.Grep && s.Kind != plan.NoGrep {
				continue
			}
			key, capped := search{path.Clean(s.Path), s.Pattern}, s.Kind == plan.NoGrep || s.Count > 0
			floor, hasFloor := floors[key]
			ceiling, hasCeiling := ceilings[key]
			switch {
			case hasCeiling && fewest(s) > ceiling.Count:
				clash(s, ceiling)
			case hasFloor && capped && fewest(floor) > s.Count:
				clash(s, floor)
			case capped:
				floors[key], ceilings[key] = s, s
			case !hasFloor || fewest(s) > fewest(floor):
				floors[key] = s
			}
		}
	}),
}

// fewest returns how many lines a grep or no-grep hint needs to match.
func fewest(s site) int {
	if s.Kind == plan.NoGrep {
		return 0
	}
	return max(1, s.Count, s.Min)
}
