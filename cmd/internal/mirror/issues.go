package mirror

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// issue is a GitHub issue that this tool manages: a trusted account opened it, and its body has a hidden
// marker.
type issue struct {
	number int
	marked
	labels []string
	// posted holds the keys of the comments that the mirror has posted. It is nil until they have been
	// read.
	posted map[key]bool
}

func (i *issue) take(from *github.Issue) bool {
	m, ok := parseBody(from.GetBody())
	if !ok {
		return false
	}
	i.number, i.marked, i.labels = from.GetNumber(), m, nil
	for _, label := range from.Labels {
		i.labels = append(i.labels, label.GetName())
	}
	if i.posted == nil && from.Comments != nil && *from.Comments == 0 {
		i.posted = map[key]bool{}
	}
	return true
}

// subject identifies what an issue mirrors. prd is the key of a PRD. item is the key of one of its tasks,
// or prdItem for the PRD's own issue.
type subject struct{ prd, item key }

func (m *mirror) trusts(u *github.User) bool {
	return slices.ContainsFunc(m.authors, func(login string) bool { return strings.EqualFold(login, u.GetLogin()) })
}

func (m *mirror) identify(ctx context.Context) error {
	self, _, err := read(ctx, m.gh, func() (*github.User, *github.Response, error) { return m.gh.Users.Get(ctx, "") })
	switch status := refusedWith(err); {
	case err == nil && self.GetLogin() != "":
		m.authors = append(m.authors, self.GetLogin())
	case err == nil, status == http.StatusNotFound:
		return fail(cannotStart, "%s is not GitHub's API; for GitHub Enterprise Server pass --api-url https://HOST/api/v3", m.api)
	case status != http.StatusForbidden:
		return m.withAdvice(err)
	// GitHub answers 403 when an app's token asks for its own account.
	case len(m.authors) > 0:
	case m.inActions:
		m.authors = []string{actionsBot}
	default:
		return fail(cannotStart, "cannot tell whose token this is: %v; for an app's, pass --author 'NAME[bot]'", err)
	}
	m.identified = true
	return nil
}

// forget drops the cached issues, so that they are listed again.
func (m *mirror) forget() { m.issues = nil }

// loadIssues lists the repository's issues that have a marker, unless they are cached.
func (m *mirror) loadIssues(ctx context.Context) error {
	if m.issues != nil {
		return nil
	}
	if m.gh == nil {
		m.warnOnce("with no GITHUB_TOKEN or GH_TOKEN, GitHub is not read: this is the plan for a repository with no issues")
		m.issues = map[subject][]*issue{}
		return nil
	}
	if !m.identified {
		if err := m.identify(ctx); err != nil {
			return err
		}
	}
	// List the oldest first, so that an issue opened meanwhile does not shift the pages.
	all, err := list[github.Issue](ctx, m.gh, fmt.Sprintf("repos/%s/issues?state=all&sort=created&direction=asc&per_page=100", m.repo()))
	if err != nil {
		return m.withAdvice(err)
	}
	slices.SortFunc(all, func(a, b *github.Issue) int { return a.GetNumber() - b.GetNumber() })
	all = slices.CompactFunc(all, func(a, b *github.Issue) bool { return a.GetNumber() == b.GetNumber() })
	m.issues = map[subject][]*issue{}
	for _, found := range all {
		i := new(issue)
		switch {
		case found == nil || found.IsPullRequest() || !i.take(found):
		case m.trusts(found.User):
			s := subject{i.prd, i.item}
			m.issues[s] = append(m.issues[s], i)
		case i.prd == m.prd:
			m.warnOnce(fmt.Sprintf("ignoring the markers of %[1]s; if that account mirrored this PRD, pass --author '%[1]s'", found.GetUser().GetLogin()))
		}
	}
	return nil
}

// readComments records which of the mirror's comments an issue has, and deletes duplicates of them.
func (m *mirror) readComments(ctx context.Context, i *issue, w want) error {
	comments, err := list[github.IssueComment](ctx, m.gh, fmt.Sprintf("repos/%s/issues/%d/comments?per_page=100", m.repo(), i.number))
	if err != nil {
		return err
	}
	posted, first := map[key]bool{}, map[string]int64{}
	for _, c := range comments { // they come oldest first
		found := commentMarker.FindStringSubmatch(c.GetBody())
		if found == nil || !m.trusts(c.User) {
			continue
		}
		posted[key(found[1])] = true
		// Delete only exact duplicates. One that differs may have been edited by a person.
		if id, seen := first[c.GetBody()]; !seen || id == c.GetID() {
			first[c.GetBody()] = c.GetID()
			continue
		}
		err := m.change(ctx, "delete", i, w, fmt.Sprint("repeated comment ", c.GetID()), func() (*github.Response, error) {
			return m.gh.Issues.DeleteComment(ctx, m.owner, m.name, c.GetID())
		})
		if err != nil {
			return err
		}
	}
	i.posted = posted
	return nil
}

func (m *mirror) withAdvice(err error) error {
	switch status := refusedWith(err); {
	case status == 0:
		return err
	case status == http.StatusUnauthorized:
		return fail(cannotStart, "%v; put a valid token in GITHUB_TOKEN or GH_TOKEN", err)
	case status < 400:
		return fail(cannotStart, "%v: %s has moved; pass its new name with --repo, or check --api-url", err, m.repo())
	}
	return fail(cannotStart, "%v; check that %s exists, has issues turned on, and lets the token read and write them", err, m.repo())
}
