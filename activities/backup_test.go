package activities

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/activities/internal/sandbox"
)

func TestIgnoredFilesTooLargeToBackUpNeedTheSandboxOrConsent(t *testing.T) {
	t.Parallel()
	j := newTestJob(t)
	setFiles(t, j, files{".gitignore": "data\n.env\n", ".env": "A=b", "data/db": ""})
	data := filepath.Join(j.checkout.Root, "data")
	if err := os.Truncate(filepath.Join(data, "db"), maxCopied+1); err != nil {
		t.Fatal(err)
	}
	j.ID, j.Settings.Sandbox.Enabled = "run-1", false
	if err := enterCheckout(t.Context(), &j); err != nil {
		t.Errorf("with --in-place: %v", err)
	}
	j.executor.ProtectIgnored()
	if err := enterCheckout(t.Context(), &j); err == nil || !strings.Contains(err.Error(), "(data)") || !strings.Contains(err.Error(), "--in-place") {
		t.Errorf("with no sandbox: %v", err)
	}
	if j.Settings.Sandbox.Enabled = true; WhyNoSandbox(j.Settings.Sandbox) != "" {
		return
	}
	if err := enterCheckout(t.Context(), &j); err != nil || !slices.Contains(j.runner.Sandbox.Mounts, sandbox.Mount{Path: data, Access: sandbox.Discard}) {
		t.Errorf("in the sandbox: %v, %+v", err, j.runner.Sandbox)
	}
}
