package provider

import (
	"slices"
	"strings"
	"testing"
)

func TestOutside(t *testing.T) {
	t.Setenv("HOME", "/home/someone")
	for in, want := range map[toolInput]string{
		{Command: "cd /tmp && /usr/local/bin/cp a /usr/local/bin/a"}:             "/tmp /usr/local/bin/a",
		{FilePath: "/etc/hosts"}:                                                 "/etc/hosts",
		{FilePath: "/tmp/repo/a.go"}:                                             "",
		{Path: "/tmp/repo/../repository"}:                                        "/tmp/repository",
		{Command: `cp a ~/.config/x >"$HOME/log"`}:                               "/home/someone/log /home/someone/.config/x",
		{Command: `/bin/bash -lc 'tee --file=/tmp/out'`}:                         "/tmp/out",
		{Command: "/usr/bin/env go test ./... >/dev/null 2>&1; ls /usr/bin/git"}: "",
		{Command: "curl http://localhost/etc/x; grep /api/users a; sed /x/d a"}:  "",
		{Command: "cat >a <<EOF\n/etc/passwd\nEOF"}:                              "",
	} {
		s := stream{call: Call{Dir: "/tmp/repo"}}
		s.noteOutside(in)
		got := s.outcome.Outside
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(strings.FieldsSeq(want))) {
			t.Errorf("%+v: %q", in, got)
		}
	}
}
