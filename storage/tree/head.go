package tree

import (
	"bufio"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tenaz/tenaz/storage/git"
	"github.com/tenaz/tenaz/workflow/step"
)

// Head returns the commit that is checked out. It is empty outside git and
// before the first commit.
func (r *Repo) Head(ctx context.Context) (step.Commit, error) {
	user, inGit := r.user()
	if !inGit {
		return "", nil
	}
	// Head is called for every step of a run, so one git process is reused. It rereads the refs for each
	// request.
	lookup, _ := r.headLookups.LoadOrStore(user.gitDir, user.Batch("cat-file", "--batch-check=%(objectname)"))
	var line string
	err := lookup.(*git.Batch).Ask(ctx, "HEAD^{commit}\n", func(reply *bufio.Reader) (err error) {
		line, err = reply.ReadString('\n')
		return err
	})
	if err != nil || strings.HasSuffix(line, " missing\n") {
		return "", err
	}
	return step.Commit(strings.TrimSpace(line)), nil
}

// Branch returns the branch that is checked out. Every landing asks, so git is not started while the file HEAD
// names the very branch that git gave last.
func (r *Repo) Branch(ctx context.Context) (step.Branch, error) {
	user, inGit := r.user()
	if !inGit {
		return "", nil
	}
	ref, _ := r.lastHeadRef.Load().(string)
	if readText(filepath.Join(user.gitDir, "HEAD"), 0) != "ref: "+ref+"\n" {
		var err error
		if ref, err = user.Line(ctx, "symbolic-ref", "--quiet", "HEAD"); err != nil && git.ExitCode(err) != git.No {
			return "", err
		}
		r.lastHeadRef.Store(ref)
	}
	return step.Branch(strings.TrimPrefix(ref, "refs/heads/")), nil
}

// HeadAt returns the commit that was checked out at t, if the reflog reaches
// back that far. The reflog counts whole seconds, so a move in the same second
// as t is taken to have come before it.
func (r *Repo) HeadAt(ctx context.Context, t time.Time) (step.Commit, bool) {
	user, inGit := r.user()
	if !inGit {
		return "", false
	}
	log, err := user.Line(ctx,
		"log", "--walk-reflogs", "--no-show-signature", "--encoding=UTF-8", "--date=unix", "--format=%H %gd", "HEAD", "--")
	if err != nil {
		return "", false
	}
	for line := range strings.SplitSeq(log, "\n") {
		id, when, _ := strings.Cut(strings.TrimSuffix(line, "}"), " HEAD@{")
		if seconds, err := strconv.ParseInt(when, 10, 64); err == nil && seconds <= t.Unix() {
			return step.Commit(id), true
		}
	}
	return "", false
}

// Resolve returns the commit that a branch, tag, id or other revision names.
func (r *Repo) Resolve(ctx context.Context, rev string) (step.Commit, error) {
	user, inGit := r.user()
	if !inGit {
		return "", fmt.Errorf("cannot look up %q: %s is not a git repository", rev, r.checkout.Root)
	}
	// Resolve the revision before adding ^{commit}, since one such as ":/text" would take that as part of its
	// text.
	id, err := user.find(ctx, rev)
	if id != "" {
		id, err = user.find(ctx, string(id)+"^{commit}")
	}
	if err != nil {
		return "", fmt.Errorf("look up %q: %w", rev, err)
	}
	if id == "" {
		return "", fmt.Errorf("%q names no commit in %s: give a branch, a tag or a commit id", rev, r.checkout.Root)
	}
	return id, nil
}

// find returns the object that rev names, or "" if there is none.
func (u userRepo) find(ctx context.Context, rev string) (step.Commit, error) {
	id, err := u.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	// Git accepts an exclusion such as "^HEAD", and prints it with its caret.
	if git.ExitCode(err) == git.No || strings.HasPrefix(id, "^") {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return step.Commit(id), nil
}
