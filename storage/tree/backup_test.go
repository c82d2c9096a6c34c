package tree

import (
	"os"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func anySize(_, _ uint64) bool { return true }

func TestABackupKeepsExactlyTheIgnoredFilesThatChanged(t *testing.T) {
	t.Parallel()
	const setup = withIgnored + "; put deps/__pycache__/a.pyc; put .tenaz/held-out/a/t; put log.env"
	for agent, want := range map[string][]string{
		"touch a.env; put b.env; put src/main new; echo >>log.env; rm -r deps/__pycache__": nil,
		"rm -r deps a.env": {"a.env", "deps/link", "deps/x/1", "deps/x/2"},
		"cp -p deps/x/1 t; tr o x <t >deps/x/1; touch -r t deps/x/1": {"deps/x/1"},
		"rm deps/link; ln -s x/2 deps/link":                          {"deps/link"},
		"rm a.env; put a.env/x":                                      {"a.env"},
		"rm -r deps/x; put deps/x":                                   {"deps/x/1", "deps/x/2"},
		"rm -r .tenaz/held-out":                                      {".tenaz/held-out/a/t"},
		"echo >.gitignore; rm a.env":                                 {"a.env"},
	} {
		p := newProject(t, setup)
		p.AlsoIgnore([]string{"log.env"})
		show := "for f in " + strings.Join(want, " ") + "; do readlink $f || cat $f; done"
		before := p.sh(show)
		must(p.Backup("killed").Update(t.Context(), step.Scope{}, anySize))
		p.sh(agent)
		b := p.Backup("next")
		must(b.Update(t.Context(), step.Scope{}, anySize))
		ok(t, b.Close(true))
		same(t, b.Changed(), want...)
		if want != nil && p.sh("cd '"+b.Dir+"/1'; "+show) != before {
			t.Errorf("%s: the earlier versions are not kept", agent)
		}
		if _, err := os.Stat(b.copies); err == nil {
			t.Errorf("%s: the other copies stay", agent)
		}
	}
}

func TestABackupKeepsEachVersionThatAStepBeganWith(t *testing.T) {
	t.Parallel()
	p := newProject(t, withIgnored)
	b := p.Backup("run")
	for _, script := range []string{"echo first >a.env", "echo second >a.env"} {
		p.sh(script)
		must(b.Update(t.Context(), step.Scope{}, anySize))
	}
	ok(t, b.Close(false))
	p.sh("rm a.env") // by an agent that has outlived the run
	ok(t, b.Close(true))
	same(t, strings.Fields(p.sh("cat '"+b.Dir+"'/*/a.env")), "first", "second")
}

func TestABackupKeepsOnlyTheFirstVersionOfALargeFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, withIgnored+"; seq 200000 >a.env")
	b := p.Backup("run")
	for range 3 {
		must(b.Update(t.Context(), step.Scope{}, anySize))
		p.sh("echo more >>a.env")
	}
	ok(t, b.Close(true))
	same(t, strings.Fields(p.sh("for f in '"+b.Dir+"'/*/a.env; do tail -n 1 \"$f\"; done")), "200000")
}

func TestABackupNamesWhatItHasNoRoomFor(t *testing.T) {
	t.Parallel()
	p := newProject(t, withIgnored+"; seq 1000 >deps/large")
	b := p.Backup("run")
	same(t, must(b.Update(t.Context(), step.Scope{}, func(total, _ uint64) bool { return total < 1000 })), "deps")
	p.sh("rm a.env")
	ok(t, b.Close(true))
	same(t, b.Changed(), "a.env")
}
