package activities

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// copiedSecrets returns a finding for each place where a task wrote one of the user's credentials into the
// code. A commit cannot be masked, so the finding keeps the task out of an export until it is reviewed.
func copiedSecrets(j job, left step.Tree) ([]step.Finding, error) {
	changes, err := j.repo.Changes(j.keep, j.Base.Tree, left)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	dotenvs, err := usersDotenvs(j)
	if err != nil {
		return nil, err
	}
	var contents [][]byte
	for _, name := range dotenvs {
		// In the checkout, a dotenv file that the task has just written holds no secret of the user's.
		if !slices.ContainsFunc(changes, func(c tree.Change) bool { return c.Path == name && c.Kind == tree.Added }) {
			content, _ := storage.ReadAtMost(filepath.Join(j.usersRoot(), name), maxDotenv)
			contents = append(contents, content)
		}
	}
	credentials := secret.Credentials(os.Environ(), contents...)

	findings, err := copiedIgnoredFiles(j, left)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if c.Kind == tree.Deleted || len(credentials) == 0 {
			continue
		}
		content, err := readUnlessLarge(j, left, c.Path)
		if err != nil {
			return nil, err
		}
		var earlier []byte
		if c.Kind != tree.Added {
			if earlier, err = readUnlessLarge(j, j.Base.Tree, c.Path); err != nil {
				return nil, err
			}
		}
		for _, credential := range credentials {
			value := []byte(credential.Value)
			if bytes.Count(content, value) <= bytes.Count(earlier, value) {
				continue
			}
			known, err := wasInCode(j, credential.Value, dotenvs)
			if err != nil {
				return nil, err
			}
			if !known {
				before, _, _ := bytes.Cut(content, value)
				findings = append(findings, step.Finding{
					Guard: step.SecretInCode, Path: c.Path, Line: 1 + bytes.Count(before, []byte("\n")),
					Secret: step.Excerpt{Tree: left, Path: c.Path, Offset: len(before), Length: len(value)},
					Message: "this holds the secret value of " + credential.Name +
						"; reject the task to have it taken out, since an export leaves out your own edits",
				})
			}
		}
	}
	return findings, nil
}

// copiedIgnoredFiles returns a finding for each file to which the task gave the bytes of one of the user's ignored
// files, as when it renames the folder around one. These are the files that diffs leave out.
func copiedIgnoredFiles(j job, left step.Tree) ([]step.Finding, error) {
	copies, err := j.repo.Copies(j.keep, j.Base.Tree, left)
	if err != nil {
		return nil, err
	}
	var findings []step.Finding
	for _, c := range copies {
		content, err := readUnlessLarge(j, left, c.Path)
		if err != nil {
			return nil, err
		}
		cure := "reject the task to have the copy taken out"
		if j.Workspace == 0 && !j.onDisk(c.Original) {
			cure = "move it back, since the original is gone"
		}
		findings = append(findings, step.Finding{
			Guard: step.SecretInCode, Path: c.Path,
			Secret: step.Excerpt{Tree: left, Path: c.Path, Length: len(content)},
			Message: "this is a copy of " + c.Original + ", which git ignores, so diffs and exports leave it out until you sign " +
				"this off; if it is private, " + cure,
		})
	}
	return findings, nil
}

// usersDotenvs returns the dotenv files that git does not track in the user's checkout, relative to its root.
func usersDotenvs(j job) ([]string, error) {
	users := j.users()
	if users == nil {
		return nil, nil
	}
	files, err := users.Private(j.keep, j.Base.Rules)
	files = slices.DeleteFunc(files, func(file string) bool { return !secret.IsDotenv(file) })
	return pathsInTree(j.usersRoot(), files), err
}

// wasInCode reports whether any file but the private ones held a value when the run began. A password for
// development often appears in both a dotenv file and the code. It looks at the start of the run, not of
// the task, so that a copy made by an earlier task does not excuse another.
func wasInCode(j job, value string, private []string) (bool, error) {
	start := cmp.Or(j.Start, j.Base.Tree)
	files, err := j.repo.Files(j.keep, start)
	if err != nil {
		return false, err
	}
	for _, f := range files {
		content, err := readUnlessLarge(j, start, f.Path)
		if err != nil {
			return false, err
		}
		if bytes.Contains(content, []byte(value)) && !slices.Contains(private, f.Path) {
			return true, nil
		}
	}
	return false, nil
}

// readUnlessLarge returns a file of a tree, or nothing if it is too large to read.
func readUnlessLarge(j job, t step.Tree, path string) ([]byte, error) {
	content, err := j.repo.ReadFile(j.keep, t, path)
	if errors.Is(err, tree.ErrTooLarge) {
		return nil, nil
	}
	return content, err
}
