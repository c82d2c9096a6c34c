package activities

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// Artifacts are sent as a line with the boundary and then a multipart stream: a part for each set of
// ignore rules, one for each blob, and one git pack with all the trees.

// Pack implements step.ArtifactStore.
func (e *Executor) Pack(ctx context.Context, w io.Writer, g step.Artifacts) error {
	parts := multipart.NewWriter(w)
	if _, err := fmt.Fprintln(w, parts.Boundary()); err != nil {
		return err
	}
	for _, f := range e.files(g) {
		part, err := parts.CreatePart(nil)
		if err != nil {
			return err
		}
		content, err := f.in.Open(ctx, f.id)
		if err != nil {
			return err
		}
		_, err = io.Copy(part, content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	if len(g.Trees) > 0 {
		part, err := parts.CreatePart(nil)
		if err != nil {
			return err
		}
		if err := e.repo.Pack(ctx, part, g.Trees, g.Have); err != nil {
			return err
		}
	}
	return parts.Close()
}

// Unpack implements step.ArtifactStore.
func (e *Executor) Unpack(ctx context.Context, r io.Reader, g step.Artifacts) error {
	stream := bufio.NewReaderSize(r, 64<<10)
	boundary, err := stream.ReadSlice('\n')
	if err != nil {
		return fmt.Errorf("read what was sent: %w", err)
	}
	parts := multipart.NewReader(stream, strings.TrimSpace(string(boundary)))
	for _, f := range e.files(g) {
		part, err := parts.NextRawPart()
		if err != nil {
			return fmt.Errorf("%s was not sent: %w", f.id, err)
		}
		if id, err := f.in.Put(ctx, part); err != nil {
			return err
		} else if id != f.id {
			return fmt.Errorf("%s was sent in place of %s", id, f.id)
		}
	}
	if len(g.Trees) == 0 {
		return nil
	}
	part, err := parts.NextRawPart()
	if err != nil {
		return fmt.Errorf("no tree was sent: %w", err)
	}
	return e.repo.Unpack(ctx, part, g.Trees)
}

type storedFile struct {
	in step.Blobs
	id step.Blob
}

func (e *Executor) files(g step.Artifacts) []storedFile {
	var files []storedFile
	for _, id := range g.Rules {
		files = append(files, storedFile{e.repo.RuleBlobs(), step.Blob(id)})
	}
	for _, id := range g.Blobs {
		files = append(files, storedFile{e.blobs, id})
	}
	return files
}

// Describe implements step.Checkout.
func (e *Executor) Describe(ctx context.Context, s step.Step) (step.Origin, error) {
	id, err := readOrCreate(filepath.Join(e.checkout.Store, "id"), rand.Text())
	o := step.Origin{ID: id, Name: filepath.Base(e.checkout.Root), Root: e.checkout.Root, GitDir: e.checkout.GitDir, SHA256: e.repo.SHA256()}
	o.Hidden = pathsInTree(o.Root, s.Settings.Sandbox.Hide)
	switch {
	case err != nil:
	case s.Preflight != nil:
		o.Rules, err = e.repo.Rules(ctx, s.Base.Rules)
	case s.Agent != nil:
		var paths []string
		for _, l := range lessonsFor(e.checkout, s) {
			o.Lessons = append(o.Lessons, step.Lesson{Path: l.Path, Body: l.Body})
			paths = append(paths, l.Path)
		}
		if paths != nil {
			err = e.checkout.CountLessons(paths)
		}
	}
	return o, err
}

var creating sync.Mutex

// readOrCreate returns the content of a file. If there is no such file, it writes fresh to it first.
func readOrCreate(path, fresh string) (string, error) {
	creating.Lock()
	defer creating.Unlock()
	kept, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, storage.WriteFile(path, []byte(fresh))
	}
	return strings.TrimSpace(string(kept)), err
}
