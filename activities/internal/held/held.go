// Package held stops edits outside the tree from changing what the checks run. It records the settings
// of go, npm and cargo when a run begins, and later makes those tools see the recorded values.
// Proxies, registries and credentials are never recorded, so changes to them apply.
package held

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Place is where checks run.
type Place struct {
	// Root is the tree, and Store a private folder for records.
	Root, Store string
	// Env is the checks' environment, without the variables that Overrule returns.
	Env []string
}

// settings are the recorded keys of one file, with their values.
type settings map[string]string

// record maps the path of each settings file to its settings.
type record map[string]settings

// file is a file of settings, which need not exist.
type file struct {
	path string
	// lines is nil for cargo's files.
	lines *lineFormat
	// variable is the environment variable that makes the tool read another file instead.
	variable string
}

func (p Place) files() []file { return append(p.lineFiles(), p.cargoFiles()...) }

func (f file) read() settings {
	content, err := os.ReadFile(f.path)
	switch {
	case err != nil:
		return nil
	case f.lines == nil:
		return cargoSettings(content)
	}
	held, _ := f.lines.split(string(content))
	return held
}

func (p Place) recordPath(id step.RunnerSettings) string {
	return filepath.Join(p.Store, "held", filepath.Base(string(id))+".json")
}

// Record saves the present settings, and returns the id of the record.
func (p Place) Record() (step.RunnerSettings, error) {
	r := record{}
	for _, f := range p.files() {
		r[f.path] = f.read()
	}
	content, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(content)
	id := step.RunnerSettings(hex.EncodeToString(sum[:12]))
	if old, _ := os.ReadFile(p.recordPath(id)); string(old) == string(content) {
		return id, nil
	}
	return id, storage.WriteFile(p.recordPath(id), content)
}

// Overrule returns the variables that make runners see the recorded settings, and a warning for each
// file whose settings have changed. Both are empty if nothing has changed. The error is fs.ErrNotExist
// if the record is missing.
func (p Place) Overrule(id step.RunnerSettings) (env, sentences []string, err error) {
	content, err := os.ReadFile(p.recordPath(id))
	var r record
	if err == nil {
		err = json.Unmarshal(content, &r)
	}
	if err != nil {
		return nil, nil, err
	}
	var cargoKeys []string
	for _, f := range p.files() {
		then, known := r[f.path]
		keys := differing(then, f.read())
		if !known || len(keys) == 0 {
			continue
		}
		effect := "checks ignore the change"
		if f.lines == nil {
			cargoKeys = append(cargoKeys, keys...)
			if !p.canOverrule(r, keys) {
				effect = "cargo cannot be told to ignore that, so its checks fail until it is put back"
			}
		} else {
			copied, err := p.copyWith(f, then)
			if err != nil {
				return nil, nil, err
			}
			env = append(env, f.variable+"="+copied)
		}
		sentences = append(sentences, fmt.Sprintf("%s in %s changed after the run began: %s. "+
			"To make it count, commit or discard any unfinished work and run with --reset", strings.Join(keys, ", "), f.path, effect))
	}
	cargo, err := p.overruleCargo(r, cargoKeys)
	return append(env, cargo...), sentences, err
}

func differing(a, b settings) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return a[key] == b[key] })
}

// keep writes a private, executable file in the store, and returns its path.
func (p Place) keep(name, content string) (string, error) {
	path := filepath.Join(p.Store, "held", name)
	if old, err := os.ReadFile(path); err != nil || string(old) != content {
		if err := storage.WriteFile(path, []byte(content)); err != nil {
			return "", err
		}
	}
	return path, os.Chmod(path, 0o700)
}
