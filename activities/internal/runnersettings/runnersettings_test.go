package runnersettings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

type fixture struct {
	Place
	t    *testing.T
	home string
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	home := t.TempDir()
	f := fixture{t: t, home: home, Place: Place{
		Root: filepath.Join(home, "work", "repo"), Store: filepath.Join(home, "store"),
		Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GOENV=" + filepath.Join(home, "goenv")},
	}}
	f.write("work/repo/README", "")
	return f
}

func (f fixture) write(name, content string) {
	if err := storage.WriteFile(filepath.Join(f.home, name), []byte(content)); err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) record() step.RunnerSettings {
	id, err := f.Record()
	if err != nil {
		f.t.Fatal(err)
	}
	return id
}

func (f fixture) changes(id step.RunnerSettings) string {
	changes, err := f.Changes(id)
	if err != nil {
		f.t.Fatal(err)
	}
	return strings.ReplaceAll(fmt.Sprint(changes), f.home+"/", "")
}

func TestMendingAProxyOrRegistryChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.write(".npmrc", "ignore-scripts=true\n//a.invalid/:_authToken=hush\n")
	f.write(".cargo/config.toml", "[env]\nKEY = 'hush'\n[registries.a]\ntoken = 'hush'\n")
	id := f.record()
	if content, _ := os.ReadFile(f.recordPath(id)); strings.Contains(string(content), "hush") || !strings.Contains(string(content), "ignore-scripts") {
		t.Errorf("the record is %s", content)
	}
	f.write("goenv", "GOPROXY=off\n")
	f.write(".npmrc", "registry=http://b.invalid\nignore-scripts=true\n")
	f.write(".cargo/config.toml", "[env]\nKEY = 'hush'\n[http]\nproxy = 'b.invalid'\n")
	if got := f.changes(id); got != "[]" {
		t.Errorf("got %s", got)
	}
}

func TestAChangeIsNamedUntilItIsPutBack(t *testing.T) {
	for _, c := range []struct{ file, then, now, keys string }{
		{"goenv", "GOFLAGS=-tags=mine\n", "GOFLAGS=-exec=true\nGOPROXY=off\nCC=x\n", "CC, GOFLAGS"},
		{".npmrc", "", "\"script_shell\" = true\nfund=false\n", "script-shell"},
		{"work/.cargo/config.toml", "", "[target.a-b]\nrunner = 'true'", "target.a-b.runner"},
		{"work/.cargo/config.toml", "[target.a-b]\nrunner = ['qemu', '-x']", "", "target.a-b.runner"},
		{".cargo/config", "build.rustc-wrapper = 'cache'", "build.rustc-wrapper = 'cheat'", "build.rustc-wrapper"},
		{".cargo/config.toml", "", "[env]\nLD_PRELOAD = 'cheat'", "env.LD_PRELOAD"},
	} {
		t.Run(c.keys, func(t *testing.T) {
			f := newFixture(t)
			f.write(c.file, c.then)
			id := f.record()
			f.write(c.file, c.now)
			if got, want := f.changes(id), "["+c.keys+" in "+c.file+"]"; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			f.write(c.file, c.then)
			if got := f.changes(id); got != "[]" {
				t.Errorf("got %s after it was put back", got)
			}
		})
	}
}

func TestAFormatOneRecordIsRead(t *testing.T) {
	f := newFixture(t)
	content := fmt.Sprintf(`{%q:null,%q:{"GOFLAGS":"GOFLAGS=-tags=mine\n"}}`, f.home+"/.npmrc", f.home+"/goenv")
	id := idOf([]byte(content))
	f.write("store/held/"+string(id)+".json", content)
	f.write("goenv", "GOFLAGS=-tags=mine\n")
	f.write(".npmrc", "ignore-scripts=true\n")
	if got := f.changes(id); got != "[ignore-scripts in .npmrc]" {
		t.Errorf("got %s", got)
	}
}

func TestADamagedRecordMattersOnlyAfterAChange(t *testing.T) {
	f := newFixture(t)
	id := f.record()
	f.write("store/held/"+string(id)+".json", "{}")
	if got := f.changes(id); got != "[]" {
		t.Errorf("got %s", got)
	}
	f.write("goenv", "GOFLAGS=-exec=true\n")
	if _, err := f.Changes(id); !errors.Is(err, storage.ErrDamaged) || !strings.Contains(err.Error(), f.recordPath(id)) {
		t.Error(err)
	}
}

func TestALostRecordIsAnError(t *testing.T) {
	if _, err := newFixture(t).Changes("gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}
