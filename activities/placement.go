package activities

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// maxCopied is the most that the ignored files may add up to, if they are to be copied.
const maxCopied = 20 << 30

// roomToCopy reports whether copies of that size leave at least half of the free disk, or are too small to matter.
func roomToCopy(size, free uint64) bool { return size <= max(free/2, 1<<20) }

// WhyInPlace returns why tasks must work in the checkout itself, or "" if they can use workspaces. Without
// a sandbox, a workspace is at a different path from the checkout, so anything that names the checkout's
// path would run the user's code instead of the task's.
func WhyInPlace(ctx context.Context, c storage.Checkout, repo *tree.Repo, p plan.Plan, settings config.Config, jobs int) (string, error) {
	if strings.HasPrefix(c.WorkspacesDir(), c.Root+"/") {
		return "the cache folder, which holds the workspaces, is inside the checkout", nil
	}
	files, err := repo.IgnoredFiles(ctx)
	if err != nil {
		return "", err
	}
	var size uint64
	for _, f := range files {
		size += uint64(f.Size)
	}
	if free, err := storage.FreeBytes(c.WorkspacesDir()); size > maxCopied || (err == nil && !roomToCopy(size, free/uint64(jobs))) {
		return fmt.Sprintf("your ignored files, %d MB, are too large to copy", size>>20), nil
	}
	if WhyNoSandbox(settings.Sandbox) == "" {
		return "", nil
	}
	if what := cmp.Or(commandTiedToPath(c.Root, p, settings), tiedToPath(c.Root, files)); what != "" {
		return what + " depends on the checkout's path, and there is no sandbox to give a workspace that path", nil
	}
	return "", nil
}

// commandTiedToPath returns a word of the run's commands that leads to the checkout, or out of it by "..".
func commandTiedToPath(root string, p plan.Plan, settings config.Config) string {
	program := settings.Program(settings.Roles.Executor.Provider)
	commands := []string{settings.Verification.CompletionCommand}
	for _, t := range p.Tasks {
		for _, c := range t.Criteria {
			for _, h := range c.Hints {
				commands = append(commands, h.Command)
			}
		}
	}
	for _, service := range settings.Services {
		commands = append(commands, service.Command)
	}
	for _, command := range commands {
		for _, word := range pathWord.FindAllString(command, -1) {
			if strings.HasPrefix(word+"/", root+"/") || leadsToSibling(root, word) {
				return word
			}
		}
	}
	for _, word := range append([]string{program.CLI}, program.ExtraArgs...) {
		if leadsToSibling(root, word) {
			return word
		}
	}
	return ""
}

// leadsToSibling reports whether a word is the relative path of something outside the checkout.
func leadsToSibling(root, word string) bool {
	rest, up := strings.CutPrefix(word, "../")
	if !up || rest == "" {
		return false
	}
	_, err := os.Lstat(filepath.Join(root, word))
	return err == nil
}

// outsidePath matches a path in a manifest that leaves the project's folder.
var outsidePath = regexp.MustCompile(`(=>\s*|path\s*=\s*"|"(file|link):|use\s+|^\s*)\.\./`)

// tiedToPath names something that works only at the checkout's own path, or returns "".
func tiedToPath(root string, ignored []tree.IgnoredFile) string {
	for _, name := range []string{"PATH", "PYTHONPATH", "NODE_PATH"} {
		if strings.Contains(":"+strings.ReplaceAll(os.Getenv(name), ":", "/:")+"/", ":"+root+"/") {
			return "your " + name
		}
	}
	for _, f := range ignored {
		name := path.Base(f.Path)
		if name == "pyvenv.cfg" || name == "CMakeCache.txt" || strings.HasSuffix(path.Dir(f.Path), ".egg-info") {
			return f.Path
		}
		if secret.IsDotenv(f.Path) {
			if content, _ := storage.ReadAtMost(filepath.Join(root, f.Path), 1<<20); strings.Contains(string(content), root) {
				return f.Path
			}
		}
		if f.IsLink {
			target, _ := os.Readlink(filepath.Join(root, f.Path))
			if strings.HasPrefix(target, root+"/") || (!filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(f.Path, "..", target))) {
				return f.Path
			}
		}
	}
	for _, name := range names(root) {
		if target, _ := os.Readlink(filepath.Join(root, name)); leadsToSibling(root, target) {
			return name
		}
	}
	for _, name := range []string{"go.mod", "go.work", "Cargo.toml", "package.json", "pyproject.toml"} {
		content, _ := storage.ReadAtMost(filepath.Join(root, name), 1<<20)
		if slices.ContainsFunc(strings.Split(string(content), "\n"), outsidePath.MatchString) {
			return name
		}
	}
	return editableInstall(root)
}

// editableInstall returns a file outside the checkout through which Python imports the checkout's code, or "".
func editableInstall(root string) string {
	prefixes, _ := filepath.Glob(filepath.Join(poetrysVirtualenvs(), "*"))
	home, _ := os.UserHomeDir()
	prefixes = append(prefixes, filepath.Join(home, ".local"), os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))
	if python, err := exec.LookPath("python3"); err == nil {
		prefixes = append(prefixes, filepath.Join(python, "..", ".."))
	}
	for _, prefix := range slices.DeleteFunc(prefixes, func(p string) bool { return p == "" }) {
		for _, name := range matches(prefix, []string{"lib/python*/*-packages/{*.pth,__editable__*.py}"}) {
			content, _ := storage.ReadAtMost(filepath.Join(prefix, name), 1<<20)
			if text := strings.ReplaceAll(string(content)+"\n", "\n", "/"); strings.Contains(text, root+"/") {
				return filepath.Join(prefix, name)
			}
		}
	}
	return ""
}
