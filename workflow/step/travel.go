package step

import (
	"slices"
	"strings"
)

// Origin describes the user's checkout to a worker in another process, which cannot read it.
type Origin struct {
	// ID tells checkouts apart. Name is the base name of the checkout's folder.
	ID     string `json:"id"`
	Name   string `json:"name"`
	SHA256 bool   `json:"sha256,omitempty"`
	// Root and GitDir are set only for a worker on the same machine.
	Root   string `json:"root,omitempty"`
	GitDir string `json:"git_dir,omitempty"`
	// Hidden are the paths of sandbox.hide that lie in the checkout, relative to its root.
	Hidden []string `json:"hidden,omitempty"`
	// Rules are the ignore rules in force now, for a pre-flight.
	Rules Rules `json:"rules,omitempty"`
	// Lessons are the lessons for an agent's prompt.
	Lessons []Lesson `json:"advice,omitempty"`
}

// Lesson is the path and text of a lesson, for a prompt.
type Lesson struct {
	Path string `json:"path"`
	Body string `json:"body"`
}

// Artifacts are the ids of the trees, ignore rules and blobs that a step or a result refers to. Their
// content has to be copied between the run and a worker in another process.
type Artifacts struct {
	Trees []Tree  `json:"trees,omitempty"`
	Rules []Rules `json:"rules,omitempty"`
	Blobs []Blob  `json:"blobs,omitempty"`
	// Have are trees that the receiver holds, whose content need not travel.
	Have []Tree `json:"have,omitempty"`
}

// Empty reports whether there is nothing to send.
func (g Artifacts) Empty() bool { return len(g.Trees)+len(g.Rules)+len(g.Blobs) == 0 }

// Artifacts returns what a worker must hold to carry out an isolated step.
func (s Step) Artifacts() Artifacts {
	g := Artifacts{Trees: []Tree{s.Input, s.Base.Tree, s.Start}, Rules: []Rules{s.Base.Rules}}
	if s.Origin != nil {
		g.Rules = append(g.Rules, s.Origin.Rules)
	}
	if s.Preflight != nil {
		g.add(s.Preflight.Leftovers...)
	}
	if s.Apply != nil {
		g.add(*s.Apply)
	}
	return Artifacts{Trees: distinct(g.Trees, nil), Rules: distinct(g.Rules, nil)}
}

// Artifacts returns what a worker must send back with the result: all that the result refers to,
// except what came with the step. The worker and the run must get the same answer, so it does not
// depend on Origin, which only the worker's copy of the step has.
func (r Result) Artifacts(s Step) Artifacts {
	g := Artifacts{Trees: []Tree{r.Tree}}
	if c := r.Checked; c != nil {
		g.add(Edits{Base: c.Base.Tree, Rules: c.Base.Rules})
	}
	if r.Applied != nil {
		g.add(r.Applied.Done)
	}
	if c := r.Called; c != nil {
		g.Blobs = append(g.Blobs, c.Prompt.Blob, c.Stdout.Blob, c.Stderr.Blob)
	}
	if r.Reasoned != nil {
		g.Blobs = append(g.Blobs, r.Reasoned.Undone.Blob)
	}
	s.Origin = nil
	had := s.Artifacts()
	return Artifacts{Trees: distinct(g.Trees, had.Trees), Rules: distinct(g.Rules, had.Rules), Blobs: distinct(g.Blobs, nil), Have: had.Trees}
}

func (g *Artifacts) add(edits ...Edits) {
	for _, e := range edits {
		g.Trees, g.Rules = append(g.Trees, e.Base, e.Left), append(g.Rules, e.Rules)
	}
}

func distinct[ID ~string](ids, except []ID) []ID {
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id ID) bool { return id == "" || slices.Contains(except, id) })
}

// Program returns the agent CLI that a worker must have on its PATH to take the step. A pre-flight
// needs the executor's CLI, since the same worker goes on to call the agent. The result is empty if
// the step starts no call, or if the CLI is a script in the repository, which every worker receives.
func (s Step) Program() string {
	provider := s.Model.Provider
	if s.Kind == Preflight {
		provider = s.Settings.Roles.Executor.Provider
	}
	program := s.Settings.Program(provider).CLI
	if s.Collect || strings.Index(program, "/") > 0 {
		return ""
	}
	return program
}
