package activities

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/sandbox"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// WhyNoSandbox returns why commands are not confined with these settings on this machine, or "" if they are.
func WhyNoSandbox(settings config.Sandbox) string {
	if !settings.Enabled {
		return "sandbox.enabled is false"
	}
	if err := proc.TrySandbox(); err != nil {
		return "this system gives no namespaces (" + err.Error() + ")"
	}
	return ""
}

var usualSandbox = sync.OnceValue(sandbox.Usual)

// confine gives the job's commands their sandbox, if there is one. Call it once the job is in its work tree.
func (j *job) confine() {
	if WhyNoSandbox(j.Settings.Sandbox) != "" {
		return
	}
	e, root := j.executor, cmp.Or(j.usersRoot(), j.checkout.Root)
	s := usualSandbox().With(sandbox.Hide, storage.Cache(), e.checkout.WorkspacesDir(), e.checkout.Store, e.settingsAt.Store)
	s.Code = sandbox.Mount{Path: root, From: j.checkout.Root, Access: sandbox.Write}

	var objects string
	if users := j.users(); users != nil {
		objects = users.ObjectsDir()
	}
	if j.Workspace == 0 {
		for _, path := range j.notBackedUp {
			s = s.With(sandbox.Discard, filepath.Join(root, path))
		}
		s = s.With(sandbox.Hide, filepath.Join(root, plan.HeldOutDir))
		views, _ := doublestar.Glob(os.DirFS(root), ".tenaz/*/.run")
		for _, marker := range views {
			s = s.With(sandbox.Hide, filepath.Join(root, filepath.Dir(marker)))
		}
	} else if objects != "" {
		s.Mounts = append(s.Mounts, sandbox.Mount{Path: j.repo.HistoryLink(), From: objects, Access: sandbox.Read})
	}
	// A linked worktree or a submodule has its git folder outside the checkout.
	if gitDir := filepath.Dir(objects); objects != "" && !strings.HasPrefix(gitDir, root+"/") {
		access := sandbox.Read
		if j.Workspace == 0 {
			access = sandbox.Write
		}
		s = s.With(access, gitDir)
		if j.Origin != nil {
			s = s.With(sandbox.Hide, filepath.Join(j.Origin.GitDir, "tenaz"))
		}
	}

	// In a workspace, drop the writable paths that lie in the checkout. The workspace's copies are writable
	// already, and mounting these paths would expose the user's own files.
	writable := slices.DeleteFunc(absolutePaths(root, j.Settings.Sandbox.Write), func(p string) bool {
		return j.Workspace > 0 && strings.HasPrefix(p+"/", root+"/")
	})
	if j.Workspace > 0 && j.Kind.Paid() && j.usersRoot() != "" {
		s = s.With(sandbox.Read, linkedFrom(root)...)
	}
	if j.Workspace > 0 {
		// Poetry's virtualenvs hold the user's own dependencies, so protect them although caches are writable.
		s = s.With(sandbox.Discard, poetrysVirtualenvs())
	}
	s = s.With(sandbox.Write, writable...)
	hidden := absolutePaths(root, j.Settings.Sandbox.Hide)
	for _, path := range j.hiddenInTree() {
		hidden = append(hidden, filepath.Join(root, path))
	}
	j.runner.Sandbox = s.With(sandbox.Hide, lo.Uniq(hidden)...)
}

// hiddenInTree returns the paths of sandbox.hide that lie in the user's checkout, relative to its root. A worker is
// told them, since it may not know that root.
func (j job) hiddenInTree() []string {
	if j.Origin != nil {
		return j.Origin.Hidden
	}
	return pathsInTree(j.usersRoot(), j.Settings.Sandbox.Hide)
}

// absolutePaths resolves paths from the settings, which may start with "~/" or be relative to root.
func absolutePaths(root string, paths []string) []string {
	home, _ := os.UserHomeDir()
	var out []string
	for _, p := range paths {
		if rest, ok := strings.CutPrefix(p+"/", "~/"); ok {
			p = filepath.Join(home, rest)
		} else if !filepath.IsAbs(p) {
			p = filepath.Join(root, p)
		}
		out = append(out, filepath.Clean(p))
	}
	return out
}

// pathsInTree returns those of the paths that lie in the checkout, made relative to its root.
func pathsInTree(root string, paths []string) (inside []string) {
	for _, p := range absolutePaths(root, paths) {
		if rest, ok := strings.CutPrefix(p, root+"/"); ok && root != "" {
			inside = append(inside, rest)
		}
	}
	return inside
}

// linkedFrom returns the targets of the checkout's top-level symlinks that lead out of it, such as a shared
// node_modules. A workspace has the same links, so only the sandbox can stop an agent from editing the targets.
func linkedFrom(root string) (targets []string) {
	entries, _ := os.ReadDir(root)
	for _, e := range entries {
		if e.Type() != os.ModeSymlink {
			continue
		}
		if target, err := filepath.EvalSymlinks(filepath.Join(root, e.Name())); err == nil && !strings.HasPrefix(target+"/", root+"/") {
			targets = append(targets, target)
		}
	}
	return targets
}

// writingTo creates dir, one of Tenaz's own folders, and returns a runner whose commands may write to it.
func (j job) writingTo(dir string) (proc.Runner, error) {
	r := j.runner
	r.Sandbox = r.Sandbox.With(sandbox.Write, dir)
	return r, os.MkdirAll(dir, 0o700)
}

// environ returns Tenaz's environment for an agent or for set-up. It has no GIT_ variable,
// since one could point git at the user's own repository.
func (j job) environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	return append(env, "PWD="+j.runner.Sandbox.Inside(j.checkout.Root))
}
