package activities

import (
	"context"
	"io"
	"slices"

	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/storage/tree"
	"github.com/tenaz/tenaz/workflow/step"
)

// Text leaves a step as its result, its error, its progress or a transcript. This file masks the first
// three, and modelCall.storeTranscript the last. Code that shortens text must mask it first, since
// half a secret is not recognised.

const maxDotenv = 1 << 20

// learnSecrets reads the dotenv files in the work tree and in the user's checkout, so that their
// values are masked. An error in listing them is ignored here, because it also fails the step's
// snapshot.
func (j job) learnSecrets() {
	for _, repo := range slices.Compact([]*tree.Repo{j.executor.repo, j.repo}) {
		if repo != nil {
			files, _ := repo.Private(j.keep, j.Base.Rules)
			learnFrom(files)
		}
	}
}

// learnNewSecrets is like learnSecrets, but also finds a dotenv file that was made since the last snapshot.
func (j job) learnNewSecrets() {
	j.repo.Relist()
	j.learnSecrets()
}

func learnSecretsAt(ctx context.Context, root string) error {
	checkout, err := storage.Find(ctx, root)
	if err != nil {
		return err
	}
	files, err := tree.Private(ctx, checkout)
	learnFrom(files)
	return err
}

// learnFrom reads the secrets in the dotenv files among files. It skips one that cannot be read, since
// no check can print that.
func learnFrom(files []string) {
	for _, file := range files {
		if !secret.IsDotenv(file) {
			continue
		}
		if content, err := storage.ReadAtMost(file, maxDotenv); err == nil {
			secret.Learn(content)
		}
	}
}

// WriteMasked copies to w what write produces, with the checkout's secrets masked.
func WriteMasked(ctx context.Context, w io.Writer, repo *tree.Repo, rules step.Rules, write func(io.Writer) error) error {
	files, err := repo.Private(ctx, rules)
	if err != nil {
		return err
	}
	learnFrom(files)
	masked := secret.NewWriter(w)
	if err := write(masked); err != nil {
		return err
	}
	return masked.Flush()
}

// maskResult masks the text in a result. Values that later steps compare stay exact: paths, hints, and
// the test names in a baseline.
func maskResult(r *step.Result) {
	if c := r.Checked; c != nil {
		maskChecks(c.Checks)
	}
	if c := r.Called; c != nil {
		c.Outside = maskAll(c.Outside)
		if c.Fault != nil {
			mask(&c.Fault.Message)
		}
	}
	if c := r.Covered; c != nil {
		for i := range c.Gaps {
			mask(&c.Gaps[i].Why)
		}
		maskFindings(c.Findings)
	}
	if g := r.Gated; g != nil {
		maskFindings(g.Failures)
		maskFindings(g.Findings)
		g.CanFail = maskAll(g.CanFail)
		for i := range g.Skipped {
			mask(&g.Skipped[i].Why)
		}
	}
	if r.Reasoned != nil {
		mask(&r.Reasoned.Discarded)
		maskFindings(r.Reasoned.Objections)
	}
	if c := r.Completed; c != nil {
		for i := range c.Unmet {
			maskCheck(&c.Unmet[i].Check)
		}
		maskChecks(c.Verification)
		if c.Command != nil {
			maskCheck(c.Command)
		}
	}
}

func maskFindings(findings []step.Finding) {
	for i := range findings {
		mask(&findings[i].Message)
	}
}

func maskChecks(checks []step.Check) {
	for i := range checks {
		maskCheck(&checks[i])
	}
}

func maskCheck(c *step.Check) {
	mask(&c.Message, &c.Stdout.Text, &c.Stderr.Text, &c.RedirectedTo)
	c.FailingTests = maskAll(c.FailingTests)
}

func mask(texts ...*string) {
	for _, text := range texts {
		*text = secret.Mask(*text)
	}
}

// maskAll returns a copy, since a baseline may share the slice.
func maskAll(texts []string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		mask(&texts[i])
	}
	return texts
}

// maskedError is an error whose message is masked.
type maskedError struct{ error }

func (e maskedError) Error() string { return secret.Mask(e.error.Error()) }
func (e maskedError) Unwrap() error { return e.error }

func maskError(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{err}
}

// maskedProgress masks checks. An agent's actions and output come masked already.
type maskedProgress struct{ step.Progress }

func (p maskedProgress) Checked(h step.Header, c step.Check) {
	maskCheck(&c)
	p.Progress.Checked(h, c)
}
