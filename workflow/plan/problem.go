package plan

import (
	"fmt"
	"strings"
)

// Family groups problems by the kind of rule that they break.
type Family string

// The families that Parse reports.
const (
	Grammar   Family = "grammar"
	badGraph  Family = "graph"
	overLimit Family = "limit"
)

// Problem is a mistake in a PRD. Message says how to mend it.
type Problem struct {
	Family Family
	// Line counts from 1. A problem of the whole file is on line 1.
	Line int
	// Task is empty outside a task.
	Task    TaskID
	Message string
}

// quote shortens and quotes text from the PRD for use in a message.
func quote(text string) string {
	const most = 80
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return fmt.Sprintf("%q", text)
}
