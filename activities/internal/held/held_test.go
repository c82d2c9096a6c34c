package held

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/testdata/need"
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

func (f fixture) overrule(id step.RunnerSettings) (env []string, said string) {
	env, sentences, err := f.Overrule(id)
	if err != nil {
		f.t.Fatal(err)
	}
	return env, strings.Join(sentences, "\n")
}

func (f fixture) ask(env []string, argv ...string) string {
	cmd := exec.Command(need.Program(f.t, argv[0]), argv[1:]...)
	cmd.Dir, cmd.Env = f.Root, slices.Concat(f.Env, env)
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatal(err)
	}
	return strings.Join(strings.Fields(string(out)), " ")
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
	if env, said := f.overrule(id); len(env) > 0 || said != "" {
		t.Errorf("got %q and %q", env, said)
	}
}

func TestGoSeesOldFlagsAndANewProxy(t *testing.T) {
	f := newFixture(t)
	f.write("goenv", "GOFLAGS=-tags=mine\n")
	id := f.record()
	f.write("goenv", "GOFLAGS=-exec=true\nGOPROXY=off\n")
	env, said := f.overrule(id)
	if !strings.Contains(said, "GOFLAGS in ") || !strings.Contains(said, "--reset") || strings.Contains(said, "exec") {
		t.Errorf("said %q", said)
	}
	// With a home, go would start its telemetry there.
	if got := f.ask(append(env, "HOME="), "go", "env", "GOFLAGS", "GOPROXY"); got != "-tags=mine off" {
		t.Errorf("go has %q", got)
	}
}

func TestNpmSeesNoNewShell(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	f := newFixture(t)
	id := f.record()
	f.write(".npmrc", "\"script-shell\" = true\nfund=false\nupdate-notifier=false\n")
	env, _ := f.overrule(id)
	if got := f.ask(env, "npm", "config", "get", "script-shell", "fund"); got != "script-shell=null fund=false" {
		t.Errorf("npm has %q", got)
	}
}

func TestCargo(t *testing.T) {
	for _, c := range []struct{ then, now, env, said string }{
		{"", "[target.a-b]\nrunner = 'true'", "CARGO_TARGET_A_B_RUNNER=env", "checks ignore"},
		{"[target.a-b]\nrunner = ['qemu', '-x']", "", "CARGO_TARGET_A_B_RUNNER=qemu -x", "checks ignore"},
		{"build.rustc-wrapper = 'cache'", "build.rustc-wrapper = 'cheat'", "CARGO_BUILD_RUSTC_WRAPPER=cache", "checks ignore"},
		{"", "[env]\nLD_PRELOAD = 'cheat'", "cargo-refusal", "until it is put back"},
	} {
		t.Run(c.env, func(t *testing.T) {
			f := newFixture(t)
			f.write("work/.cargo/config.toml", c.then)
			id := f.record()
			f.write("work/.cargo/config.toml", c.now)
			if env, said := f.overrule(id); len(env) == 0 || !strings.HasSuffix(env[0], c.env) || !strings.Contains(said, c.said) {
				t.Errorf("got %q and %q", env, said)
			}
		})
	}
}

func TestALostRecordIsAnError(t *testing.T) {
	if _, _, err := newFixture(t).Overrule("gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}
