package queue

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go"
)

// A worker from before the queue never looks at it, and prints only why a step of its own has failed.
// So it is offered one made-up step, and is refused that step's tree with the advice to upgrade.
const (
	oldOffer   = `{"format": 1, "run": "upgrade", "prd": %s, "offers": [{"step": "upgrade-1", "for": [%s]}]}`
	oldStep    = `{"step": {"id": "upgrade-1", "kind": "upgrade", "input": "none", "origin": {"id": "upgrade", "name": "none"}}}`
	oldRefusal = `{"code": "refused", "message": "this worker is too old for the run, and gets no steps; upgrade Tenaz here"}`
)

// turnAwayOldWorkers tells each such worker once, for as long as the connection lasts.
func (s Server) turnAwayOldWorkers(prd string) {
	told := map[string]bool{}
	_, _ = s.conn.Subscribe(runSubject("upgrade"), func(msg *nats.Msg) {
		answer := oldRefusal
		if bytes.Contains(msg.Data, []byte(`"verb":"take"`)) {
			answer = oldStep
		}
		_ = msg.Respond([]byte(answer))
	})
	_, _ = s.conn.Subscribe("tenaz.work.hello", func(msg *nats.Msg) {
		var hello struct{ Name json.RawMessage }
		if json.Unmarshal(msg.Data, &hello) == nil && !told[string(hello.Name)] {
			told[string(hello.Name)] = true
			quoted, _ := json.Marshal(prd)
			_ = s.conn.Publish("tenaz.work.board", fmt.Appendf(nil, oldOffer, quoted, hello.Name))
		}
	})
}
