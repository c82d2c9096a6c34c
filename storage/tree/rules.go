package tree

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/workflow/step"
	"github.com/tenaz/tenaz/workflow/text"
)

// recordedRules is the JSON content of a step.Rules blob. Paths are bytes, because
// a JSON string cannot hold one that is not UTF-8.
type recordedRules struct {
	FoldCase bool         `json:"fold_case"`
	Global   []byte       `json:"global"`
	Files    []ignoreFile `json:"files"`
	// Kept are files that must stay in later snapshots, even if git stops tracking them or their folder becomes
	// ignored. Each is either ignored but tracked, or in a folder such as vendor or build (see isToolFolder).
	Kept [][]byte `json:"kept"`
	withheld
}

type ignoreFile struct {
	Dir  []byte `json:"dir"`
	Text []byte `json:"text"`
}

// Rules records the ignore rules in force now, and returns once they are safe
// on disk. The list of private files (see Withhold) is copied from the rules named by earlier, which may be "".
func (r *Repo) Rules(ctx context.Context, earlier step.Rules) (step.Rules, error) {
	withheld, err := r.withheldBy(ctx, earlier)
	if err != nil {
		return "", err
	}
	found, err := r.walkNow(ctx, withheld)
	if err != nil {
		return "", fmt.Errorf("read the ignore rules: %w", err)
	}
	live := found.live
	rules := recordedRules{FoldCase: live.foldCase, Global: []byte(live.global), withheld: withheld}
	for _, dir := range slices.Sorted(slices.Values(found.folders)) {
		if text := live.folder(dir).text; text != "" {
			rules.Files = append(rules.Files, ignoreFile{[]byte(dir), []byte(text)})
		}
	}
	for _, path := range slices.Sorted(slices.Values(found.files)) {
		if inToolFolder(path) || live.ignores(path, false) {
			rules.Kept = append(rules.Kept, []byte(path))
		}
	}
	if was, err := r.readRules(ctx, earlier); err == nil && sameJSON(was, rules) {
		return earlier, nil
	}
	return r.saveRules(ctx, rules)
}

// AlsoIgnore treats files, given from the root, as if git ignored them. Call it before any snapshot.
func (r *Repo) AlsoIgnore(paths []string) {
	r.logs = append(r.logs, paths...)
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	for _, path := range paths {
		r.alsoIgnored += "\n/" + literal.Replace(path)
	}
}

func (r *Repo) saveRules(ctx context.Context, rules recordedRules) (step.Rules, error) {
	data, err := json.Marshal(rules)
	if err != nil {
		return "", err
	}
	id, err := r.rules.Put(ctx, bytes.NewReader(data))
	return step.Rules(id), err
}

// Ignored returns those of the paths, from the root, that exist as files and
// that the current rules leave out of a snapshot.
func (r *Repo) Ignored(ctx context.Context, paths []string) ([]string, error) {
	ignored, err := r.WouldIgnore(ctx, paths)
	return slices.DeleteFunc(ignored, func(path string) bool {
		info, err := os.Lstat(r.abs(filepath.Clean(path)))
		return err != nil || info.IsDir()
	}), err
}

// WouldIgnore returns those of the paths that the current rules leave out of a snapshot, whether or not they
// exist.
func (r *Repo) WouldIgnore(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	found, err := r.walk(ctx, step.Scope{})
	if err != nil {
		return nil, fmt.Errorf("read the ignore rules: %w", err)
	}
	var ignored []string
	for _, given := range paths {
		path := filepath.Clean(given)
		info, err := os.Lstat(r.abs(path))
		if filepath.IsLocal(path) && found.live.ignores(path, err == nil && info.IsDir()) && !slices.Contains(found.files, path) {
			ignored = append(ignored, given)
		}
	}
	return ignored, nil
}

func (rules recordedRules) ignorer() *ignorer {
	texts := map[string]string{}
	for _, file := range rules.Files {
		texts[string(file.Dir)] = string(file.Text)
	}
	return newIgnorer(string(rules.Global), rules.FoldCase, func(dir string) string { return texts[dir] })
}

func (rules recordedRules) kept() pathSet {
	kept := pathSet{}
	for _, path := range rules.Kept {
		kept.add(string(path), asFile)
	}
	return kept
}

func (r *Repo) readRules(ctx context.Context, id step.Rules) (rules recordedRules, err error) {
	var data []byte
	blob, err := r.rules.Open(ctx, step.Blob(id))
	if err == nil {
		defer blob.Close()
		data, err = io.ReadAll(blob)
	}
	if err == nil {
		err = json.Unmarshal(data, &rules)
	}
	if err != nil {
		return rules, fmt.Errorf("load the recorded ignore rules: %w", err)
	}
	return rules, nil
}

// liveIgnorer follows the ignore rules that are in force now. With reuseSettings it
// skips asking git for its settings again, if they have been read before.
func (r *Repo) liveIgnorer(ctx context.Context, reuseSettings bool) (*ignorer, error) {
	user, inGit := r.user()
	config := r.lastSettings.Load()
	if config == nil || !reuseSettings {
		fresh, err := user.settings(ctx)
		if err != nil {
			return nil, err
		}
		config = &fresh
		r.lastSettings.Store(config)
	}
	global := readText(config.excludesPath(r.checkout.Root), 0)
	if inGit {
		global += "\n" + readText(filepath.Join(user.commonDir(), "info", "exclude"), 0)
	}
	return newIgnorer(global+r.alsoIgnored, config.ignoreCase, r.readIgnoreFile), nil
}

func (r *Repo) readIgnoreFile(dir string) string {
	return readText(r.abs(join(dir, ".gitignore")), unix.O_NOFOLLOW)
}

// readText returns "" for a file that cannot be read, which is how git treats an ignore file.
func readText(path string, flags int) string {
	f, err := os.OpenFile(path, flags|os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(f)
	return string(text.TrimBOM(content))
}

func sameJSON(a, b recordedRules) bool {
	x, _ := json.Marshal(a)
	y, _ := json.Marshal(b)
	return bytes.Equal(x, y)
}
