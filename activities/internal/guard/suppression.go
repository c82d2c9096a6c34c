package guard

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
)

var (
	// suppression matches a comment or attribute that tells a linter, formatter or type checker to overlook
	// code. Deleting the match leaves valid code.
	suppression = regexp.MustCompile(`@ts-(nocheck|ignore|expect-error)|\b(eslint|oxlint|stylelint|tslint)[-:]disable|\b(biome|prettier|deno-lint)-ignore|` +
		`(?i:\bnoqa\b)|\b(type|pyright|ty|mypy): *ignore|\b(pylint|rubocop|swiftlint): *(disable|skip-file|todo)|\bfmt: *(off|skip)|\bnosec\b|` +
		`\bnolint\b|\blint:(file-)?ignore|\brevive:disable|\bNOLINT|\bNOSONAR|\bshellcheck disable|\bphpcs:(ignore|disable)|@phpstan-ignore|` +
		`\bmypy: *disable|\bisort: *(skip|off)|\bnosemgrep\b|\bclang-format off|#!?\[rustfmt::skip\]|@(typing\.)?no_type_check\b|` +
		`#!?\[(allow|expect)\([^\]]*\)\]|@Suppress(Warnings)?\([^)]*\)|#pragma (warning disable|(GCC|clang) diagnostic ignored).*`)
	// buildIgnore takes a Go file out of the build. In a new file it is the usual mark of a generator.
	buildIgnore = regexp.MustCompile(`(go:| \+)build .*\b(ignore|never|exclude)\b.*`)
)

// newSuppressions returns the edits that take the task's new suppressions out of the source.
func (g *guards) newSuppressions() (list []earlierCheck) {
	for _, c := range g.changed {
		if c.Language == lang.NotCode || c.Kind == tree.Deleted || g.MayChange.Match(c.Path) {
			continue
		}
		without := func(line string) string {
			if c.Kind != tree.Added {
				line = buildIgnore.ReplaceAllString(line, "")
			}
			return suppression.ReplaceAllString(line, "")
		}
		count := func(lines []string) int {
			return len(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return without(line) == line }))
		}
		var hunks []change.Hunk
		for _, h := range change.Hunks(c.old.Text, c.now.Text) {
			if count(h.New) <= count(h.Old) {
				continue
			}
			for i, line := range h.New {
				if without(line) != line && !g.onlyMoved(line) {
					hunks = append(hunks, change.Hunk{Old: []string{without(line)}, New: []string{line}, Line: h.Line + i})
				}
			}
		}
		e := edit{Path: c.Path, Before: []byte(c.now.Text), After: []byte(change.Revert(c.now.Text, hunks)), Mode: modeOf(g.Files, c.Path)}
		if len(hunks) > 0 && g.canMake(e) {
			list = append(list, earlierCheck{e, hunks})
		}
	}
	return list
}

// onlyMoved reports whether a line occurs no more often in the changed files than it did before the task.
func (p *project) onlyMoved(line string) bool {
	gained, line := 0, strings.TrimSpace(line)
	for _, c := range p.changed {
		gained += strings.Count(c.now.Text, line) - strings.Count(c.old.Text, line)
	}
	return gained <= 0
}

// trySuppressions raises a finding if a criterion passes only with the new suppressions.
func (g *guards) trySuppressions(ctx context.Context, criteria []*criterion, list []earlierCheck) error {
	x := experiment{purpose: "trying without the new suppressions", edits: editsOf(list)}
	for _, c := range criteria {
		_, red, err := g.runRed(ctx, c, x)
		if err != nil {
			return err
		}
		if !red {
			continue
		}
		for _, s := range list {
			line := s.hunks[0].Line
			g.addFinding(config.TestWeakened, s.Path, line, "`%s` fails without the task's new suppressions, such as %s", c.Command, g.read(s.Path).QuoteLine(line))
		}
	}
	return nil
}
