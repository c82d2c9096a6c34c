// Package mockgithub stands in for the issues of one GitHub repository, on loopback, in tests.
package mockgithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"
	"github.com/samber/lo"
)

// The values with which a client connects to the mock.
const (
	Repo  = "acme/shop"
	Login = "mirror-bot"
	Token = "dummy-token-for-the-mock"
)

const pageSize = 2

// Issue is an issue, or a pull request.
type Issue struct {
	Author, Title, Body string
	Labels              []string
	// Closed is the reason for which the issue was closed, or empty if it is open.
	Closed              string
	PullRequest, Locked bool
	Deleted             bool
	Comments            []Comment
}

// Comment is a comment on an issue.
type Comment struct {
	ID           int
	Author, Body string
}

// Hook intercepts each request. It must call serve for the request to take effect.
type Hook func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc)

// Server is a mock of GitHub's issues API.
type Server struct {
	URL string

	mu       sync.Mutex
	hook     Hook
	issues   []*Issue
	writes   int
	comments int
}

// New starts a server that lasts as long as the test.
func New(tb testing.TB) *Server {
	s := new(Server)
	mux := http.NewServeMux()
	const issues = "/repos/" + Repo + "/issues"
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, user(Login)) })
	mux.HandleFunc("GET "+issues, s.list)
	mux.HandleFunc("POST "+issues, s.create)
	mux.HandleFunc("GET "+issues+"/{n}", s.on(func(w http.ResponseWriter, _ *http.Request, n int) { reply(w, http.StatusOK, s.wire(n)) }))
	mux.HandleFunc("PATCH "+issues+"/{n}", s.on(s.update))
	mux.HandleFunc("GET "+issues+"/{n}/comments", s.on(s.listComments))
	mux.HandleFunc("POST "+issues+"/{n}/comments", s.on(s.comment))
	mux.HandleFunc("DELETE "+issues+"/comments/{id}", s.deleteComment)
	serve := func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+Token {
			Refuse(w, http.StatusUnauthorized, "Bad credentials")
			return
		}
		if r.Method != http.MethodGet {
			s.writes++
		}
		mux.ServeHTTP(w, r)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		hook := s.hook
		s.mu.Unlock()
		if hook == nil {
			serve(w, r)
		} else {
			hook(w, r, serve)
		}
	}))
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Intercept sets the hook, or with nil removes it.
func (s *Server) Intercept(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Add adds an issue as a person would.
func (s *Server) Add(i Issue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issues = append(s.issues, &i)
}

// Edit changes an issue as a person would.
func (s *Server) Edit(number int, edit func(*Issue)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(s.issues[number-1])
}

// Issues returns a copy of every issue, in order of number.
func (s *Server) Issues() []Issue {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Issue
	for _, i := range s.issues {
		c := *i
		c.Labels, c.Comments = slices.Clone(i.Labels), slices.Clone(i.Comments)
		all = append(all, c)
	}
	return all
}

// Writes counts the requests other than reads that got past the hook.
func (s *Server) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// Refuse answers with an error in GitHub's form.
func Refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have been killed
}

// edit is the body of a request that writes an issue or a comment.
type edit struct {
	Title, Body *string
	Labels      []string
	State       string
	Reason      string `json:"state_reason"`
}

func user(login string) *github.User { return &github.User{Login: &login} }

func (c Comment) wire() github.IssueComment {
	return github.IssueComment{ID: new(int64(c.ID)), User: user(c.Author), Body: &c.Body}
}

func (s *Server) wire(n int) github.Issue {
	i := s.issues[n-1]
	out := github.Issue{Number: &n, User: user(i.Author), Title: &i.Title, Body: &i.Body, Comments: new(len(i.Comments))}
	for _, name := range i.Labels {
		out.Labels = append(out.Labels, &github.Label{Name: name})
	}
	if i.PullRequest {
		out.PullRequestLinks = &github.PullRequestLinks{}
	}
	return out
}

func (s *Server) on(handle func(http.ResponseWriter, *http.Request, int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch n, _ := strconv.Atoi(r.PathValue("n")); {
		case n < 1 || n > len(s.issues):
			Refuse(w, http.StatusNotFound, "Not Found")
		case s.issues[n-1].Deleted:
			Refuse(w, http.StatusGone, "This issue was deleted")
		default:
			handle(w, r, n)
		}
	}
}

// page writes one page of a listing. It uses a cursor, so a client must follow the Link header to get
// the rest.
func page[T any](w http.ResponseWriter, r *http.Request, all []T) {
	query := r.URL.Query()
	var from int
	_, _ = fmt.Sscanf(query.Get("after"), "cursor%d", &from) // with no cursor, from stays 0
	from = min(from, len(all))
	to := min(from+pageSize, len(all))
	if to < len(all) {
		query.Set("after", fmt.Sprint("cursor", to))
		address := "http://" + r.Host + r.URL.Path
		w.Header().Set("Link", fmt.Sprintf(`<%s>; rel="first", <%s?%s>; rel="next"`, address, address, query.Encode()))
	}
	reply(w, http.StatusOK, append([]T{}, all[from:to]...))
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	var all []github.Issue
	for n, i := range s.issues {
		if !i.Deleted && (i.Closed == "" || r.URL.Query().Get("state") == "all") {
			all = append(all, s.wire(n+1))
		}
	}
	if r.URL.Query().Get("direction") != "asc" {
		slices.Reverse(all)
	}
	page(w, r, all)
}

func decode(w http.ResponseWriter, r *http.Request) (e edit, ok bool) {
	tooLong := func(text *string, limit int) bool { return text != nil && utf8.RuneCountInString(*text) > limit }
	if json.NewDecoder(r.Body).Decode(&e) != nil || e.Body == nil || tooLong(e.Body, 65536) || tooLong(e.Title, 256) ||
		(e.Title != nil && *e.Title == "") {
		Refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return e, false
	}
	return e, true
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	if e, ok := decode(w, r); ok {
		s.issues = append(s.issues, &Issue{Author: Login, Title: *e.Title, Body: *e.Body, Labels: e.Labels})
		reply(w, http.StatusCreated, s.wire(len(s.issues)))
	}
}

func (s *Server) update(w http.ResponseWriter, r *http.Request, n int) {
	e, ok := decode(w, r)
	if !ok {
		return
	}
	i := s.issues[n-1]
	i.Body = *e.Body
	if e.Title != nil {
		i.Title = *e.Title
	}
	if e.Labels != nil {
		i.Labels = e.Labels
	}
	if e.State != "" {
		i.Closed = e.Reason
	}
	reply(w, http.StatusOK, s.wire(n))
}

func (s *Server) listComments(w http.ResponseWriter, r *http.Request, n int) {
	page(w, r, lo.Map(s.issues[n-1].Comments, func(c Comment, _ int) github.IssueComment { return c.wire() }))
}

func (s *Server) comment(w http.ResponseWriter, r *http.Request, n int) {
	i := s.issues[n-1]
	if i.Locked {
		Refuse(w, http.StatusForbidden, "Unable to create comment because issue is locked.")
	} else if e, ok := decode(w, r); ok {
		s.comments++
		c := Comment{s.comments, Login, *e.Body}
		i.Comments = append(i.Comments, c)
		reply(w, http.StatusCreated, c.wire())
	}
}

func (s *Server) deleteComment(w http.ResponseWriter, r *http.Request) {
	for _, i := range s.issues {
		i.Comments = slices.DeleteFunc(i.Comments, func(c Comment) bool { return strconv.Itoa(c.ID) == r.PathValue("id") })
	}
	w.WriteHeader(http.StatusNoContent)
}
