package queue

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go"
)

// Workers of older Tenaz versions do not read the work queue, and the only message from a run that they print is
// why one of their steps failed. So such a worker is offered one made-up step, and its request for that step's
// tree is refused with the advice to upgrade.
const (
	oldOffer   = `{"format": 1, "run": "upgrade", "prd": %s, "offers": [{"step": "upgrade-1", "for": [%s]}]}`
	oldStep    = `{"step": {"id": "upgrade-1", "kind": "upgrade", "input": "none", "origin": {"id": "upgrade", "name": "none"}}}`
	oldRefusal = `{"code": "refused", "message": "this worker is too old for the run, and gets no steps; upgrade Tenaz here"}`
)

// turnAwayOldWorkers gives that advice once to each old worker that announces itself while the connection lasts.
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
