package mirror

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenaz/tenaz/cmd/internal/mirror/mockgithub"
)

const secondaryLimit = "You have exceeded a secondary rate limit."

// stormy limits the second write, and answers 502 to the first new issue and the
// first comment after they took effect.
func stormy() mockgithub.Hook {
	var writes atomic.Int32
	var posted sync.Map
	return func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method != http.MethodGet && writes.Add(1) == 2 {
			w.Header().Set("Retry-After", "30")
			mockgithub.Refuse(w, http.StatusForbidden, secondaryLimit)
			return
		}
		if r.Method == http.MethodPost {
			if _, again := posted.LoadOrStore(strings.HasSuffix(r.URL.Path, "comments"), true); !again {
				serve(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusBadGateway)
				return
			}
		}
		serve(w, r)
	}
}

func TestAMishapAtAnyRequestLeavesOneIssuePerTask(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	early := reportOf(taskOf("a", inProgress, 1), taskOf("gone", pending, 0))
	late := finished("failed", taskOf("a", passed, 3), taskOf("b", failed, 1), taskOf("c", passed, 0))
	begin := func(t *testing.T) *world {
		w := newWorld(t)
		w.Add(mockgithub.Issue{Author: "someone", Title: "unrelated"})
		if err := w.try(t.Context(), early); err != nil {
			t.Fatal(err)
		}
		return w
	}
	calm := begin(t)
	calm.mirror(late)
	calm.shows("unrelated [] open 0", "a: A [tenaz:passed] completed 3", "gone: GONE [tenaz:removed] not_planned 0",
		"PRD: Shop [tenaz:failed] open 0", "b: B [tenaz:failed] open 1", "c: C [tenaz:passed] completed 0")

	for name, mishap := range map[string]struct{ killed, tookEffect bool }{
		"killed before": {true, false}, "killed after": {true, true}, "cut off before": {false, false}, "cut off after": {false, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for at := int32(1); ; at++ {
				w, storm := begin(t), stormy()
				ctx, kill := context.WithCancel(t.Context())
				var requests atomic.Int32
				w.Intercept(func(rw http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
					if requests.Add(1) != at {
						storm(rw, r, serve)
						return
					}
					if mishap.tookEffect {
						storm(httptest.NewRecorder(), r, serve)
					}
					if mishap.killed {
						kill()
					}
					panic(http.ErrAbortHandler)
				})
				err, reached := w.try(ctx, late), requests.Load() >= at
				kill()
				if (err != nil) != (reached && mishap.killed) {
					t.Fatalf("at request %d: %v", at, err)
				}
				if !reached {
					mustContain(t, w.output.String(), "502", "rate limit")
					return
				}
				if mishap.killed {
					w.mirror(late)
				}
				if !reflect.DeepEqual(w.Issues(), calm.Issues()) {
					t.Fatalf("at request %d:\n%+v\nwant:\n%+v", at, w.Issues(), calm.Issues())
				}
			}
		})
	}
}

func TestAWriteThatLandsLateIsCleanedUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var posts atomic.Int32
	w.Intercept(func(rw http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method == http.MethodPost {
			switch posts.Add(1) {
			case 1:
				rw.WriteHeader(http.StatusGatewayTimeout)
				return
			case 3:
				w.Add(w.Issues()[0])
			}
		}
		serve(rw, r)
	})
	w.mirror(reportOf(taskOf("a", pending, 0)))
	w.shows("a: A [tenaz:pending] open 0", "a: A [] not_planned 0", "PRD: Shop [tenaz:in-progress] open 0")
}

