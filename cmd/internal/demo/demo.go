// Package demo creates a small Go project with a PRD and a scripted agent.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/tools/txtar"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage/git"
)

// PRD is the path of the demo's PRD in the project.
const PRD = "prd.md"

// project is a txtar archive, because Go cannot embed a folder that holds a go.mod.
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
	// The user's hooks, templates and signing keys must not apply to the demo.
	repo := git.Isolated(dir)
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"config", "user.name", "Tenaz demo"},
		{"config", "user.email", "demo@tenaz.invalid"},
		{"add", "--all"},
		{"commit", "--quiet", "--message=Start the invoice package"},
	} {
		if _, err := repo.Line(ctx, args...); err != nil {
			return "", fmt.Errorf("make the demo's repository: %w", err)
		}
	}
	return dir, nil
}
