package mirror

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

// The linker says nothing of a -X that names no variable.
func TestAReleaseStampsTheMirrorToo(t *testing.T) {
	script, err := os.ReadFile("../../../.ci/release")
	if err != nil || !strings.Contains(string(script), "/cmd/internal/mirror.release=$shown") {
		t.Errorf("the release script does not stamp it (%v)", err)
	}
	release = "v9.0.0 (0123456789ab)"
	defer func() { release = "" }()
	if got := version(debug.ReadBuildInfo()); got != release {
		t.Errorf("got %q", got)
	}
}

func TestTheVersionNamesTheCommitOnce(t *testing.T) {
	t.Parallel()
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ module, commit, want string }{
		{"v1.2.3", "", "v1.2.3"},
		{"v1.2.3", commit, "v1.2.3 (0123456789ab)"},
		{"v0.0.0-20260301021007-0123456789ab", commit, "v0.0.0-20260301021007-0123456789ab"},
		{"(devel)", "", "0.0.0-dev"},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: []debug.BuildSetting{{Key: "GOOS", Value: "linux"}}}
		if c.commit != "" {
			info.Settings = append(info.Settings, debug.BuildSetting{Key: "vcs.revision", Value: c.commit})
		}
		if got := version(info, true); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