func TestItWaitsAsGitHubAsks(t *testing.T) {
	t.Parallel()
	date := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC) // far from the mirror's clock
	usedUp := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(date.Unix() + 900)}, "Date": {date.Format(http.TimeFormat)}}
	for name, c := range map[string]struct {
		status, times int
		header        http.Header
		// waits are the seconds after each such answer.
		waits  []int
		giveUp bool
	}{
		"retry-after":    {403, 1, http.Header{"Retry-After": {"7"}}, []int{7}, false},
		"primary":        {403, 1, usedUp, []int{901}, false},
		"the last of it": {201, 1, usedUp, []int{901}, false},
		"no header":      {403, 3, nil, []int{60, 120, 240}, false},
		"for ever":       {429, 99, nil, []int{60, 120, 240, 480, 960}, true},
		"for a week":     {429, 99, http.Header{"Retry-After": {"604800"}}, nil, true},
		"an outage":      {503, 99, nil, []int{2, 4, 8, 16, 32}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			var (
				mu              sync.Mutex
				waits           []int
				times           int
				held            bool
				last, lastWrite = time.Duration(0), -time.Second
			)
			w.Intercept(func(rw http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
				mu.Lock()
				defer mu.Unlock()
				if held {
					waits = append(waits, int((w.clock()-last)/time.Second))
				}
				if last, held = w.clock(), false; r.Method != http.MethodGet {
					if last-lastWrite < time.Second {
						t.Errorf("writes came %s apart", last-lastWrite)
					}
					lastWrite, held = last, times < c.times
				}
				if held {
					times++
					for name, values := range c.header {
						rw.Header()[name] = values
					}
				}
				if held && c.status >= 400 {
					mockgithub.Refuse(rw, c.status, secondaryLimit)
					return
				}
				serve(rw, r)
			})
			if r := reportOf(taskOf("a", passed, 1)); c.giveUp {
				mustFail(t, w.try(t.Context(), r), paused, "carries on later")
			} else {
				w.mirror(r)
				w.shows("a: A [tenaz:passed] completed 1", "PRD: Shop [tenaz:in-progress] open 0")
			}
			mu.Lock()
			defer mu.Unlock()
			if !slices.Equal(waits, c.waits) {
				t.Errorf("it waited %v, want %v", waits, c.waits)
			}
		})
	}
}

// answering gives one kind of request its own answer.
func answering(request string, answer http.HandlerFunc) mockgithub.Hook {
	return func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method+" "+r.URL.Path == request {
			serve = answer
		}
		serve(w, r)
	}
}

func refusing(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { mockgithub.Refuse(w, status, "No") }
}

func TestARefusalNamesItsCure(t *testing.T) {
	t.Parallel()
	const issues = " /repos/" + mockgithub.Repo + "/issues"
	elsewhere := mockgithub.New(t)
	elsewhere.Intercept(func(http.ResponseWriter, *http.Request, http.HandlerFunc) { t.Error("it left the API's host") })
	for _, c := range []struct {
		request string
		answer  http.HandlerFunc
		code    exitCode
		cure    string
	}{
		{"GET /user", refusing(401), cannotStart, "valid token"},
		{"GET /user", refusing(403), cannotStart, "--author"},
		{"GET /user", refusing(404), cannotStart, "/api/v3"},
		{"GET /user", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, cannotStart, "cannot reach"},
		{"GET" + issues, refusing(404), cannotStart, "acme/shop exists"},
		{"POST" + issues, refusing(403), cannotStart, "read and write"},
		{"POST" + issues, refusing(410), cannotStart, "issues turned on"},
		{"GET" + issues, func(http.ResponseWriter, *http.Request) {}, paused, "no list"},
		{"POST" + issues, http.RedirectHandler(elsewhere.URL, http.StatusMovedPermanently).ServeHTTP, cannotStart, "has moved"},
		{"GET" + issues, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", "<"+elsewhere.URL+`>; rel="next"`)
			fmt.Fprint(w, "[]")
		}, unexpected, "--api-url"},
	} {
		w := newWorld(t)
		w.Intercept(answering(c.request, c.answer))
		mustFail(t, w.try(t.Context(), reportOf(taskOf("a", pending, 0))), c.code, c.cure)
		w.shows()
	}
}

func TestAnAppsTokenIsToldWhoItIs(t *testing.T) {
	t.Parallel()
	w, r := newWorld(t), reportOf(taskOf("a", pending, 0))
	w.Intercept(answering("GET /user", refusing(http.StatusForbidden)))
	w.env["GITHUB_ACTIONS"] = "true" // but the token is not the workflow's own
	mustFail(t, w.try(t.Context(), r), cannotStart, "--author '"+mockgithub.Login+"'")
	w.flags = append(w.flags, "--author", mockgithub.Login)
	w.mirror(r)
	w.shows("a: A [tenaz:pending] open 0", "PRD: Shop [tenaz:in-progress] open 0")
}
