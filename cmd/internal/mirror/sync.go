package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// errStale means that an issue was deleted, moved or stripped of its marker after it was listed.
var errStale = errors.New("the issue has changed")

type mirror struct {
	options
	out *screen
	// gh is the GitHub client, or nil if no token was given.
	gh         *client
	identified bool
	prd        key
	// issues holds the issues for each PRD or task, oldest first. It is nil until they are listed.
	issues map[subject][]*issue
	// doubted is set after a write with no clear answer, which may still take effect.
	doubted bool
	// refused names the issues that GitHub refused to change in the latest pass.
	refused []string
	said    map[string]bool
	changes int
}

func newMirror(o options, out *screen) (m *mirror, err error) {
	m = &mirror{options: o, out: out, said: map[string]bool{}}
	if o.token != "" {
		m.gh, err = newClient(o, out)
	}
	return m, err
}

func (m *mirror) repo() string { return m.owner + "/" + m.name }

// sync brings the issues into line with the report.
func (m *mirror) sync(ctx context.Context, r *report) error {
	if !m.postOutput {
		r = r.withoutOutput()
	}
	m.prd, m.doubted = keyOf(r.Path), false // the whole path, since two PRDs may share a short name
	if err := m.pass(ctx, r); err != nil || !m.doubted {
		return err
	}
	// A write with no clear answer may have taken effect after it was retried. A second pass finds and
	// closes the duplicate.
	m.forget()
	return m.pass(ctx, r)
}

func (m *mirror) pass(ctx context.Context, r *report) error {
	m.refused = nil
	wanted := map[key]bool{prdItem: true}
	for _, t := range r.Tasks {
		wanted[taskItem(t.ID)] = true
		if err := m.settle(ctx, wantTask(r, t), true); err != nil {
			return err
		}
	}
	if err := m.loadIssues(ctx); err != nil {
		return err
	}
	byNumber := func(a, b subject) int { return m.issues[a][0].number - m.issues[b][0].number }
	for _, s := range slices.SortedFunc(maps.Keys(m.issues), byNumber) {
		if s.prd == m.prd && !wanted[s.item] {
			if err := m.settle(ctx, wantRemoved(r, s.item), false); err != nil {
				return err
			}
		}
	}
	return m.settle(ctx, wantPRD(r, func(item key) int {
		if found := m.issues[subject{m.prd, item}]; found != nil {
			return cmp.Or(found[0].number, -1) // in a dry run a new issue has no number, but the checklist still changes
		}
		return 0
	}), true)
}

// settle retries until the issue for one task or PRD matches w. It never resends a failed write as it was:
// each try works out again what is missing. It opens a missing issue only if create is set.
func (m *mirror) settle(ctx context.Context, w want, create bool) error {
	for stale := 0; ; {
		if err := m.loadIssues(ctx); err != nil {
			return err
		}
		err := m.try(ctx, w, create)
		status := refusedWith(err)
		gone := slices.Contains([]int{http.StatusMovedPermanently, http.StatusNotFound, http.StatusGone}, status)
		locked := status == http.StatusForbidden && strings.Contains(err.Error(), "locked")
		switch {
		case err == nil:
			if m.gh != nil {
				m.gh.failedWrites = 0
			}
			return nil
		case errors.Is(err, errLimited):
		case errors.Is(err, errDoubtful):
			m.doubted = true
			m.forget()
		case stale < 2 && (errors.Is(err, errStale) || gone):
			stale++
			m.forget()
		case errors.Is(err, errStale), status == http.StatusUnprocessableEntity, locked:
			// The trouble is with this issue alone, and need not hold up the others.
			m.warnOnce(fmt.Sprintf("%s: %v", w.name, err))
			m.refused = append(m.refused, w.name)
			return nil
		default:
			return m.withAdvice(err)
		}
	}
}

func (m *mirror) try(ctx context.Context, w want, create bool) error {
	s := subject{m.prd, w.item}
	if m.issues[s] == nil {
		if !create {
			return nil
		}
		i, err := m.create(ctx, w)
		if err != nil {
			return err
		}
		m.issues[s] = []*issue{i}
	}
	oldest := m.issues[s][0]
	// Update before commenting, so that an issue that is locked against comments still shows its status.
	if err := m.update(ctx, oldest, w); err != nil {
		return err
	}
	for _, later := range m.issues[s][1:] {
		if err := m.update(ctx, later, wantDuplicate(w.item, oldest.number)); err != nil {
			return err
		}
	}
	return m.comment(ctx, oldest, w)
}

