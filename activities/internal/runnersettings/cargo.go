package runnersettings

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/tenaz/tenaz/activities/internal/environ"
	"github.com/tenaz/tenaz/workflow/text"
)

// cargoFiles returns cargo's config files outside the tree.
func (p Place) cargoFiles() (files []file) {
	var dirs []string
	for dir := p.Root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		dirs = append(dirs, filepath.Join(dir, ".cargo"))
	}
	home := cmp.Or(environ.Get(p.Env, "CARGO_HOME"), filepath.Join(environ.Get(p.Env, "HOME"), ".cargo"))
	if !slices.Contains(dirs, home) {
		dirs = append(dirs, home)
	}
	for _, dir := range dirs {
		for _, name := range []string{"config", "config.toml"} {
			files = append(files, file{filepath.Join(dir, name), cargoSettings})
		}
	}
	return files
}

var cargoKey = regexp.MustCompile(`^(target\..+\.(runner|linker|rustflags)|` +
	`build\.(rustc|rustdoc|rustc(-workspace)?-wrapper|rustflags|target)|alias\.t|env\..+|paths|include)$`)

func cargoSettings(content []byte) settings {
	var tables map[string]toml.Primitive
	meta, err := text.DecodeTOML(string(content), &tables)
	if err != nil {
		return nil // cargo will refuse the file too
	}
	found := settings{}
	var walk func(prefix string, table map[string]toml.Primitive)
	walk = func(prefix string, table map[string]toml.Primitive) {
		for name, raw := range table {
			var inner map[string]toml.Primitive
			var value any
			switch key := prefix + name; {
			case cargoKey.MatchString(key) && meta.PrimitiveDecode(raw, &value) == nil:
				found[key] = fmt.Sprint(value)
				if _, isList := value.([]any); isList {
					found[key] = found[key][1 : len(found[key])-1]
				}
				if prefix == "env." { // store only a hash, since the value may be a secret
					found[key] = fmt.Sprintf("%x", sha256.Sum256([]byte(found[key])))
				}
			case meta.PrimitiveDecode(raw, &inner) == nil:
				walk(key+".", inner)
			}
		}
	}
	walk("", tables)
	return found
}
