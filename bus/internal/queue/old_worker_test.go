package queue

import (
	"strings"
	"testing"
	"time"
)

// The messages sent here are those of a worker of the first release.
func TestAWorkerFromBeforeTheQueueIsToldToUpgrade(t *testing.T) {
	s := embedded(t)
	s.turnAwayOldWorkers("prd.md")
	boards, err := s.conn.SubscribeSync("tenaz.work.board")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"one", "one", "two"} {
		_ = s.conn.Publish("tenaz.work.hello", []byte(`{"format":1,"name":"`+name+`","jobs":1}`))
	}
	for _, name := range []string{"one", "two"} {
		if board, err := boards.NextMsg(time.Minute); err != nil || !strings.Contains(string(board.Data), `"for": ["`+name+`"]`) {
			t.Fatalf("%s was offered %v: %v", name, board, err)
		}
	}
	for verb, want := range map[string]string{"take": `"origin"`, "fetch": "too old"} {
		answer, err := s.conn.Request(runSubject("upgrade"), []byte(`{"verb":"`+verb+`","step":"upgrade-1"}`), time.Minute)
		if err != nil || !strings.Contains(string(answer.Data), want) {
			t.Errorf("%s was answered with %v: %v", verb, answer, err)
		}
	}
}
