package script

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenaz/tenaz/workflow/text"
)

var (
	typed   = []string{".ts", ".tsx", ".mts", ".cts"}
	untyped = []string{".js", ".jsx", ".mjs", ".cjs"}
	// sources maps a JavaScript extension to the TypeScript extensions that compile to it.
	sources = map[string][]string{".js": {".ts", ".tsx"}, ".jsx": {".tsx"}, ".mjs": {".mts"}, ".cjs": {".cts"}}
)

// locate returns the source file that a specifier names, if there is one.
func (r *resolver) locate(from, specifier string) string {
	if top, _, _ := strings.Cut(specifier, "/"); top == "." || top == ".." {
		return r.firstOf(from, specifier, path.Join(path.Dir(from), specifier))
	}
	if name := r.firstOf(from, specifier, r.mappingOf(from).candidates(specifier)...); name != "" {
		return name
	}
	return r.inWorkspace(from, specifier)
}

// firstOf returns the source file for the first of the candidate paths that leads to a file, or "".
func (r *resolver) firstOf(from, specifier string, candidates ...string) string {
	typedFirst := slices.Contains(typed, path.Ext(from))
	for _, name := range candidates {
		if base := path.Base(specifier); base != "." && base != ".." && !strings.HasSuffix(specifier, "/") {
			if file := r.tree.FirstFile(spellings(name, typedFirst)...); file != "" {
				return sourceOnly(file)
			}
		}
		files := spellings(path.Join(name, "index"), typedFirst)
		var manifest struct{ Main string }
		if r.readJSON(path.Join(name, "package.json"), &manifest) && manifest.Main != "" {
			main := path.Join(name, manifest.Main)
			files = slices.Concat(spellings(main, typedFirst), spellings(path.Join(main, "index"), typedFirst), files)
		}
		if file := r.tree.FirstFile(files...); file != "" {
			return sourceOnly(file)
		}
	}
	return ""
}

// declarations reports whether a file is a .d.ts or the like.
func declarations(name string) bool {
	return slices.Contains(typed, path.Ext(name)) && strings.HasSuffix(name, ".d"+path.Ext(name))
}

func sourceOnly(name string) string {
	if slices.Contains(typed, path.Ext(name)) || slices.Contains(untyped, path.Ext(name)) {
		return name
	}
	return ""
}

// spellings returns the files that a path may mean, the likeliest first.
func spellings(name string, typedFirst bool) []string {
	ext := path.Ext(name)
	ours, theirs := []string{name, name + ".js", name + ".jsx"}, []string{name + ".ts", name + ".tsx"}
	for _, source := range sources[ext] {
		theirs = append(theirs, strings.TrimSuffix(name, ext)+source)
	}
	if typedFirst {
		ours, theirs = theirs, ours
	}
	return slices.Concat(ours, theirs, []string{name + ".mjs", strings.TrimSuffix(name, ".js") + ".d.ts"})
}

// mapping is the part of a tsconfig.json that resolves non-relative import specifiers.
type mapping struct {
	// baseURL and pathsDir are relative to the tree's root. pathsDir is the folder of the config that set paths.
	baseURL, pathsDir string
	paths             map[string][]string
	// dir is the config's folder. It and the file patterns are relative to the tree's root.
	dir                     string
	files, include, exclude []string
	references              []mapping
}

func (m mapping) candidates(specifier string) []string {
	best, longest, star := "", -1, ""
	for pattern := range m.paths {
		before, after, wild := strings.Cut(pattern, "*")
		if pattern == specifier {
			best, star = pattern, ""
			break
		}
		rest, starts := strings.CutPrefix(specifier, before)
		rest, ends := strings.CutSuffix(rest, after)
		if wild && starts && ends && (len(before) > longest || len(before) == longest && pattern > best) {
			best, longest, star = pattern, len(before), rest
		}
	}
	var names []string
	for _, to := range m.paths[best] {
		names = append(names, path.Join(cmp.Or(m.baseURL, m.pathsDir), strings.Replace(to, "*", star, 1)))
	}
	if m.baseURL != "" && !path.IsAbs(specifier) {
		names = append(names, path.Join(m.baseURL, specifier))
	}
	return names
}

