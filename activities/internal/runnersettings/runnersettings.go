// Package runnersettings notices edits outside the tree that change what go, npm and cargo run, such as
// `go env -w GOFLAGS=-exec=true`. It records those settings when a run begins, and compares them later.
// Proxies, registries and credentials are never recorded.
package runnersettings

import (
	"crypto/sha256"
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

// Folder is the name of the folder of records in a store.
const Folder = "held"

// Place is where checks run.
type Place struct {
	// Root is the top of the tree. Store is a private folder for records.
	Root, Store string
	// Env is the checks' environment.
	Env []string
}

// settings are the recorded keys of one file, with their values.
type settings map[string]string

// record maps the path of each settings file to its settings.
type record map[string]settings

// file is a file of settings, which need not exist.
type file struct {
	path  string
	parse func(content []byte) settings
}

// maxFileBytes is more than any real settings file holds.
const maxFileBytes = 16 << 20

// read returns the settings as they are now.
func (p Place) read() record {
	r := record{}
	for _, f := range append(p.lineFiles(), p.cargoFiles()...) {
		r[f.path] = nil
		if content, err := storage.ReadAtMost(f.path, maxFileBytes); err == nil {
			r[f.path] = f.parse(content)
		}
	}
	return r
}

func (r record) encode() []byte {
	content, _ := json.Marshal(r) // maps of strings always encode
	return content
}

func idOf(content []byte) step.RunnerSettings {
	return step.RunnerSettings(fmt.Sprintf("%.12x", sha256.Sum256(content)))
}

func (p Place) recordPath(id step.RunnerSettings) string {
	return filepath.Join(p.Store, Folder, filepath.Base(string(id))+".json")
}

// Record saves the present settings, and returns the id of the record.
func (p Place) Record() (step.RunnerSettings, error) {
	content := p.read().encode()
	id := idOf(content)
	if p.CheckRecord(id) == nil {
		return id, nil
	}
	return id, storage.WriteFile(p.recordPath(id), content)
}

// CheckRecord returns fs.ErrNotExist if a record is missing, and storage.ErrDamaged if it is damaged.
func (p Place) CheckRecord(id step.RunnerSettings) error {
	_, err := p.load(id)
	return err
}

func (p Place) load(id step.RunnerSettings) (record, error) {
	content, err := os.ReadFile(p.recordPath(id))
	if err != nil {
		return nil, fmt.Errorf("read the record of your runner settings: %w", err)
	}
	var r record
	if idOf(content) != id || json.Unmarshal(content, &r) != nil {
		return nil, fmt.Errorf("the record of your runner settings, %s: %w", p.recordPath(id), storage.ErrDamaged)
	}
	return r, nil
}

// Change is a file whose settings differ from the recorded ones.
type Change struct {
	Path string
	Keys []string
}

// String names the keys and the file. It leaves out the values, which may be secret.
func (c Change) String() string { return strings.Join(c.Keys, ", ") + " in " + c.Path }

// Changes compares the present settings with a record. Its errors are those of CheckRecord. The id is a
// hash of the settings, so the record is read only if they have changed.
func (p Place) Changes(id step.RunnerSettings) ([]Change, error) {
	now := p.read()
	if idOf(now.encode()) == id {
		return nil, nil
	}
	then, err := p.load(id)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(now)) {
		// A file that the record does not list came into view because the checkout or HOME has moved.
		recorded, listed := then[path]
		if keys := differing(recorded, now[path]); listed && len(keys) > 0 {
			changes = append(changes, Change{path, keys})
		}
	}
	return changes, nil
}

func differing(a, b settings) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return a[key] == b[key] })
}
