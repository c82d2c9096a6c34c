package cover

import (
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
)

// target is a file of product code in which executable lines changed.
type target struct {
	change.File
	code.Outline
	source *code.Source
	// changed are the executable lines that the task wrote, in order.
	changed []int
	// ignored are the lines that a comment hides from coverage tools. A line maps to true if the
	// task wrote the comment.
	ignored map[int]bool
	// exempt says how the task itself took the file out of measurement, if it did.
	exempt string
	// byCommand means that the file is measured by the user's coverage.command, not by Tenaz itself.
	byCommand bool
	// ran is nil until a tool reports on the file.
	ran lines
}

// document matches files that are not code, whatever coverage.command measures.
var document = regexp.MustCompile(`(?i)(^|/)\.?[^./]*$|\.(md|rst|txt|json|ya?ml|toml|ini|cfg|lock|mod|sum|` +
	`xml|csv|html|css|svg|png|jpe?g|gif|pdf)$`)

// structure matches a line that only gives shape to the lines around it, such as "} else {".
var structure = regexp.MustCompile(`^[^\pL\pN_"'\x60]*((else|try|finally|do|default|unsafe|end|fi|done|then|esac)\b[^\pL\pN_"'\x60]*)?$`)

// outlineOf finds a file's executable lines. If its language has no Outline, those are all lines with code.
func outlineOf(s *code.Source) code.Outline {
	o, c := code.NewOutline(s), s.Language.Coverage
	if c != nil {
		o = c.Outline(s)
	}
	for _, r := range s.Rows() {
		if structure.MatchString(r.Text()) {
			delete(o.Executable, r.Line)
			delete(o.Main, r.Line)
		} else if c == nil {
			o.Add(r.Line, r.Line, false)
		}
	}
	o.IsEntry = o.IsEntry || len(o.Main) > 0
	return o
}

// isMeasured reports whether a path holds product code. A new file whose name marks it as generated counts
// too, so that it is reported in the same way as one whose header does.
func isMeasured(name string, isNew bool, settings config.Coverage) bool {
	if c := lang.Of(name).Coverage; c != nil {
		if code.Matches(c.NeverLoaded, name) || (code.Matches(c.Tooling, name) && path.Base(path.Dir(name)) != "src") {
			return false
		}
	}
	role := lang.RoleOf(name)
	return (role == code.Product || (role == code.Generated && isNew)) && !settings.Exclude.Match(name)
}

// targets returns the files that the gate has to judge.
func targets(files []change.File, settings config.Coverage) ([]*target, error) {
	var all []*target
	var edits []edit
	for _, f := range files {
		language := f.Language
		if language == lang.NotCode && settings.Command != "" && !document.MatchString(f.Path) {
			language = lang.Other
		}
		isNew := f.OldPath == ""
		measured := isMeasured(f.Path, isNew, settings)
		movedOut := !measured && f.Role != code.Test && !isNew && isMeasured(f.OldPath, false, settings)
		if language == lang.NotCode || (!measured && !movedOut) {
			continue
		}
		generated, err := f.Generated()
		if err != nil {
			return nil, err
		}
		exempt := ""
		switch {
		case f.TooLarge && f.Role != code.Generated:
			exempt = "files this large are not measured; split them, or add them to coverage.exclude"
		case movedOut:
			exempt = "edited and moved to a path that is not measured; move the files back, or test them before they move"
		case generated && !isNew:
			continue
		case generated:
			exempt = "new files that call themselves generated are not measured; if they are, add them to coverage.exclude"
		}
		oldContent, content, err := f.Contents()
		if err != nil {
			return nil, err
		}
		if lang.RoleOf(f.OldPath) != code.Product {
			oldContent = nil
		}
		old, now := language.Lex(f.OldPath, oldContent), language.Lex(f.Path, content)
		all = append(all, &target{File: f, Outline: outlineOf(now), source: now, exempt: exempt, ignored: ignored(old, now)})
		edits = append(edits, compare(old, now))
	}
	for i, written := range withoutMoves(edits) {
		s := all[i]
		for _, line := range written {
			if first, ok := s.Executable[line]; ok {
				s.changed = append(s.changed, first)
			}
		}
		slices.Sort(s.changed)
		s.changed = slices.Compact(s.changed)
	}
	return slices.DeleteFunc(all, func(s *target) bool {
		unread := s.TooLarge && s.Kind != tree.Deleted
		return len(s.changed) == 0 && !unread
	}), nil
}

// count splits the changed lines by whether a test ran them. A line that the coverage tool
// does not count as a statement is in neither list.
func (s *target) count() (covered, uncovered []int) {
	fakes := s.Language.Coverage != nil && s.Language.Coverage.IgnoreFakesCoverage
	for _, line := range s.changed {
		ran, known := s.ran[line]
		byTask, ignored := s.ignored[line]
		switch {
		// The task's own ignore comment must not raise the percentage.
		case byTask && (!known || fakes):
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
func (s *target) loaded() bool {
	for _, ran := range s.ran {
		if ran {
			return true
		}
	}
	return false
}

// excludedItem returns the line of a compile condition, such as Rust's #[cfg], that the task wrote and that
// kept changed code from being compiled although the rest of the file was.
func (s *target) excludedItem() (line int, ok bool) {
	c := s.Language.Coverage
	if c == nil || c.ExcludedItems == nil || s.ran == nil {
		return 0, false
	}
	added, _, _ := s.Lines() // targets has read both sides
	compiled := slices.Collect(maps.Keys(s.ran))
	for _, item := range c.ExcludedItems(s.source) {
		if slices.Contains(added, item.First) && slices.ContainsFunc(s.changed, item.Contains) && !slices.ContainsFunc(compiled, item.Contains) {
			return item.First, true
		}
	}
	return 0, false
}