// covers reports whether the config's files, include and exclude settings select a file.
func (m mapping) covers(file string) bool {
	byDefault := m.files == nil && m.include == nil && matches([]string{m.dir}, file)
	return (byDefault || matches(m.files, file) || matches(m.include, file)) && !matches(m.exclude, file)
}

// matches reports whether a path is, or is under, what one of the patterns names.
func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), name)
	})
}

func (m mapping) empty() bool { return m.paths == nil && m.baseURL == "" }

// mappingOf returns the mapping for a file: that of the nearest config above it,
// or of a config in its references that covers the file.
func (r *resolver) mappingOf(file string) mapping {
	m := r.nearest(path.Dir(file))
	if m.empty() || !m.covers(file) {
		for _, referred := range m.references {
			if !referred.empty() && referred.covers(file) {
				return referred
			}
		}
	}
	return m
}

func (r *resolver) nearest(dir string) mapping {
	return r.configs.Get(dir, func() (m mapping) {
		if file := r.tree.FirstFile(path.Join(dir, "tsconfig.json"), path.Join(dir, "jsconfig.json")); file != "" {
			m = r.config(file, map[string]bool{})
			var c struct{ References []struct{ Path string } }
			r.readJSON(file, &c)
			for _, reference := range c.References {
				name := path.Join(dir, reference.Path)
				if r.tree.IsDir(name) {
					name = path.Join(name, "tsconfig.json")
				}
				m.references = append(m.references, r.config(name, map[string]bool{}))
			}
		} else if dir != "." {
			m = r.nearest(path.Dir(dir))
		}
		return m
	})
}

// under joins dir to each of the names. If names is nil, it returns inherited.
func under(dir string, names, inherited []string) []string {
	if names == nil {
		return inherited
	}
	for i, name := range names {
		names[i] = path.Join(dir, name)
	}
	return names
}

func (r *resolver) config(name string, seen map[string]bool) (m mapping) {
	var c struct {
		Extends                 json.RawMessage
		Files, Include, Exclude []string
		CompilerOptions         struct {
			BaseURL *string
			Paths   map[string][]string
		}
	}
	if seen[name] || !r.readJSON(name, &c) {
		return m
	}
	seen[name] = true
	dir, parents := path.Dir(name), make([]string, 1)
	if json.Unmarshal(c.Extends, &parents[0]) != nil {
		_ = json.Unmarshal(c.Extends, &parents)
	}
	for _, parent := range parents {
		if !strings.HasPrefix(parent, ".") {
			continue
		}
		if parent = path.Join(dir, parent); !r.tree.IsFile(parent) {
			parent += ".json"
		}
		inherited := r.config(parent, seen)
		if m.baseURL = cmp.Or(inherited.baseURL, m.baseURL); inherited.paths != nil {
			m.paths, m.pathsDir = inherited.paths, inherited.pathsDir
		}
		m.files = under(".", inherited.files, m.files)
		m.include = under(".", inherited.include, m.include)
		m.exclude = under(".", inherited.exclude, m.exclude)
	}
	m.dir, m.files, m.include, m.exclude = dir, under(dir, c.Files, m.files), under(dir, c.Include, m.include), under(dir, c.Exclude, m.exclude)
	if base := c.CompilerOptions.BaseURL; base != nil {
		m.baseURL = path.Join(dir, *base)
	}
	if c.CompilerOptions.Paths != nil {
		m.paths, m.pathsDir = c.CompilerOptions.Paths, dir
	}
	return m
}

// These patterns strip what tsconfig.json allows and JSON does not. Group
// 1 matches a string, so that strings are kept.
var (
	comments       = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|//.*|/\*(?s:.*?)\*/`)
	trailingCommas = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|,(\s*[}\]])`)
)

func (r *resolver) readJSON(name string, into any) bool {
	content, err := r.tree.Read(name)
	content = comments.ReplaceAll(text.TrimBOM(content), []byte("$1"))
	content = trailingCommas.ReplaceAll(content, []byte("$1$2"))
	return err == nil && json.Unmarshal(content, into) == nil
}
