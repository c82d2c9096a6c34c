package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenaz/tenaz/activities/internal/check"
	"github.com/tenaz/tenaz/workflow/plan"
)

// UnmatchedGlob is the family of findings about a glob that protects nothing.
const UnmatchedGlob plan.Family = "unmatched-glob"

var unmatchedGlob = rule{
	Name:        UnmatchedGlob,
	Explanation: "A glob in `Frozen` or `verification.protected_paths` matches no file, and no task names a path that it matches",
	check: func(p *pass) {
		s := globSearch{pass: p, folders: map[string]listing{}, unmatched: map[string]bool{}}
		for _, glob := range p.Settings.Verification.ProtectedPaths {
			if s.isUnmatched(glob) {
				p.reportf("", 1, "%s in verification.protected_paths matches no file, so it protects nothing; "+
					"write it from the repository root, or remove it", quote(glob))
			}
		}
		for _, t := range p.Plan.Tasks {
			for _, glob := range t.Frozen {
				if s.isUnmatched(glob) {
					p.reportf(t.ID, t.Line, "%s in Frozen matches no file, so it freezes nothing; "+
						"write it from the repository root, or if the file is yet to be made, name it in a task", quote(glob))
				}
			}
		}
	},
}

// If the search for a plan's globs exceeds either limit, it stops and reports nothing.
const (
	maxFolders = 10_000
	maxMatches = 5_000_000
)

// globSearch finds out whether globs match anything, and caches what it reads.
type globSearch struct {
	*pass
	folders map[string]listing
	// named maps a path or folder to the paths at or below it that tasks name.
	named     map[string][]string
	unmatched map[string]bool
	matches   int
}

type listing struct {
	files, folders []string
	err            error
}

// isUnmatched reports whether a glob is sure to match no file in the tree, and no path that a task
// names.
func (s *globSearch) isUnmatched(glob string) bool {
	unmatched, known := s.unmatched[glob]
	if !known {
		base, rest := doublestar.SplitPattern(path.Clean(glob))
		depth := strings.Count(rest, "/")
		if strings.Contains(rest, "**") || strings.HasSuffix(glob, "/") {
			depth = maxFolders
		}
		// A name such as "[id].tsx" may be a literal path and not a pattern.
		unmatched = s.file(glob).kind == missing && !s.inTree(glob, base, depth) && !s.inPlan(glob, base)
		s.unmatched[glob] = unmatched
	}
	return unmatched
}

func (s *globSearch) mayMatch(glob, name string) bool {
	s.matches++
	return s.matches > maxMatches || plan.Globs{glob}.Match(name)
}

// inTree reports whether the glob may match a file in dir, or up to depth folders below.
func (s *globSearch) inTree(glob, dir string, depth int) bool {
	if !strings.ContainsAny(glob, `*?[{\`) {
		return false
	}
	at := file{kind: folder, path: "."}
	if dir != "." {
		at = *s.file(dir)
	}
	if at.kind != folder {
		return at.kind == unknowable
	}
	found := s.list(at.path)
	return found.err != nil || len(s.folders) > maxFolders ||
		slices.ContainsFunc(found.files, func(name string) bool { return s.mayMatch(glob, path.Join(dir, name)) }) ||
		(depth > 0 && slices.ContainsFunc(found.folders, func(name string) bool { return s.inTree(glob, path.Join(dir, name), depth-1) }))
}

func (s *globSearch) list(dir string) listing {
	found, known := s.folders[dir]
	if known {
		return found
	}
	var names []string
	names, found.err = s.Tree.List(dir)
	for _, name := range names {
		switch mode, err := s.Tree.Type(path.Join(dir, name)); {
		case err != nil || !check.InProject(path.Join(dir, name)) || name == "node_modules":
		case mode.IsDir():
			found.folders = append(found.folders, name)
		default:
			found.files = append(found.files, name)
		}
	}
	s.folders[dir] = found
	return found
}

// inPlan reports whether the glob may match a path under base that a task names.
func (s *globSearch) inPlan(glob, base string) bool {
	if s.named == nil {
		s.named = map[string][]string{}
		seen := map[string]bool{}
		for i := range s.Plan.Tasks {
			for _, name := range mentions(&s.Plan.Tasks[i]) {
				if seen[name] {
					continue
				}
				seen[name] = true
				for _, dir := range append(upward(name), ".") {
					s.named[dir] = append(s.named[dir], name)
				}
			}
		}
	}
	return len(s.named[path.Clean(glob)]) > 0 ||
		(strings.ContainsAny(glob, `*?[{\`) && slices.ContainsFunc(s.named[base], func(name string) bool { return s.mayMatch(glob, name) }))
}
