package held

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tenaz/tenaz/activities/internal/environ"
)

// Cargo cannot be pointed at another config file, so each changed key is overruled by its own CARGO_
// variable.

// cargoFiles returns cargo's config files outside the tree, highest precedence first.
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
		files = append(files, file{path: filepath.Join(dir, "config")}, file{path: filepath.Join(dir, "config.toml")})
	}
	return files
}

var cargoKey = regexp.MustCompile(`^(target\..+\.(runner|linker|rustflags)|` +
	`build\.(rustc|rustdoc|rustc(-workspace)?-wrapper|rustflags|target)|alias\.t|env\..+|paths|include)$`)

func cargoSettings(content []byte) settings {
	var tables map[string]toml.Primitive
	meta, err := toml.Decode(string(content), &tables)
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

// cargoDefaults are the keys that a variable can overrule, with their default values.
var cargoDefaults = settings{
	"build.rustc": "rustc", "build.rustdoc": "rustdoc", "build.rustc-wrapper": "", "build.rustc-workspace-wrapper": "", "alias.t": "test",
}

// effective returns the settings that cargo would see, had the files outside the tree not changed.
func (p Place) effective(r record) settings {
	all := settings{}
	own := []file{{path: filepath.Join(p.Root, ".cargo", "config")}, {path: filepath.Join(p.Root, ".cargo", "config.toml")}}
	for _, f := range slices.Backward(append(own, p.cargoFiles()...)) {
		values := r[f.path]
		if slices.Contains(own, f) {
			values = f.read()
		}
		maps.Copy(all, values)
	}
	return all
}

func (p Place) canOverrule(r record, keys []string) bool {
	// Only cargo can tell which cfg(...) tables apply, so a runner in one cannot be restored.
	conditional := false
	for key := range p.effective(r) {
		conditional = conditional || (strings.HasPrefix(key, "target.cfg(") && strings.HasSuffix(key, ".runner"))
	}
	return !slices.ContainsFunc(keys, func(key string) bool {
		_, simple := cargoDefaults[key]
		return !simple && (conditional || !strings.HasPrefix(key, "target.") || !strings.HasSuffix(key, ".runner"))
	})
}

func (p Place) overruleCargo(r record, keys []string) (env []string, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	if !p.canOverrule(r, keys) {
		message := "tenaz: " + strings.Join(keys, ", ") + " changed in a cargo config outside the project after the run began; put it back"
		refusal, err := p.keep("cargo-refusal", "#!/bin/sh\necho '"+strings.ReplaceAll(message, "'", "")+"' >&2\nexit 1\n")
		return []string{"RUSTC=" + refusal, "RUSTC_WRAPPER=" + refusal}, err
	}
	then := p.effective(r)
	for _, key := range keys {
		unset, simple := cargoDefaults[key]
		if !simple {
			unset = "env" // a runner that only runs its arguments
		}
		if strings.HasPrefix(key, "target.cfg(") {
			key = "target." + cmp.Or(then["build.target"], p.host()) + ".runner"
		}
		env = append(env, "CARGO_"+strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key))+"="+cmp.Or(then[key], unset))
	}
	return env, nil
}

// host returns the compiler's own target triple, or "" if there is no compiler.
func (p Place) host() string {
	cmd := exec.Command("/bin/sh", "-c", "rustc -vV")
	cmd.Dir, cmd.Env = p.Root, p.Env
	out, _ := cmd.Output()
	_, rest, _ := strings.Cut(string(out), "host: ")
	host, _, _ := strings.Cut(rest, "\n")
	return host
}
