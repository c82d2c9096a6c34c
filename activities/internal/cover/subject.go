package cover

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/workflow/config"
)

// subject is a file of product code in which executable lines changed.
type subject struct {
	change.File
	outline
	// changed are those lines, in order.
	changed []int
	// ignored are the lines that a comment tells coverage tools to leave out,
	// each with whether the task wrote the comment.
	ignored map[int]bool
	// generated is a new file that says that a program wrote it.
	generated bool
	// reported means that coverage.command answers for its language.
	reported bool
	// ran is nil until a tool reports on the file.
	ran lines
}

var (
	// tooling configures or builds the project, so no test could load it.
	tooling = regexp.MustCompile(`(^|/)((setup|noxfile|docs?/(source/)?conf)\.py|build\.rs|examples/.*\.rs|` +
		`([^/]*\.(config|conf|workspace)|\.[^/]*rc|[gG](ulp|runt)file)\.[cm]?[jt]s)$`)
	// document is known not to be code, whatever coverage.command measures.
	document = regexp.MustCompile(`(?i)(^|/)\.?[^./]*$|\.(md|rst|txt|json|ya?ml|toml|ini|cfg|lock|mod|sum|xml|csv|html|css|svg|png|jpe?g|gif|pdf)$`)
)

// subjects returns the files that the gate has to judge.
func subjects(files []change.File, settings config.Coverage) ([]*subject, error) {
	var all []*subject
	var edits []edit
	for _, f := range files {
		language := f.Language
		if language == change.NotCode && settings.Command != "" && !document.MatchString(f.Path) {
			language = change.OtherCode
		}
		if language == change.NotCode || f.Role != change.Product || settings.Exclude.Match(f.Path) ||
			strings.HasSuffix(f.Path, ".d.ts") || tooling.MatchString(f.Path) && path.Base(path.Dir(f.Path)) != "src" {
			continue
		}
		generated, err := f.Generated()
		if err != nil {
			return nil, err
		}
		if generated && f.OldPath != "" {
			continue
		}
		// Generated has read both sides.
		old, _ := f.Old()
		now, _ := f.New()
		if f.OldPath != "" && change.RoleOf(f.OldPath) != change.Product {
			old = nil
		}
		s := &subject{File: f, outline: outlineOf(language, f.Path, now), generated: generated, ignored: ignored(language, old, now)}
		all, edits = append(all, s), append(edits, compare(language, old, now))
	}
	for i, written := range withoutMoves(edits) {
		s := all[i]
		for _, line := range written {
			if first, ok := s.code[line]; ok {
				s.changed = append(s.changed, first)
			}
		}
		slices.Sort(s.changed)
		s.changed = slices.Compact(s.changed)
	}
	return slices.DeleteFunc(all, func(s *subject) bool { return len(s.changed) == 0 }), nil
}

// count divides the changed lines by whether a test ran them. Those that the
// tool takes for no statement are in neither.
func (s *subject) count() (covered, uncovered []int) {
	for _, line := range s.changed {
		ran, known := s.ran[line]
		byTask, ignored := s.ignored[line]
		switch {
		// jest and vitest hide an ignored statement inside the one around it.
		case byTask && (!known || s.Language == change.JavaScript):
			uncovered = append(uncovered, line)
		case ran:
			covered = append(covered, line)
		case known, s.ran == nil && !ignored:
			uncovered = append(uncovered, line)
		}
	}
	return covered, uncovered
}

// loaded reports whether a test ran any of the file.
func (s *subject) loaded() bool {
	for _, ran := range s.ran {
		if ran {
			return true
		}
	}
	return false
}
