package tree

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// converter turns committed files into the bytes that a work tree has for them. Because of
// line endings and filters, several forms of a file may commit as the same blob. The
// converter picks the form that the reference snapshot has, if that is one of them.
type converter struct {
	repo      *Repo
	ctx       context.Context
	writer    *writer
	reference listing
	// result holds the converted files, by path from the root. A zero entry is a file to remove.
	result listing
}

// convert passes a new converter to fill, and returns base with the files that fill converted.
func (r *Repo) convert(ctx context.Context, base, reference step.Tree, fill func(c *converter, base listing) error) (step.Tree, error) {
	baseFiles, baseErr := r.list(ctx, base)
	referenceFiles, referenceErr := r.list(ctx, reference)
	if err := cmp.Or(baseErr, referenceErr); err != nil {
		return "", err
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	return r.writeTree(ctx, base, func(w *writer) (listing, error) {
		c := &converter{repo: r, ctx: ctx, writer: w, reference: referenceFiles, result: listing{}}
		err := fill(c, baseFiles)
		maps.DeleteFunc(c.result, func(path string, e entry) bool { return e == baseFiles[path] })
		return c.result, err
	})
}

// addFiles adds some of a commit's files to c.result. Their names are relative to the top of the repository u.
func (c *converter) addFiles(u userRepo, commit step.Commit, files listing) error {
	if len(files) == 0 {
		return nil
	}
	config, err := u.settings(c.ctx)
	if err != nil {
		return err
	}
	var outside map[string]bool
	if config.sparse {
		if outside, err = u.sparselyOmitted(c.ctx); err != nil {
			return err
		}
	}
	var differing []string
	for name, e := range files {
		path := join(u.path, name)
		like := c.reference[path]
		if !like.exists() && within(name, outside) {
			c.result[path] = entry{}
			continue
		}
		c.result[path] = entry{config.modeOnDisk(e.Mode, like.Mode), like.ID}
		if e.ID != like.ID {
			differing = append(differing, name)
		}
	}
	if len(differing) == 0 {
		return nil
	}
	ids, err := c.checkOut(u, commit, differing)
	if err != nil {
		return err
	}
	maps.DeleteFunc(ids, func(name, id string) bool { return id == c.reference[join(u.path, name)].ID })
	if err := c.dropEquivalent(u, files, ids); err != nil {
		return err
	}
	for name, id := range ids {
		path := join(u.path, name)
		c.result[path] = entry{c.result[path].Mode, id}
	}
	return nil
}

// modeOnDisk returns the mode that a committed file has in the work tree. The two differ on a file
// system that keeps no symlinks or executable bits.
func (s settings) modeOnDisk(committed, seen mode) mode {
	if committed == symlink && !s.symlinks && seen != symlink {
		committed = regular
	}
	if !s.fileMode && committed.isFile() && seen.isFile() {
		return seen
	}
	return committed
}

// sparselyOmitted returns the files and folders that a sparse checkout leaves out.
func (u userRepo) sparselyOmitted(ctx context.Context) (map[string]bool, error) {
	records, err := u.Records(ctx, nil, "ls-files", "-z", "-t", "--sparse")
	omitted := map[string]bool{}
	for _, record := range records {
		if name, ok := strings.CutPrefix(record, "S "); ok {
			omitted[strings.TrimSuffix(name, "/")] = true
		}
	}
	return omitted, err
}

// checkOut has git write a commit's files in a scratch folder, with the user's
// line endings and filters, then stores them and returns their blobs by name.
func (c *converter) checkOut(u userRepo, commit step.Commit, names []string) (map[string]string, error) {
	scratch := filepath.Join(c.repo.stateDir, "scratch")
	// This also clears the index lock of a git that was killed here.
	if err := os.RemoveAll(scratch); err != nil {
		return nil, err
	}
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	g := u.withIndex(scratch + "/index")
	if _, err := g.Line(c.ctx, "read-tree", "--no-recurse-submodules", string(commit)); err != nil {
		return nil, err
	}
	prefix := scratch + "/files/"
	if _, err := g.Output(c.ctx, nulEnded(names), "checkout-index", "--force", "--prefix="+prefix, "-z", "--stdin"); err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, name := range names {
		e, err := c.writer.addFile(prefix+name, c.reference[join(u.path, name)])
		if err != nil {
			return nil, err
		}
		if !e.exists() {
			return nil, fmt.Errorf("git checkout-index did not write %q", name)
		}
		ids[name] = e.ID
	}
	return ids, nil
}

// dropEquivalent removes a file from ids if committing the reference snapshot's copy of it would give
// the same blob. For example, CRLF and LF endings commit alike under core.autocrlf=input.
func (c *converter) dropEquivalent(u userRepo, committed listing, ids map[string]string) error {
	files := listing{}
	for name := range ids {
		if committed[name].Mode.isFile() {
			files[name] = c.reference[join(u.path, name)]
		}
	}
	maps.DeleteFunc(files, func(_ string, e entry) bool { return !e.Mode.isFile() })
	if len(files) == 0 {
		return nil
	}
	how, err := u.cleanings(c.ctx, slices.Collect(maps.Keys(files)))
	if err != nil {
		return err
	}
	cleaned, err := c.repo.cleanBlobs(c.ctx, u.Runner, files, how)
	maps.DeleteFunc(ids, func(name, _ string) bool { return cleaned[name] == committed[name].ID })
	return err
}

func nulEnded(records []string) io.Reader {
	return strings.NewReader(strings.Join(records, "\x00") + "\x00")
}
