package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/plan/allow"
	"github.com/tenaz/tenaz/workflow/text"
)

const maxPackageJSON = 4 << 20

// admit returns why a hint may not run on this tree, or nil if it may. Only a hint that is limited to the
// allowlist of known test commands can be refused.
func (r *round) admit(h plan.Hint) error {
	if h.Refusal != "" {
		return errors.New(h.Refusal)
	}
	if h.Words == nil {
		return nil
	}
	if script, ok := allow.Script(h.Words); ok {
		return r.admitScript(script)
	}
	if name, ok := allow.PackageScript(h.Words); ok {
		return r.admitPackageScript(name)
	}
	return nil
}

func (r *round) admitScript(script string) error {
	end, info, err := follow(r.root, script)
	switch {
	case !strings.HasPrefix(end, filepath.Join(r.root, allow.ScriptDir)+"/"):
		return fmt.Errorf("%s leads out of tests/ through a symlink; put the script itself there", script)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; write it", script)
	case err != nil || !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file that can be read; make it one", script)
	}
	return nil
}

func (r *round) admitPackageScript(name string) error {
	content, err := storage.ReadAtMost(filepath.Join(r.root, "package.json"), maxPackageJSON)
	if err != nil {
		return fmt.Errorf("there is no package.json to read at the root; add one with a script %q", name)
	}
	// Decode into maps, because a struct would match keys in any letter case and npm does not.
	var top, scripts map[string]json.RawMessage
	if err := json.Unmarshal(text.TrimBOM(content), &top); err != nil {
		return fmt.Errorf("package.json is not a JSON object (%w); mend it", err)
	}
	var command string
	if json.Unmarshal(top["scripts"], &scripts) != nil || json.Unmarshal(scripts[name], &command) != nil || strings.TrimSpace(command) == "" {
		return fmt.Errorf("package.json has no script %q; add it", name)
	}
	return nil
}

// process returns the command line and environment for a shell hint. A hint from the allowlist runs
// without a shell.
func (r *round) process(h plan.Hint) (argv, env []string) {
	switch {
	case h.Words == nil:
		return []string{"/bin/sh", "-c", h.Command}, r.Env()
	case h.Words[0] == "git":
		// Without this, `git status` writes to the user's index.
		return h.Words, append(r.Env(), "GIT_OPTIONAL_LOCKS=0")
	}
	return h.Words, r.Env()
}
