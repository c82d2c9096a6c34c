package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	data, err := os.ReadFile(path)
	ok(t, err)
	siblings, err := os.ReadDir(filepath.Dir(path))
	if string(data) != content || len(siblings) != 1 {
		t.Errorf("got %q among %v (%v), want %q alone", data, siblings, err, content)
	}
}

func TestWriteFileReplacesAndKeepsPermissions(t *testing.T) {
	path := t.TempDir() + "/a/b/file"
	ok(t, WriteFile(path, []byte("a longer first")))
	ok(t, os.Chmod(path, 0o600))
	ok(t, WriteFile(path, []byte("second")))
	wantOnly(t, path, "second")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestAFailedPublishLeavesTheOldFile(t *testing.T) {
	path := t.TempDir() + "/a/view"
	publish := func(text string, result error) error {
		return Publish(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, result)
		})
	}
	ok(t, publish("old", nil))
	if err := publish(strings.Repeat("new", 9999), io.ErrClosedPipe); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
	wantOnly(t, path, "old")
}

func TestFreeBytesOfAFolderToCome(t *testing.T) {
	if free, err := FreeBytes(t.TempDir() + "/not/yet"); err != nil || free == 0 {
		t.Errorf("got %d, %v", free, err)
	}
}

func TestBlobs(t *testing.T) {
	const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	dir := t.TempDir() + "/blobs"
	blobs := NewBlobs(dir)
	read := func(id step.Blob) (string, error) {
		r, err := blobs.Open(t.Context(), id)
		if err != nil {
			return "", err
		}
		defer r.Close()
		data, err := io.ReadAll(r)
		return string(data), err
	}
	if _, err := read(abc); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("before Put: %v", err)
	}
	for _, damage := range []string{"abd", "", "abcd"} {
		if id, err := blobs.Put(t.Context(), strings.NewReader("abc")); id != abc || err != nil {
			t.Fatalf("Put: %s, %v", id, err)
		}
		if got, err := read(abc); got != "abc" || err != nil {
			t.Errorf("read %q, %v", got, err)
		}
		ok(t, os.WriteFile(dir+"/"+abc, []byte(damage), 0o600))
		if _, err := read(abc); !errors.Is(err, ErrDamaged) {
			t.Errorf("damaged to %q: %v", damage, err)
		}
	}
	for _, id := range []string{"", "../blobs/" + abc[9:], strings.ToUpper(abc), "aa/" + abc[3:]} {
		if _, err := read(step.Blob(id)); err == nil || !strings.Contains(err.Error(), "not a blob id") {
			t.Errorf("id %q: %v", id, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := blobs.Put(ctx, strings.NewReader("late")); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	wantOnly(t, dir+"/"+abc, "abcd")
}

func TestWritePrivateHidesAFileThatWasPublic(t *testing.T) {
	path := t.TempDir() + "/key"
	ok(t, os.WriteFile(path, nil, 0o644))
	ok(t, WritePrivate(path, []byte("secret")))
	wantOnly(t, path, "secret")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
