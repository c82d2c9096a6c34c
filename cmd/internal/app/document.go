package app

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Document is a PRD that may or may not be on disk.
type Document struct {
	// Name is the path as the user gave it.
	Name string
	// File is the absolute path. Path is relative to the repository root.
	File, Path string
	// root is the repository root.
	root string
}

// Locate resolves a PRD's name from the working directory, or failing that
// from the root.
func (p *Project) Locate(name string) (Document, error) {
	file, err := filepath.Abs(name)
	if err != nil {
		return Document{}, err
	}
	if _, err := os.Stat(file); err != nil && !filepath.IsAbs(name) {
		_, err := os.Stat(filepath.Join(p.Root, name))
		if cwd, _ := os.Getwd(); err == nil || !strings.HasPrefix(resolve(cwd)+"/", p.Root+"/") {
			file = filepath.Join(p.Root, name)
		}
	}
	file = filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
	path, err := filepath.Rel(p.Root, file)
	return Document{Name: name, File: file, Path: filepath.ToSlash(path), root: p.Root}, err
}

// resolve follows the symbolic links in a path, which need not exist.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// Source is a PRD as read from disk.
type Source struct {
	workflow.PRD
	Content []byte
	Plan    plan.Plan
	// Problems stop the PRD from being run. Warnings do not.
	Problems, Warnings []plan.Problem
}

// Read parses the document. Its error matches fs.ErrNotExist for a missing file.
func (d Document) Read() (Source, error) {
	content, err := storage.ReadAtMost(d.File, plan.MaxBytes+1)
	if errors.Is(err, fs.ErrNotExist) {
		return Source{}, exit.Errorf(exit.Usage, "%s: %w; give the path of a PRD", d.Name, fs.ErrNotExist)
	} else if err != nil {
		return Source{}, exit.Errorf(exit.Usage, "cannot read the PRD: %w", err)
	}
	s := parse(d.Path, content)
	s.Problems = append(s.Problems, addHeldOutFiles(d.root, s.Plan)...)
	return s, nil
}

func parse(path string, content []byte) Source {
	s := Source{PRD: workflow.PRD{Path: path, Hash: fmt.Sprintf("%x", sha1.Sum(content))}, Content: content}
	s.Plan, s.Problems = plan.Parse(content)
	s.Warnings = s.Plan.Warnings
	return s
}

// Describe formats a problem as "file:line: message".
func (d Document) Describe(p plan.Problem) string {
	return fmt.Sprintf("%s:%d: %s", d.Name, max(p.Line, 1), p.Message)
}

// ProblemsError lists mistakes in a file, each with its path and line.
type ProblemsError []string

func (e ProblemsError) Error() string { return strings.Join(e, "\n") }

// Refuse returns the error for a document with problems, or nil without any.
func (d Document) Refuse(problems []plan.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	var lines ProblemsError
	for _, p := range problems {
		lines = append(lines, d.Describe(p))
	}
	return &exit.Error{Code: exit.Usage, Err: lines}
}

// Finding is Describe with a severity and the problem's family.
func (d Document) Finding(severity string, p plan.Problem) string {
	p.Message = fmt.Sprintf("%s: %s [%s]", severity, p.Message, p.Family)
	return d.Describe(p)
}
