package check

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

// maxLinks is the most symlinks that a path may pass through. Linux has the same limit.
const maxLinks = 40

var (
	// stateFolders are closed to hints, because an agent could write false evidence there.
	stateFolders = []string{".git", ".tenaz", ".zurdo"}

	errEscapes = errors.New("a hint may only look at the project's own files")
)

// target is where a hint's path leads.
type target struct {
	// path is relative to the root and has no symlink in it.
	path string
	// info is nil if nothing is there.
	info fs.FileInfo
}

// locate resolves a hint's path without opening anything. It refuses a path that leaves the project,
// even though the PRD parser has already refused the obvious cases.
func (r *round) locate(path string) (target, error) {
	if !filepath.IsLocal(path) || slices.Contains(strings.Split(path, "/"), "..") {
		return target{}, fmt.Errorf("is not a path within the repository; %w", errEscapes)
	}
	if err := confined(filepath.Clean(path)); err != nil {
		return target{}, err
	}
	end, info, cause := follow(r.root, path)
	rel, err := filepath.Rel(r.root, end)
	if err != nil {
		return target{}, err
	}
	if err := confined(rel); err != nil {
		return target{}, err
	}
	if errors.Is(cause, fs.ErrNotExist) || errors.Is(cause, syscall.ENOTDIR) {
		cause = nil
	}
	return target{path: rel, info: info}, cause
}

// InProject reports whether a hint may look at a clean path.
func InProject(name string) bool { return filepath.IsLocal(name) && confined(name) == nil }

func confined(rel string) error {
	top, _, _ := strings.Cut(rel, "/")
	switch {
	case top == "..":
		return fmt.Errorf("leads out of the repository through a symlink; %w", errEscapes)
	case slices.ContainsFunc(stateFolders, func(name string) bool { return strings.EqualFold(name, top) }):
		return fmt.Errorf("leads into %s/; %w", top, errEscapes)
	}
	return nil
}

// follow resolves path from dir as the system would. Unlike EvalSymlinks, it
// says where the path leads even when nothing is there.
func follow(dir, path string) (end string, info fs.FileInfo, err error) {
	end, links := dir, 0
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		end, rest = filepath.Join(end, rest[0]), rest[1:]
		if info, err = os.Lstat(end); err != nil {
			return filepath.Join(end, filepath.Join(rest...)), nil, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			if !info.IsDir() && len(rest) > 0 {
				return end, nil, syscall.ENOTDIR
			}
			continue
		}
		if links++; links > maxLinks {
			return end, nil, syscall.ELOOP
		}
		link, err := os.Readlink(end)
		if err != nil {
			return end, nil, err
		}
		if end = filepath.Dir(end); filepath.IsAbs(link) {
			end = "/"
		}
		rest = append(strings.Split(link, "/"), rest...)
	}
	return end, info, nil
}

// unusable returns the verdict on a path that could not be resolved or read.
func unusable(path string, err error) step.Check {
	if errors.Is(err, errEscapes) {
		return red(plan.HintPathEscapes, "%s %v", path, err)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // without the absolute path, which differs between workspaces
	}
	return red(plan.FileUnreadable, "%s cannot be read: %v", path, err)
}
