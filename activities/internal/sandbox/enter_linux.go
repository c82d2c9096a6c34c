package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Isolate makes a process the first in new user, mount and PID namespaces, with the capabilities
// that Init and Enter need. When that process dies, the kernel kills all others in its PID namespace.
// The user keeps their own id, since claude refuses to skip its permission prompts as uid 0.
func Isolate(attr *syscall.SysProcAttr) error {
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE}
	return nil
}

// Init prepares a process that was started with Isolate. It mounts a /proc for the new PID namespace. It
// also makes the process undumpable, so that commands cannot use /proc to reach the process's open files or
// its unconfined view of the file system.
func Init() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make the mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// Enter confines the calling thread and every process that it starts. Other threads keep their
// view of the files. The goroutine must be locked to its thread, and must never unlock it.
func (s *Spec) Enter() error {
	flags := unix.CLONE_NEWNS
	if s.PrivateNetwork {
		flags |= unix.CLONE_NEWNET
		s = s.With(Hide, unixSockets()...)
	}
	if err := unix.Unshare(flags); err != nil {
		return fmt.Errorf("make a namespace: %w", err)
	}
	if s.PrivateNetwork {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("bring up a private loopback: %w", err)
		}
	}
	if err := s.mountAll(); err != nil {
		return err
	}
	if err := s.applyEdits(); err != nil {
		return fmt.Errorf("edit the throwaway copy: %w", err)
	}
	return dropCapabilities()
}

// prepared is a Mount whose source has been opened, so that it survives being covered by another mount.
type prepared struct {
	Mount
	isDir bool
	// tree is a detached copy of the source's mounts. A hidden folder has none.
	tree *os.File
}

func (s *Spec) mountAll() error {
	all := slices.Concat([]Mount{{Path: "/proc", Access: Write}}, s.Mounts, []Mount{s.Code})
	hasOverlays := slices.ContainsFunc(all, func(m Mount) bool {
		if m.Access != Discard {
			return false
		}
		_, err := os.Stat(cmp.Or(m.From, m.Path))
		return err == nil
	})
	if hasOverlays {
		if err := unix.Mount("tmpfs", overlayScratch, "tmpfs", 0, ""); err != nil {
			return fmt.Errorf("mount %s: %w", overlayScratch, err)
		}
	}
	var mounts []prepared
	for i, m := range all {
		p, err := prepare(m, i)
		switch {
		case err == nil:
			mounts = append(mounts, p)
			defer p.tree.Close()
		case m == s.Code || (!errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)):
			return fmt.Errorf("mount %s: %w", m.Path, err)
		}
	}
	if hasOverlays {
		if err := unix.Unmount(overlayScratch, unix.MNT_DETACH); err != nil {
			return fmt.Errorf("unmount %s: %w", overlayScratch, err)
		}
	}
	if err := setReadOnly(unix.AT_FDCWD, "/", unix.AT_RECURSIVE); err != nil {
		return fmt.Errorf("make the files read-only: %w", err)
	}
	slices.SortStableFunc(mounts, func(a, b prepared) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	for _, m := range mounts {
		// A path that is to be hidden may have been deleted meanwhile.
		if err := m.attach(); err != nil && (m.Access != Hide || !errors.Is(err, fs.ErrNotExist)) {
			return fmt.Errorf("mount %s: %w", m.Path, err)
		}
	}
	return nil
}

func prepare(m Mount, n int) (prepared, error) {
	from := cmp.Or(m.From, m.Path)
	info, err := os.Stat(from)
	if err != nil {
		return prepared{}, err
	}
	if m.From == "" {
		if m.Path, err = filepath.EvalSymlinks(m.Path); err != nil {
			return prepared{}, err
		}
	}
	readOnly := m.Access == Read
	switch {
	case m.Access == Hide && info.IsDir():
		return prepared{Mount: m, isDir: true}, nil
	case m.Access == Hide:
		from = os.DevNull
	case m.Access == Discard:
		// A file, or a folder with mounts of its own, cannot have an overlay. It stays read-only.
		merged, err := overlay(from, n)
		from, readOnly = cmp.Or(merged, from), err != nil
	}
	fd, err := unix.OpenTree(unix.AT_FDCWD, from, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err == nil && readOnly {
		err = setReadOnly(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	}
	return prepared{Mount: m, isDir: info.IsDir(), tree: os.NewFile(uintptr(fd), from)}, err
}

// overlayScratch is where the tmpfs that holds discarded writes is mounted while the overlays are made.
// It is a folder that always exists and that needs no overlay itself.
const overlayScratch = "/sys"

// overlay mounts a view of a folder whose writes go to memory, and returns where that view is.
func overlay(folder string, n int) (string, error) {
	// The options name the folder by a descriptor, since its path may hold a comma or a colon.
	lower, err := os.Open(folder)
	if err != nil {
		return "", err
	}
	defer lower.Close()
	dir := filepath.Join(overlayScratch, strconv.Itoa(n))
	for _, name := range []string{"upper", "work", "merged"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o755); err != nil {
			return "", err
		}
	}
	options := fmt.Sprintf("userxattr,lowerdir=/proc/self/fd/%d,upperdir=%s/upper,workdir=%[2]s/work", lower.Fd(), dir)
	if err := unix.Mount("overlay", dir+"/merged", "overlay", 0, options); err != nil {
		return "", err
	}
	return dir + "/merged", nil
}

func (m prepared) attach() error {
	_, err := os.Lstat(m.Path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && (m.Access == Hide || !m.isDir):
		return nil // another mount has covered it already
	case missing:
		if err := os.MkdirAll(m.Path, 0o755); err != nil {
			return err
		}
	}
	if m.tree == nil {
		return unix.Mount("tmpfs", m.Path, "tmpfs", 0, "mode=755,size=1m")
	}
	return unix.MoveMount(int(m.tree.Fd()), "", unix.AT_FDCWD, m.Path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func setReadOnly(fd int, path string, flags uint) error {
	return unix.MountSetattr(fd, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func (s *Spec) applyEdits() error {
	for _, e := range s.Edits {
		path := filepath.Join(s.Code.Path, e.Path)
		var err error
		if e.Remove {
			err = os.Remove(path)
		} else {
			if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
				_ = os.RemoveAll(path) // a link would send the content elsewhere
			}
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, e.Content, e.Mode))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unixSockets returns the paths of the sockets in this network namespace, and of those in /run, where a
// container is given its host's sockets. They must be hidden, since a read-only mount does not keep a
// command from connecting to one.
func unixSockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			paths = append(paths, "/"+path)
		}
	}
	for _, pattern := range []string{"/run/*", "/run/*/*"} {
		found, _ := filepath.Glob(pattern)
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode().Type() != fs.ModeSocket
	})
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// dropCapabilities leaves this thread and its programs no capability, even as uid 0,
// so that they cannot undo the mounts.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the kernel's last capability
		} else if err != nil {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
	)
}
