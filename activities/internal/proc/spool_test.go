package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSpoolKeepsStreamsAndReceipt(t *testing.T) {
	s := shell(t, "echo out; echo error >&2; mkdir objects refs; echo "+someCommit+" >HEAD; exit 2")
	s.Spool, s.GitDir = filepath.Join(t.TempDir(), "new"), s.Dir
	exit, _ := run(t, s)
	receipt, err := Receipt(s.Spool)
	if err != nil || receipt.Code != 2 || receipt.Witness != someCommit || exit.Witness != someCommit ||
		receipt.StdoutBytes != 4 || !receipt.Ended.Equal(exit.Ended) || receipt.SpoolError != "" {
		t.Errorf("receipt %+v, exit %+v, error %v", receipt, exit, err)
	}
	for name, want := range map[string]string{StdoutFile: "out\n", StderrFile: "error\n"} {
		if got, _ := os.ReadFile(filepath.Join(s.Spool, name)); string(got) != want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestSpoolForgetsAnEarlierCommand(t *testing.T) {
	s := shell(t, "echo a long first output")
	s.Spool = filepath.Join(s.Dir, "spool")
	run(t, s)
	s.Argv[2], s.GitDir = "test -e spool/receipt || echo gone", "no-such-folder"
	exit, _ := run(t, s)
	if got, _ := os.ReadFile(filepath.Join(s.Spool, StdoutFile)); string(got) != "gone\n" || exit.Witness != "" {
		t.Errorf("output %q, exit %+v", got, exit)
	}
}

func TestDamagedReceiptIsNoReceipt(t *testing.T) {
	s := shell(t, "echo out; exit 1")
	s.Spool = t.TempDir()
	run(t, s)
	path := filepath.Join(s.Spool, receiptFile)
	good, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, bad := range []string{"", string(good[:len(good)/2]), strings.Replace(string(good), `"code":1`, `"code":0`, 1)} {
		write(t, path, bad, 0o600)
		exit, err := Receipt(s.Spool)
		if !errors.Is(err, ErrNoReceipt) || !exit.Cut || exit.StdoutBytes != 4 || exit.Ended.Before(exit.Started) {
			t.Errorf("%q: exit %+v, error %v", bad, exit, err)
		}
	}
}

func TestFullDiskSparesTheCommand(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	s := shell(t, "head -c 1000000 /dev/zero")
	s.Spool = t.TempDir()
	if err := os.Symlink("/dev/full", filepath.Join(s.Spool, StdoutFile)); err != nil {
		t.Fatal(err)
	}
	exit, out := run(t, s)
	if exit.Code != 0 || len(out) != 1000000 || !strings.Contains(exit.SpoolError, "no space") {
		t.Errorf("exit %+v, %d bytes", exit, len(out))
	}
}

func TestUnusableSpoolStartsNothing(t *testing.T) {
	s := shell(t, "touch ran")
	s.Spool = filepath.Join(s.Dir, "file")
	write(t, s.Spool, "", 0o600)
	_, err := Runner{}.Run(t.Context(), s)
	if _, ran := os.Stat(filepath.Join(s.Dir, "ran")); err == nil || errors.Is(err, ErrSpawn) || ran == nil {
		t.Errorf("error %v, stat %v", err, ran)
	}
}

func TestKeptStreamHoldsHeadAndTail(t *testing.T) {
	const limit, tailSize = 200, 50
	for _, size := range []int{0, 199, 200, 201, 249, 1050, 5000} {
		for _, chunk := range []int{1, 7, 64, 9000} {
			var stream []byte
			for i := 0; len(stream) < size; i++ {
				stream = fmt.Appendf(stream, "%d,", i)
			}
			stream = stream[:size]
			path := filepath.Join(t.TempDir(), "kept")
			k, err := createCapped(path, limit, tailSize)
			if err != nil {
				t.Fatal(err)
			}
			for p := range slices.Chunk(stream, chunk) {
				_, _ = k.Write(p)
			}
			if err := k.close(); err != nil {
				t.Fatal(err)
			}
			got, _ := os.ReadFile(path)
			want := stream
			if size > limit {
				head := bytes.IndexByte(got, '\n')
				want = slices.Concat(stream[:head], []byte(cutMark(int64(size-head-tailSize))), stream[size-tailSize:])
			}
			if !bytes.Equal(got, want) || len(got) > limit {
				t.Errorf("%d bytes in chunks of %d: %q", size, chunk, got)
			}
		}
	}
}

func TestExcerpt(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for name, c := range map[string]struct{ in, want string }{
		"empty":               {"", ""},
		"fits exactly":        {x(1023) + "é" + x(3071), x(1023) + "é" + x(3071)},
		"one too many":        {x(1024) + "!" + x(3072), x(1024) + "\n[... 1 bytes cut ...]\n" + x(3072)},
		"cut through letters": {x(1022) + "€" + x(9000) + "€" + x(3070), x(1022) + "\n[... 9006 bytes cut ...]\n" + x(3070)},
		"not text":            {"a\xff\xfeb", "a\uFFFDb"},
	} {
		for _, chunk := range []int{1, 1000, 1 << 20} {
			var e Excerpt
			for p := range slices.Chunk([]byte(c.in), chunk) {
				_, _ = e.Write(p)
			}
			if got := e.Output(); got.Text != c.want || got.Bytes != int64(len(c.in)) || !utf8.ValidString(got.Text) {
				t.Errorf("%s in chunks of %d: %+v", name, chunk, got)
			}
		}
	}
}

func TestTheReceiptNamesTheCommitWhereverGitKeepsIt(t *testing.T) {
	for _, then := range []string{"true", "git pack-refs --all"} {
		s := shell(t, "git init -q && git -c user.name=a -c user.email=a@b.invalid commit -q --allow-empty -m a && git rev-parse HEAD && "+then)
		s.Spool, s.GitDir = filepath.Join(t.TempDir(), "new"), filepath.Join(s.Dir, ".git")
		exit, _ := run(t, s)
		if head, _ := os.ReadFile(filepath.Join(s.Spool, StdoutFile)); exit.Witness+"\n" != string(head) {
			t.Errorf("after %s, the receipt has %q for %q", then, exit.Witness, head)
		}
	}
}
