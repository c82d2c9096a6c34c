package activities

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/provider"
	"github.com/tenaz/tenaz/activities/internal/provider/acpclient"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
)

// FindProvider returns the path of a provider's program, as a step in root would find it.
func FindProvider(root string, settings config.Config, p config.Provider) (string, error) {
	name := settings.Program(p).CLI
	program := name
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		program = filepath.Join(root, name)
	}
	path, err := exec.LookPath(program)
	var cure string
	switch _, statErr := os.Stat(program); {
	case errors.Is(err, fs.ErrPermission) && statErr == nil:
		cure = "it is not executable, so `chmod +x` it"
	case err != nil:
		cure = fmt.Sprintf("install it, or set providers.%s.cli in .tenaz/config.toml", p)
	default:
		if cure = scriptCure(root, path); cure == "" {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot run %q, the program of the %s provider; %s", name, p, cure)
}

// scriptCure says how to mend a script that the kernel would refuse to run, or returns "" for a sound
// program. The kernel's own error is misleading: it names the script when the interpreter is missing.
func scriptCure(root, path string) string {
	start, err := storage.ReadAtMost(path, 512)
	line, _, _ := strings.Cut(string(start), "\n")
	line, marked := strings.CutPrefix(line, "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	switch {
	case err != nil, !marked && bytes.Contains(start, []byte{0}):
		return ""
	case !marked, len(words) == 0:
		return "it is a script that names no interpreter, so start it with a line such as #!/bin/sh"
	}
	interpreter, named := words[0], words[0]
	if filepath.Base(interpreter) == "env" && len(words) > 1 {
		named = words[1]
	}
	if strings.HasSuffix(named, "\r") {
		return "it has Windows line endings, so save it with LF"
	}
	if !filepath.IsAbs(interpreter) {
		interpreter = filepath.Join(root, interpreter)
	}
	if _, err := os.Stat(interpreter); errors.Is(err, fs.ErrNotExist) {
		return fmt.Sprintf("its #! line names %q, which is not there, so install that or mend the line", words[0])
	}
	return ""
}

// RunACPClientIfAsked runs this process as the ACP client of one call and exits, if Tenaz started it for that.
func RunACPClientIfAsked() { acpclient.RunIfAsked() }

// ReportsCost reports whether calls to the model come with a cost that a cap can count.
func ReportsCost(settings config.Config, model config.Role) bool {
	return provider.ReportsCost(model, settings.Pricing)
}

// KeyWarning says that an API key in the environment is billed in place of the provider's login. It
// returns "" if there is no such key.
func KeyWarning(p config.Provider) string { return provider.KeyWarning(p) }
