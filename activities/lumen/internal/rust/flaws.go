package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/lumen/internal/code"
)

// Flaw implements code.FlawChecker.
func (r *resolver) Flaw(s code.Symbol) string {
	if _, err := r.facts(s.Path); err != nil || s.Flaw != "" {
		return s.Flaw
	}
	u := r.units(s.Path)[0]
	if u.stray {
		if c := u.cargo; c != nil && c.Package.Name != "" && !r.mayDeclare(c, s.Path) {
			return "is never compiled, as no crate declares the file with mod; add \"mod " + u.Symbols[0].Name + ";\" to the module above it"
		}
		return ""
	}
	for _, d := range u.Mods {
		if d.Body != 0 || d.Path == conditionalPath || path.IsAbs(d.Path) || d.Symbol == 0 || u.Symbols[d.Symbol].Pos != s.Pos {
			continue
		}
		if file, _ := r.moduleFile(u, d); !r.tree.IsFile(file) {
			return "is only declared: it needs one file, such as " + d.Name + ".rs or " + d.Name + "/mod.rs"
		}
	}
	return ""
}

// mayDeclare reports whether a macro or unparsed text in any of a package's crates mentions the
// file or a folder above it, and so may declare the file as a module.
func (r *resolver) mayDeclare(c *cargo, file string) bool {
	names := anyWord.FindAllString(strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(file, c.dir+"/"), ".rs"), "/mod"), -1)
	seen := map[string]bool{}
	var mentions func(u *unit) bool
	mentions = func(u *unit) bool {
		if u == nil || seen[u.path] {
			return false
		}
		seen[u.path] = true
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(u.Mentions, name) }) ||
			slices.ContainsFunc(u.Mods, func(d *def) bool { return mentions(r.enter(u, d).unit) })
	}
	return slices.ContainsFunc(r.rootFiles(c), func(root string) bool { return mentions(r.root(root, c)) })
}
