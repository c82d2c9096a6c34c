// Package sandbox confines a command with Linux namespaces. It needs no root and no other program.
//
// A sandbox starts as a read-only view of the whole file system, and a Spec lists the exceptions.
// Package proc starts a supervisor in new user, mount and PID namespaces (see Isolate), and the
// supervisor starts the command from a thread that has entered the sandbox (see Enter).
package sandbox

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// Access says what a command may do with a path and all that is under it.
type Access int

// The kinds of access.
const (
	// Read is the default. It is listed to protect a path inside a writable folder.
	Read Access = iota
	Write
	// Discard lets the command write, and throws its writes away when it ends.
	Discard
	// Hide shows an empty folder or file in the path's place.
	Hide
)

// Mount gives a path its access. Of two mounts, the deeper path wins, and then the later one.
type Mount struct {
	Path   string
	Access Access
	// From, if set, is the folder that appears at Path.
	From string
}

// Edit is a change to a file that only the sandboxed command sees.
type Edit struct {
	// Path is relative to the code's folder.
	Path    string
	Content []byte
	// Mode is used if the file does not exist yet.
	Mode   fs.FileMode
	Remove bool
}

// Spec describes a sandbox. Its paths are absolute. A mount of something that does not exist is skipped.
type Spec struct {
	// Code is the folder of the code that the command works on.
	Code Mount
	// Mounts are all other paths that are not simply read-only.
	Mounts []Mount
	// Edits need a Code mount whose access is Discard.
	Edits []Edit
	// PrivateNetwork leaves the command only a loopback interface of its own, and hides the
	// Unix sockets of servers outside the sandbox.
	PrivateNetwork bool
}

// With returns a copy of the sandbox that gives the paths that access. A nil sandbox stays nil.
func (s *Spec) With(access Access, paths ...string) *Spec {
	if s == nil {
		return nil
	}
	out := *s
	out.Mounts = slices.Clone(s.Mounts)
	for _, path := range paths {
		out.Mounts = append(out.Mounts, Mount{Path: path, Access: access})
	}
	return &out
}

// Discarding returns a copy of the sandbox in which every write is thrown away, and the code has the edits.
func (s *Spec) Discarding(edits ...Edit) *Spec {
	out := s.With(Read)
	out.Code.Access, out.Edits = Discard, edits
	for i, m := range out.Mounts {
		if m.Access == Write {
			out.Mounts[i].Access = Discard
		}
	}
	return out
}

// Inside returns the path under which a sandboxed command sees a file. It differs
// only for files of the code, and only if s is not nil.
func (s *Spec) Inside(path string) string {
	if s == nil || s.Code.From == "" {
		return path
	}
	if rest, ok := strings.CutPrefix(path+"/", s.Code.From+"/"); ok {
		return filepath.Join(s.Code.Path, rest)
	}
	return path
}

// RefusedWrite reports whether a command's output shows that it tried to write to a read-only path.
func RefusedWrite(output string) bool {
	return strings.Contains(strings.ToLower(output), "read-only file system") || strings.Contains(output, "EROFS")
}

// RefusedWriteCure is what to tell the user after RefusedWrite.
const RefusedWriteCure = "the sandbox refused a write outside the project; to allow it, add the path to sandbox.write in .tenaz/config.toml"
