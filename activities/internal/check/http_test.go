package check

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
)

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestHTTP(t *testing.T) {
	c := newChecker(t, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusCreated)
		}
		fmt.Fprint(w, `{"status":"ok"}`)
	})
	expect(t, c, "http: HEAD "+url+" -> 200", passes)
	expect(t, c, "http: POST "+url+` -> 201 contains "\"status\":\"ok\""`, passes)
	expect(t, c, "http: GET "+url+` -> 200 contains "OK"`, plan.HTTPBodyMismatch, `"OK"`)
	got := expect(t, c, "http: GET "+url+` -> 404 contains "ok"`, plan.HTTPStatusMismatch, "200", "404")
	if got.Stdout.Text != `{"status":"ok"}` {
		t.Errorf("the body is not shown: %+v", got)
	}
}

func TestHTTPRedirects(t *testing.T) {
	c := newChecker(t, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if left, _ := strconv.Atoi(r.URL.Path[1:]); left > 0 {
			http.Redirect(w, r, strconv.Itoa(left-1), http.StatusFound)
		}
	})
	for _, want := range []struct {
		hint   string
		reason plan.Reason
		to     string
	}{
		{"/1 -> 302", passes, ""},
		{"/1 -> 200", plan.HTTPStatusMismatch, ""},
		{"/0 -> 200 follow", passes, ""},
		{"/1 -> 302 follow", plan.HTTPStatusMismatch, url + "/0"},
		{"/10 -> 200 follow", passes, url + "/0"},
		{"/11 -> 200 follow", plan.HTTPTransport, url + "/1"},
	} {
		if got := expect(t, c, "http: GET "+url+want.hint, want.reason); got.RedirectedTo != want.to {
			t.Errorf("%s went to %q", want.hint, got.RedirectedTo)
		}
	}
}

func TestHTTPReadLimit(t *testing.T) {
	c := newChecker(t, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		if r.URL.RawQuery == "sized" {
			w.Header().Set("Content-Length", strconv.Itoa(size))
		}
		fmt.Fprint(w, "word"+strings.Repeat("x", size-4))
	})
	for _, query := range []string{"", "?sized"} {
		expect(t, c, "http: GET "+url+"/65536"+query+` -> 200 contains "word"`, passes)
		expect(t, c, "http: GET "+url+"/65537"+query+` -> 200 contains "word"`, plan.HTTPBodyTooLarge, "65536", "http_read_limit")
		expect(t, c, "http: GET "+url+"/65537"+query+" -> 200", passes)
	}
	c.Settings.Verification.HTTPReadLimit = 70000
	expect(t, c, "http: GET "+url+`/65537 -> 200 contains "word"`, passes)
}

func TestHTTPServerThatMisbehaves(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	c := newChecker(t, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hangs-up":
			panic(http.ErrAbortHandler)
		case "/short":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "word")
			return
		case "/endless":
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
	expect(t, c, "http: GET "+url+"/hangs-up -> 200", plan.HTTPTransport)
	expect(t, c, "http: GET "+url+`/short -> 200 contains "word"`, plan.HTTPTransport)
	expect(t, c, "http: GET "+url+"/endless -> 200", passes)
	expect(t, c, "http: GET "+url+"/endless -> 404", plan.HTTPStatusMismatch)
	c.Settings.Timeouts.CriterionSeconds = 1
	expect(t, c, "http: GET "+url+"/mute -> 200", plan.TimedOut, "criterion_seconds")
	expect(t, c, "http: GET "+url+`/endless -> 200 contains "word"`, plan.TimedOut)
}
