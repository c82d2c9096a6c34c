// Package demo lays out a small Go project, its PRD and a scripted agent.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/tools/txtar"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
)

// PRD is the demo's PRD, from its root.
const PRD = "prd.md"

// An archive, because a folder that holds a go.mod cannot be embedded.
//
//go:embed project.txtar
var project []byte

// Create makes the project in a new temporary repository, and returns its path.
func Create(ctx context.Context) (string, error) {
	for _, program := range []string{"git", "go"} {
		if _, err := exec.LookPath(program); err != nil {
			return "", exit.Errorf(exit.CannotStart, "the demo runs Go tests in a git repository, so it needs %s on PATH", program)
		}
	}
	files, err := txtar.FS(txtar.Parse(project))
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "tenaz-demo-")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"add", "--all"},
		{"-c", "user.name=Tenaz demo", "-c", "user.email=demo@tenaz.invalid", "commit", "--quiet", "--message=Start the invoice package"},
	} {
		git := exec.CommandContext(ctx, "git", args...)
		// The user's hooks, templates and signing keys have no business here.
		git.Dir, git.Env = dir, append(storage.GitEnv(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if out, err := git.CombinedOutput(); err != nil {
			return "", fmt.Errorf("make the demo's repository: %w: %s", err, out)
		}
	}
	return dir, nil
}
