package tree

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// writer stores files and then one tree through `git fast-import`, which writes
// whatever the store lacks as one synced pack. Git is started only once there is
// something to store. Many writers may work at once.
type writer struct {
	repo *Repo
	ctx  context.Context
	// stream is fast-import's input, or nil before start. It keeps the first error
	// and returns it from every later call.
	stream *bufio.Writer
	// wait ends the input, and returns git's output once git has exited.
	wait func() (string, error)
	// close kills git if it is still running, and releases the lock on the packs.
	close func()
}

// writeTree calls addFiles, which may store files with the writer and returns a set of edits. It returns the tree
// base with those edits made, once everything is safe on disk.
func (r *Repo) writeTree(ctx context.Context, base step.Tree, addFiles func(*writer) (listing, error)) (step.Tree, error) {
	w := &writer{repo: r, ctx: ctx, close: func() {}}
	defer func() { w.close() }()
	edits, err := addFiles(w)
	if err != nil {
		return "", err
	}
	if base != "" && len(edits) == 0 {
		return base, nil
	}
	return w.finish(base, edits)
}

// edit returns base with the edits made. Their blobs must be stored already.
func (r *Repo) edit(ctx context.Context, base step.Tree, edits listing) (step.Tree, error) {
	return r.writeTree(ctx, base, func(*writer) (listing, error) { return edits, nil })
}

func (w *writer) start() error {
	if w.stream != nil {
		return nil
	}
	unlock, err := w.repo.lockPacks(w.ctx)
	if err != nil {
		return err
	}
	ctx, kill := context.WithCancel(w.ctx)
	stdin, input := io.Pipe()
	var output string
	var gitErr error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		// With these limits git streams a large file, and does not look for deltas.
		output, gitErr = w.repo.git.Output(ctx, stdin, "fast-import", "--quiet", "--done", "--depth=0", "--big-file-threshold=4m")
		stdin.CloseWithError(gitErr)
	}()
	w.stream = bufio.NewWriterSize(input, 64<<10)
	w.wait = func() (string, error) {
		input.Close()
		<-exited
		return output, gitErr
	}
	w.close = func() {
		kill()
		_, _ = w.wait()
		unlock()
	}
	return nil
}

// addFile stores the file at the absolute path and returns its entry, which is zero
// if there is no readable file. A file that still matches known is only hashed.
func (w *writer) addFile(path string, known entry) (entry, error) {
	if err := w.ctx.Err(); err != nil {
		return entry{}, err
	}
	if known.exists() {
		if e, err := w.repo.hashFile(path); err != nil || e == known {
			return e, err
		}
	}
	if err := w.start(); err != nil {
		return entry{}, err
	}
	for range 10 {
		s, err := openSource(path)
		if errors.Is(err, errNoFile) {
			return entry{}, nil
		}
		if err != nil {
			return entry{}, err
		}
		fmt.Fprintf(w.stream, "blob\ndata %d\n", s.size)
		e, whole, err := s.copyTo(w.stream, w.repo.newHash())
		_ = s.close()
		if whole || err != nil {
			return e, err
		}
	}
	return entry{}, fmt.Errorf("%s keeps shrinking as it is read: stop what writes it, or have git ignore it", path)
}

// addBlob stores some content, and returns its id.
func (w *writer) addBlob(content string) (string, error) {
	if err := w.start(); err != nil {
		return "", err
	}
	s := source{ReaderAt: strings.NewReader(content), size: int64(len(content))}
	fmt.Fprintf(w.stream, "blob\ndata %d\n", s.size)
	e, _, err := s.copyTo(w.stream, w.repo.newHash())
	return e.ID, err
}

var pathEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// finish stores base, which may be "", with the edits made. A zero entry removes a
// file, and any other replaces whatever file or folder is in its way.
func (w *writer) finish(base step.Tree, edits listing) (step.Tree, error) {
	if err := w.start(); err != nil {
		return "", err
	}
	// Fast-import builds a tree only as part of a commit. Its message is random, because two
	// writers that made the very same pack at once would clash over its name.
	fmt.Fprintf(w.stream, "commit refs/import\ncommitter %s <> 0 +0000\ndata <<END\n%s\nEND\n", commitAuthor, rand.Text())
	if base != "" {
		fmt.Fprintf(w.stream, "M 040000 %s \"\"\n", base)
	}
	// In sorted order the file "a" is removed before "a/b" is added, and never after.
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		if e := edits[path]; e.exists() {
			fmt.Fprintf(w.stream, "M %s %s \"%s\"\n", e.Mode, e.ID, pathEscaper.Replace(path))
		} else {
			fmt.Fprintf(w.stream, "D \"%s\"\n", pathEscaper.Replace(path))
		}
	}
	// Fast-import's ls command prints "040000 tree ID", and its reset command keeps git from writing the ref.
	fmt.Fprint(w.stream, "ls \"\"\n\nreset refs/import\n\ndone\n")
	_ = w.stream.Flush() // if this fails, git's own error says why
	output, err := w.wait()
	if err != nil {
		return "", err
	}
	id := step.Tree(strings.TrimSpace(strings.TrimPrefix(output, "040000 tree ")))
	if err := checkIDs("tree", id); err != nil {
		return "", fmt.Errorf("git fast-import: %w", err)
	}
	// Git syncs the pack but not its folder. Sync even if nothing was new, since
	// another writer may have stored the same objects and not synced yet.
	return id, storage.SyncDir(w.repo.packDir())
}