func (m *mirror) create(ctx context.Context, w want) (*issue, error) {
	i := &issue{marked: marked{marker: w.marker(m.prd)}, posted: map[key]bool{}}
	i.state = open // GitHub cannot create an issue as closed
	var made *github.Issue
	err := m.change(ctx, "create", i, w, string(w.status), func() (resp *github.Response, err error) {
		made, resp, err = m.gh.Issues.Create(ctx, m.owner, m.name,
			github.CreateIssueRequest{Title: w.title, Body: new(i.body(w.lines)), Labels: w.labels()})
		if err == nil && !i.take(made) {
			err = errors.New("the answer is not the new issue")
		}
		return resp, err
	})
	if err != nil || !m.apply {
		return i, err
	}
	if !m.trusts(made.User) {
		return nil, fail(cannotStart, "the token writes as %[1]s, whose issues would not be recognised again; pass --author '%[1]s'",
			made.GetUser().GetLogin())
	}
	if len(i.labels) == 0 {
		m.warnOnce("GitHub dropped the status label; labels need a token with push access")
	}
	return i, nil
}

// target returns the marker that the issue should have.
func (i *issue) target(w want) marker {
	to := w.marker(i.prd)
	if w.title == "" {
		to.title = i.title
	}
	return to
}

// update changes text, title, label and state in one write, along with the marker that records it.
func (m *mirror) update(ctx context.Context, i *issue, w want) error {
	if i.marker != i.target(w) && m.apply {
		if err := m.refresh(ctx, i); err != nil {
			return err
		}
	}
	to := i.marked
	to.marker = i.target(w)
	if to.marker == i.marker {
		return nil
	}
	verb, edit := "update", github.UpdateIssueRequest{Body: new(to.body(w.lines)), Labels: relabel(i.labels, w.labels())}
	if to.title != i.title {
		edit.Title = &w.title
	}
	switch to.state {
	case i.state:
	case open:
		verb, edit.State = "reopen", new("open")
	default:
		verb, edit.State, edit.StateReason = "close", new("closed"), new(string(to.state))
	}
	err := m.change(ctx, verb, i, w, cmp.Or(string(w.status), "not planned"), func() (*github.Response, error) {
		_, resp, err := m.gh.Issues.Update(ctx, m.owner, m.name, i.number, edit)
		return resp, err
	})
	if err == nil {
		i.marked = to
	}
	return err
}

// refresh reads an issue again just before a write, so that text which people have added is kept.
func (m *mirror) refresh(ctx context.Context, i *issue) error {
	if err := m.gh.until(ctx, m.gh.nextWrite); err != nil {
		return err
	}
	now, _, err := read(ctx, m.gh, func() (*github.Issue, *github.Response, error) {
		return m.gh.Issues.Get(ctx, m.owner, m.name, i.number)
	})
	if was := (subject{i.prd, i.item}); err == nil && (!i.take(now) || was != subject{i.prd, i.item}) {
		return errStale
	}
	return err
}

// relabel replaces the mirror's labels and keeps the others. It never returns nil, which the API would
// take as no change.
func relabel(labels, to []string) []string {
	kept := slices.DeleteFunc(append([]string{}, labels...), func(label string) bool {
		return slices.ContainsFunc(statuses, func(s status) bool { return strings.EqualFold(label, s.label()) })
	})
	return append(kept, to...)
}

func (m *mirror) comment(ctx context.Context, i *issue, w want) error {
	if i.posted == nil && len(w.notes) > 0 {
		if err := m.readComments(ctx, i, w); err != nil {
			return err
		}
	}
	for _, n := range w.notes {
		if i.posted[n.key] {
			continue
		}
		err := m.change(ctx, "comment", i, w, n.about, func() (*github.Response, error) {
			_, resp, err := m.gh.Issues.CreateComment(ctx, m.owner, m.name, i.number, github.IssueCommentRequest{Body: n.body()})
			return resp, err
		})
		if err != nil {
			return err
		}
		i.posted[n.key] = true
	}
	return nil
}

// change makes one write, if --apply was given, and prints a line for it. Every write goes through it.
func (m *mirror) change(ctx context.Context, verb string, i *issue, w want, detail string, do request) (err error) {
	if m.apply {
		if err = m.gh.write(ctx, do); err != nil && !errors.Is(err, errDoubtful) {
			return err
		}
	}
	number := "new"
	if i.number != 0 {
		number = fmt.Sprint("#", i.number)
	}
	if err != nil {
		detail += " (unconfirmed)"
	}
	m.changes++
	m.out.say("%-7s %-5s %s: %s", verb, number, w.name, detail)
	return err
}

func (m *mirror) warnOnce(text string) {
	if !m.said[text] {
		m.said[text] = true
		m.out.warn("%s", text)
	}
}

func (m *mirror) printSummary() error {
	changes := fmt.Sprint(m.changes, " changes")
	if m.changes == 1 {
		changes = "1 change"
	}
	switch {
	case m.refused != nil:
		return fail(unexpected, "GitHub refused changes to %s; mend that, and the same command carries on", strings.Join(m.refused, ", "))
	case m.changes == 0:
		m.out.say("%s is up to date.", m.repo())
	case m.apply:
		m.out.say("%s sent to %s.", changes, m.repo())
	default:
		m.out.say("%s planned for %s. Nothing was written; pass --apply to write.", changes, m.repo())
	}
	return nil
}
