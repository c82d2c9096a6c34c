package mockmodel

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// The wire formats are tested by the real CLIs, in cmd/tenaz.
func TestAScriptIsPlayedInOrder(t *testing.T) {
	s := Start(t)
	hang, gate := Hang(Say("at last"))
	s.Play(hang, Unauthorized())
	go func() {
		<-gate.Reached
		gate.Release()
	}()

	const body = `{"model":"m","tools":[{"function":{"name":"bash"}}],"messages":[{"role":"assistant"},{"role":"tool","content":"done"}]}`
	for _, want := range []string{"at last", "invalid_api_key", "invalid_api_key"} {
		response, err := http.Post(s.URL+"/v1/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || !strings.Contains(string(got), want) {
			t.Fatalf("got %s (%v), want %s", got, err, want)
		}
	}
	requests := s.Requests()
	if r := requests[0]; len(requests) != 3 || r.Model != "m" || r.Replies != 1 || r.ToolResult != `"done"` || !slices.Equal(r.Tools, []string{"bash"}) {
		t.Errorf("recorded %+v", requests)
	}
}
