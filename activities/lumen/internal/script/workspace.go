package script

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"
)

// inWorkspace returns the source file that a specifier names in a package of the importer's workspace.
func (r *resolver) inWorkspace(from, specifier string) string {
	parts, n := strings.Split(specifier, "/"), 1
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		n = 2
	}
	dirs := r.packages(path.Dir(from))[path.Join(parts[:n]...)]
	if len(dirs) != 1 {
		return ""
	}
	subpath := strings.Join(append([]string{"."}, parts[n:]...), "/")
	var manifest struct{ Exports *json.RawMessage }
	if r.readJSON(path.Join(dirs[0], "package.json"), &manifest); manifest.Exports == nil {
		return r.firstOf(from, subpath, path.Join(dirs[0], subpath))
	}
	exports := mapping{pathsDir: dirs[0], paths: map[string][]string{".": targets(*manifest.Exports)}}
	var bySubpath map[string]json.RawMessage
	_ = json.Unmarshal(*manifest.Exports, &bySubpath)
	for key, entry := range bySubpath {
		if strings.HasPrefix(key, ".") {
			exports.paths[key] = targets(entry)
		}
	}
	// It is not known which export condition applies, so all that lead to source code must give the same file.
	var found []string
	for _, target := range exports.candidates(subpath) {
		if name := r.firstOf(from, target, target); name != "" && !declarations(name) && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// targets returns the paths in an entry of a package's exports, under any condition.
func targets(entry json.RawMessage) (paths []string) {
	var one string
	if json.Unmarshal(entry, &one) == nil && one != "" {
		return []string{one}
	}
	var conditions map[string]json.RawMessage
	_ = json.Unmarshal(entry, &conditions)
	for key, inner := range conditions {
		if !strings.HasPrefix(key, ".") {
			paths = append(paths, targets(inner)...)
		}
	}
	return paths
}

// packages returns, by name, the folders of the packages in the nearest workspace above a folder.
func (r *resolver) packages(dir string) map[string][]string {
	return r.workspaces.Get(dir, func() (found map[string][]string) {
		if patterns := r.workspacePatterns(dir); patterns != nil {
			var members, excluded []string
			for _, pattern := range patterns {
				if rest, negated := strings.CutPrefix(pattern, "!"); negated {
					excluded = append(excluded, path.Join(dir, rest))
				} else {
					members = append(members, r.folders(dir, strings.Split(path.Clean(pattern), "/"))...)
				}
			}
			slices.Sort(members)
			found = map[string][]string{}
			for _, member := range slices.Compact(members) {
				var manifest struct{ Name string }
				if !matches(excluded, member) && r.readJSON(path.Join(member, "package.json"), &manifest) && manifest.Name != "" {
					found[manifest.Name] = append(found[manifest.Name], member)
				}
			}
		} else if dir != "." {
			found = r.packages(path.Dir(dir))
		}
		return found
	})
}

// workspacePatterns returns the package globs of a pnpm, npm or Yarn workspace whose root is dir, or nil.
func (r *resolver) workspacePatterns(dir string) []string {
	var list struct{ Packages []string }
	if text, err := r.tree.Read(path.Join(dir, "pnpm-workspace.yaml")); err == nil && yaml.Unmarshal(text, &list) == nil {
		return list.Packages
	}
	var manifest struct{ Workspaces json.RawMessage }
	if r.readJSON(path.Join(dir, "package.json"), &manifest) && json.Unmarshal(manifest.Workspaces, &list.Packages) != nil {
		_ = json.Unmarshal(manifest.Workspaces, &list)
	}
	return list.Packages
}

// folders returns the folders under dir that match a glob, which is given split at its slashes.
func (r *resolver) folders(dir string, pattern []string) (found []string) {
	if len(pattern) == 0 {
		return []string{dir}
	}
	rest := pattern[1:]
	if pattern[0] == "**" {
		found, rest = r.folders(dir, rest), pattern
	}
	for _, name := range r.tree.List(dir) {
		if name != "node_modules" && doublestar.MatchUnvalidated(pattern[0], name) && r.tree.IsDir(path.Join(dir, name)) {
			found = append(found, r.folders(path.Join(dir, name), rest)...)
		}
	}
	return found
}
