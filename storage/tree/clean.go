package tree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/workflow/step"
)

// A snapshot holds a file's bytes as they are on disk. Git "cleans" those before it commits them: it
// converts line endings and encodings, and runs filters such as LFS.

// cleaning says how git converts a file's content when it commits the file.
type cleaning struct {
	lineEndings bool
	// content means that more than the line endings may change.
	content bool
	// streamed means that git cleans the file without holding it in memory.
	streamed bool
}

// cleanings returns how git would convert each of the named files on commit, omitting those that it leaves
// alone.
func (u userRepo) cleanings(ctx context.Context, names []string) (map[string]cleaning, error) {
	config, err := u.settings(ctx)
	if err != nil {
		return nil, err
	}
	attrs, err := u.Records(ctx, nulEnded(names), "check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding", "text", "eol", "crlf")
	found := map[string]cleaning{}
	for record := range slices.Chunk(attrs, 3) {
		name, attr, value := record[0], record[1], record[2]
		c, set := found[name], value != "unspecified" && value != "unset"
		switch attr {
		case "text", "eol", "crlf":
			c.lineEndings = c.lineEndings || set || config.autoCRLF
		case "filter":
			c.content, c.streamed = set, config.requiredFilters[value]
		default:
			c.content, c.streamed = c.content || set, c.streamed && !set
		}
		if c != (cleaning{}) {
			found[name] = c
		}
	}
	return found, err
}

// cleanBlobs returns, by file name, the blob id that each file would have after git's conversion on commit. It
// leaves out a file that git refuses to convert, or a large one that git would have to hold in memory. flags
// are passed to `git hash-object`.
func (r *Repo) cleanBlobs(ctx context.Context, g git.Runner, files listing, how map[string]cleaning, flags ...string) (map[string]string, error) {
	var names, blobs []string
	for name := range how {
		if files[name].Mode.isFile() {
			names, blobs = append(names, name), append(blobs, files[name].ID)
		}
	}
	large, err := r.objects.large(ctx, blobs)
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	err = r.objects.read(ctx, blobType, blobs, func(i int, content io.Reader) error {
		name := names[i]
		args := slices.Concat([]string{"hash-object", "--path=" + name}, flags)
		var stdin io.Reader
		switch {
		case large[blobs[i]] == 0:
			data, err := io.ReadAll(content)
			// Asking git takes one process for each file, so skip a file that has nothing to convert.
			if err != nil || (!how[name].content && !bytes.Contains(data, []byte("\r\n"))) {
				return err
			}
			stdin, args = bytes.NewReader(data), append(args, "--stdin")
		case how[name].streamed:
			// Use a temporary file, since git reads all of its standard input into memory.
			temp, err := os.CreateTemp(r.stateDir, tempPrefix)
			if err != nil {
				return err
			}
			defer os.Remove(temp.Name())
			_, err = io.Copy(temp, content)
			if err := errors.Join(err, temp.Close()); err != nil {
				return err
			}
			args = append(args, temp.Name())
		default:
			return nil
		}
		id, err := g.WithOptions("-c", "core.safecrlf=false").Output(ctx, stdin, args...)
		if err == nil {
			ids[name] = strings.TrimSpace(id)
		} else if git.ExitCode(err) == git.Fatal {
			err = nil
		}
		return err
	})
	return ids, err
}

// tempPrefix starts the name of a temporary file in the private repository.
const tempPrefix = "tmp_"

// cleanChange returns both trees with each file that differs between them converted as git would on commit.
func (r *Repo) cleanChange(ctx context.Context, from, to step.Tree) (step.Tree, step.Tree, error) {
	user, inGit := r.user()
	deltas, err := r.diff(ctx, from, to)
	if err != nil || len(deltas) == 0 || !inGit {
		return from, to, err
	}
	before, after := listing{}, listing{}
	for _, d := range deltas {
		before[d.path], after[d.path] = d.from, d.to
	}
	how, err := user.cleanings(ctx, slices.Collect(maps.Keys(before)))
	if err != nil || len(how) == 0 {
		return from, to, err
	}
	// Write the converted blobs to Tenaz's private repository, and not to the user's.
	g := user.WithEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(r.dir, "objects")).WithOptions("-c", "core.fsync=objects")
	oldIDs, oldErr := r.cleanBlobs(ctx, g, before, how, "-w")
	newIDs, newErr := r.cleanBlobs(ctx, g, after, how, "-w")
	onlyLineEndings := slices.DeleteFunc(slices.Collect(maps.Keys(oldIDs)), func(name string) bool { return how[name].content })
	asIs, err := user.committedWithCRLF(ctx, onlyLineEndings)
	if err := cmp.Or(oldErr, newErr, err); err != nil {
		return "", "", err
	}
	replace := func(t step.Tree, files listing, ids map[string]string) (step.Tree, error) {
		edits := listing{}
		for name, id := range ids {
			if !asIs[name] {
				edits[name] = entry{files[name].Mode, id}
			}
		}
		return r.edit(ctx, t, edits)
	}
	from, oldErr = replace(from, before, oldIDs)
	to, newErr = replace(to, after, newIDs)
	return from, to, cmp.Or(oldErr, newErr)
}

// committedWithCRLF returns those of the files that have CRLF in the index. Git leaves their line endings
// alone, but hash-object does not know that.
func (u userRepo) committedWithCRLF(ctx context.Context, names []string) (map[string]bool, error) {
	found := map[string]bool{}
	for some := range slices.Chunk(names, 200) { // more could overflow the command line
		records, err := u.WithOptions("--literal-pathspecs").Records(ctx, nil, append([]string{"ls-files", "-z", "--eol", "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			_, name, _ := strings.Cut(record, "\t")
			found[name] = strings.HasPrefix(record, "i/crlf") || strings.HasPrefix(record, "i/mixed")
		}
	}
	return found, nil
}
