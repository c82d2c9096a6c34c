package main

import (
	"strings"
	"testing"
)

func TestAWorkerMasksWhatItCaptures(t *testing.T) {
	t.Parallel()
	f := onLoopback(forWorkers(t, taskText("a", "[file-exists: task-a]"), "-- .gitignore --\n.env\n", "",
		"echo KEY=MADEUP-on-a-worker >.env; cat .env; touch task-a"))
	f.worker("one")
	f.run().exits(0)
	if got := f.sh("cat .tenaz/*/iterations/*.out"); strings.TrimSpace(got) != "KEY=[masked]" {
		t.Errorf("the transcript is %q", got)
	}
	if got := f.tenaz(0, "report", "prd.md"); strings.Contains(got, "MADEUP") {
		t.Errorf("the report is %s", got)
	}
}
