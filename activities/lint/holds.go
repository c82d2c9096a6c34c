package lint

import (
	"context"
	"path"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/activities/lumen"
	"github.com/tenaz/tenaz/workflow/plan"
)

// pattern is a hint's compiled regular expression, or the error from compiling it.
type pattern struct {
	check.Pattern
	err error
}

func (p *pass) pattern(source string) pattern {
	re, ok := p.patterns[source]
	if !ok {
		re.Pattern, re.err = check.Compile(source)
		p.patterns[source] = re
	}
	return re
}

type verdict int

const (
	undecided verdict = iota
	met
	unmet
)

func verdictOf(holds bool) verdict {
	if holds {
		return met
	}
	return unmet
}

// judge says whether a hint is met before any work. It is undecided for a hint that must be run, and
// for one that is faulty in a way that another lint reports.
func (p *pass) judge(h plan.Hint) verdict {
	if h.Kind.Structural() {
		return p.judgeStructure(h)
	}
	if h.Path == "" || p.isPRD(h.Path) {
		return undecided
	}
	switch f := p.file(h.Path); {
	case f.kind == unknowable:
		return undecided
	case h.Kind == plan.FileAbsent:
		return verdictOf(f.kind == missing)
	case f.kind == missing:
		return unmet
	case h.Kind != plan.FileExists:
		return p.search(h, p.load(f))
	case !h.NonEmpty || f.kind == folder:
		return verdictOf(!h.NonEmpty)
	case len(p.load(f).text) == 0 && !f.whole:
		return undecided
	default:
		return verdictOf(len(f.text) > 0)
	}
}

// holdsAlready reports whether a hint is met when its task starts. It reports false if an earlier task
// must make the opposite true, whatever the tree holds now.
func (p *pass) holdsAlready(s site) bool {
	if p.judge(s.Hint) != met {
		return false
	}
	if p.retired == nil {
		p.retired = map[plan.TaskID][]plan.Hint{}
		criteria := map[plan.TaskID][]plan.Criterion{}
		for _, t := range p.Plan.Tasks {
			criteria[t.ID] = t.Criteria
		}
		for _, r := range p.Plan.Retirements() {
			p.retired[r.By] = append(p.retired[r.By], criteria[r.Task][r.Criterion].Hints[r.Hint])
		}
	}
	return !slices.ContainsFunc(p.retired[s.task.ID], s.Opposes)
}

func (p *pass) judgeStructure(h plan.Hint) verdict {
	for _, name := range h.Paths() {
		if f := p.file(name); f.path != path.Clean(name) || lumen.Readable(p.Settings.Lumen, name) != nil {
			return undecided
		}
	}
	return verdictOf(lumen.Index{Files: p.Tree, Settings: p.Settings.Lumen}.Check(context.Background(), h).Passed)
}

func (p *pass) search(h plan.Hint, f *file) verdict {
	re := p.pattern(h.Pattern)
	if re.err != nil || !f.whole || p.matchesAnything(h) {
		return undecided
	}
	return verdictOf(re.Holds(h, f.text))
}
