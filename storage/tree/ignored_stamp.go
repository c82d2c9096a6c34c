package tree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/tenaz/tenaz/workflow/lesson"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// StampIgnored sums up the files that a check can read and that no snapshot under the rules holds. It reads only
// their metadata. It leaves out tools' caches, and Tenaz's own settings and lessons.
func (r *Repo) StampIgnored(ctx context.Context, rules step.Rules) (step.IgnoredStamp, error) {
	w, err := r.walk(ctx, step.Scope{Rules: rules})
	if err != nil {
		return "", fmt.Errorf("list the ignored files: %w", err)
	}
	noInput := map[string]bool{".tenaz/config.toml": true, ".tenaz/.gitignore": true}
	files := slices.DeleteFunc(r.scan(ctx, slices.Concat(w.outside, r.ownFiles(), []string{plan.HeldOutDir})), func(f stamped) bool {
		return f.stamp.isDir() || IsCache(f.path) || noInput[f.path] || (dirOf(f.path) == lesson.Dir && path.Ext(f.path) == ".md")
	})
	if len(files) == 0 {
		return "", ctx.Err()
	}
	slices.SortFunc(files, func(a, b stamped) int { return cmp.Compare(a.path, b.path) })
	sum := sha256.New()
	for _, f := range files {
		// The device is left out, since its number may change when the machine restarts.
		fmt.Fprintf(sum, "%s\x00%d %d %d %d\n", f.path, f.stamp.Ctime, f.stamp.Mtime, f.stamp.Size, f.stamp.Inode)
		if f.stamp.Mode&unix.S_IFMT != unix.S_IFLNK {
			continue
		}
		if target, err := os.Stat(r.abs(f.path)); err == nil && target.Mode().IsRegular() {
			fmt.Fprintln(sum, target.ModTime().UnixNano(), target.Size())
		}
	}
	return step.IgnoredStamp(fmt.Sprintf("%.16x", sum.Sum(nil))), ctx.Err()
}
