// Package web shows runs in a browser: live from a server on loopback, or as
// one file. Both are the same page, and neither can change a run.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Server is the dashboard.
type Server struct {
	listener net.Listener
	token    string
	runs     *runs
}

// Listen opens the dashboard on a loopback address. It shows doc's run, or all of the project's runs
// if doc is the zero Document.
func Listen(address string, p *app.Project, doc app.Document) (*Server, error) {
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || !loopback(host) {
		return nil, exit.Errorf(exit.Usage, "--listen %s: the dashboard takes only a loopback address with a port, such as 127.0.0.1:8080; "+
			"from another machine, forward the port with `ssh -L`", address)
	}
	if strings.EqualFold(host, "localhost") { // a resolver could map the name to any address
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, exit.Errorf(exit.CannotStart, "%w; choose another port with --listen, or leave it out for any free one", err)
	}
	return &Server{listener: listener, token: rand.Text(), runs: newRuns(p, doc)}, nil
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return (err == nil && ip.IsLoopback()) || strings.EqualFold(host, "localhost")
}

// Link returns the page's address, which holds the token.
func (s *Server) Link() string { return "http://" + s.listener.Addr().String() + "/" + s.token + "/" }

// Serve handles HTTP requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{token}/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = writePage(w, nil)
	})
	routes.HandleFunc("GET /{token}/state", func(w http.ResponseWriter, r *http.Request) {
		// Use the server's context, not the request's: a cancelled read would have to start again from
		// the first event.
		if state := s.runs.state(ctx, r.FormValue("prd"), r.FormValue("seen")); state != nil {
			reply(w, r, state)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	})
	routes.HandleFunc("GET /{token}/task", func(w http.ResponseWriter, r *http.Request) {
		_, task := s.runs.task(r.Context(), r.FormValue("prd"), plan.TaskID(r.FormValue("id")))
		reply(w, r, task)
	})
	routes.HandleFunc("GET /{token}/activity", func(w http.ResponseWriter, r *http.Request) {
		reply(w, r, s.runs.activity(r.FormValue("prd")))
	})
	routes.HandleFunc("GET /{token}/diff", s.serveDiff)

	server := &http.Server{Handler: s.guard(routes), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy(true)+"; frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		// Refuse other host names, to prevent DNS rebinding. Any port is allowed, since it may be
		// forwarded.
		case !loopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "The dashboard answers only to a loopback address.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
			http.Error(w, "Open the whole link that `tenaz ui` printed. It changes at every start.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) serveDiff(w http.ResponseWriter, r *http.Request) {
	var found *diff
	if record, task := s.runs.task(r.Context(), r.FormValue("prd"), plan.TaskID(r.FormValue("id"))); task != nil {
		for _, a := range task.Attempts {
			if a.Diff != "" && a.Diff == r.FormValue("key") {
				found = readDiff(r.Context(), record, a.spans)
				break
			}
		}
	}
	reply(w, r, found)
}

func reply[T any](w http.ResponseWriter, r *http.Request, answer *T) {
	if answer == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}
