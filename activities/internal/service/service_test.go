package service

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Services are tested with real servers in package check.

func TestMain(m *testing.M) {
	// net/http reads these once. Nothing here connects to the proxy.
	for name, value := range map[string]string{"HTTP_PROXY": "http://proxy.invalid", "NO_PROXY": "", "no_proxy": ""} {
		_ = os.Setenv(name, value)
	}
	goleak.VerifyTestMain(m)
}

func TestWhichHintsNameAService(t *testing.T) {
	for _, c := range []struct {
		ready      string
		named, not []string
	}{
		{
			ready: "http://localhost:8080/health",
			named: []string{
				"GET http://127.0.0.1:8080/x", "GET http://[::1]:8080", "GET http://LOCALHOST:8080",
				"curl -s localhost:8080", "curl 'http://user:pw@127.0.0.1:8080/a?b' | jq .", `test "$(curl "http://[::1]:8080")" = ok`,
				"URL=http://localhost:8080 ./smoke.sh", "./client --url=localhost:8080", "nc -z localhost 8080", "sh -c 'curl localhost:8080/'",
			},
			not: []string{
				"GET http://localhost/", "GET http://localhost:80", "GET http://localhost:18080", "GET http://other.test:8080",
				"curl localhost:808", "curl localhost:80800", "curl notlocalhost:8080", "true # localhost:8080", "curl localhost:$PORT",
			},
		},
		{
			ready: "http://127.0.0.1/",
			named: []string{"GET http://localhost:80/x", "curl http://localhost/x", "curl localhost/x"},
			not:   []string{"GET https://localhost/", "curl localhost:8080", "curl http://localhost:$PORT", "grep localhost hosts"},
		},
	} {
		for _, text := range slices.Concat(c.named, c.not) {
			h := plan.Hint{Kind: plan.Shell, Command: text}
			if url, ok := strings.CutPrefix(text, "GET "); ok {
				h = plan.Hint{Kind: plan.HTTP, URL: url}
			}
			if got := slices.Contains(addressesIn(h), addressOf(c.ready)); got != slices.Contains(c.named, text) {
				t.Errorf("%s names %s: %v", text, c.ready, got)
			}
		}
	}
}

func TestThisMachineIsNeverReachedByProxy(t *testing.T) {
	for host, proxied := range map[string]bool{
		"localhost": false, "LocalHost": false, "app.localhost": false, "127.0.0.2": false, "[::1]": false, "0.0.0.0": false,
		"example.test": true,
	} {
		via, err := proxy(httptest.NewRequest(http.MethodGet, "http://"+host+":8080/", nil))
		if err != nil || (via != nil) != proxied {
			t.Errorf("%s: proxy %v, error %v", host, via, err)
		}
	}
}

func TestWhatCountsAsAnAnswer(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
	}))
	defer echo.Close()
	for status, ready := range map[string]bool{"200": true, "404": true, "500": true, "502": false, "503": false} {
		s := server{Service: config.Service{Ready: echo.URL + "/" + status}}
		if err := s.probe(t.Context()); (err == nil) != ready {
			t.Errorf("%s: %v", status, err)
		}
	}
}

func TestCancellingIsNoFailure(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	hint := plan.Hint{Kind: plan.HTTP, URL: closed.URL}
	pool := Launcher{
		Services: []config.Service{{Name: "api", Command: "sleep 600", Ready: closed.URL}},
		Dir:      t.TempDir(), Env: os.Environ(), Timeout: time.Hour,
	}.Pool([]plan.Hint{hint})
	defer pool.Stop()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := pool.Need(ctx, hint); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
