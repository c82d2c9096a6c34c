package bus

import (
	"errors"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// A run broadcasts its board (the steps on offer) and a worker its hello (what it can take) every repeatEvery.
// A lost message therefore does no harm, and the server need store nothing.
const (
	boardSubject = "tenaz.work.board"
	helloSubject = "tenaz.work.hello"
	repeatEvery  = time.Second
	// absentAfter is how long a run or worker may be silent before it counts as absent.
	absentAfter = 5 * time.Second
)

// runSubject returns the subject on which a run receives workers' requests and progress updates. Sharing one
// subject keeps them in order.
func runSubject(run string) string { return "tenaz.work.run." + run }

// board is what a run broadcasts to workers: the steps on offer, and which worker holds each workspace
// (Seats).
type board struct {
	Format int                 `json:"format"`
	Run    string              `json:"run"`
	PRD    string              `json:"prd"`
	Offers []offer             `json:"offers,omitempty"`
	Seats  map[int]step.Worker `json:"seats,omitempty"`
	// Programs lists the executables that workers should look for and report in their hello messages.
	Programs []string `json:"programs,omitempty"`
	Over     bool     `json:"over,omitempty"`
	// Replaces is the ID of the earlier run that a reset replaced with this one.
	Replaces string `json:"replaces,omitempty"`
}

// offer is a step that any worker named in For may claim. The first to ask gets it.
type offer struct {
	Step      step.ID       `json:"step"`
	Workspace int           `json:"workspace"`
	For       []step.Worker `json:"for"`
	// Urgent lets a worker take the step even when it is at its job limit.
	Urgent bool `json:"urgent,omitempty"`
}

// hello is the message in which a worker announces itself and what it can take.
type hello struct {
	Format int         `json:"format"`
	Name   step.Worker `json:"name"`
	// Process tells apart two workers that were given one name.
	Process  string   `json:"process"`
	Labels   []string `json:"labels,omitempty"`
	Programs []string `json:"programs,omitempty"`
	// PRD, if set, is the only PRD that the worker takes steps from.
	PRD string `json:"prd,omitempty"`
	// Jobs is how many tasks the worker can hold, or zero while it shuts down. Seats counts those it holds, by
	// run.
	Jobs  int            `json:"jobs"`
	Seats map[string]int `json:"seats,omitempty"`
}

type verb string

const (
	// take claims a step for the first time. The reply holds the step.
	take  verb = "take"
	renew verb = "renew"
	// prepare asks the run to create the object store if it is missing.
	prepare verb = "prepare"
	fetch   verb = "fetch"
	finish  verb = "finish"
	abort   verb = "abort"
)

// request is from a worker to a run, and is safe to repeat.
type request struct {
	Verb    verb        `json:"verb"`
	Step    step.ID     `json:"step"`
	Worker  step.Worker `json:"worker"`
	Process string      `json:"process"`
	// Goods lists the trees and blobs that a fetch request asks for.
	Goods step.Artifacts `json:"goods,omitzero"`
	// In a finish request, Result is the step's outcome, Input is the tree that the step started from, and
	// Parcel holds the trees and blobs that Result names.
	Result *step.Result `json:"result,omitempty"`
	Input  step.Tree    `json:"input,omitempty"`
	Parcel parcel       `json:"parcel,omitzero"`
	// Message says why the step is aborted.
	Message string `json:"message,omitempty"`
}

// ticketHeader carries a request's unique ID, so that a repeat waits for the first one's answer.
const ticketHeader = "Tenaz-Ticket"

// reply is a run's answer to a request. An empty Code means success.
type reply struct {
	Code    refusalCode `json:"code,omitempty"`
	Message string      `json:"message,omitempty"`
	Step    *step.Step  `json:"step,omitempty"`
	// Raw asks the worker to stream the agent's raw output to the run.
	Raw    bool   `json:"raw,omitempty"`
	Parcel parcel `json:"parcel,omitzero"`
}

type refusalCode string

var (
	// errBusy says that the run is still working on a request.
	errBusy = errors.New("the run has no answer yet")
	// errAgain says that something was lost on the way, and has to be sent again.
	errAgain = errors.New("no answer")
	errTwin  = errors.New("another worker has this one's name, and gets its steps; stop this one, and delete the file `name` in its --dir")
)

var refusals = map[refusalCode]error{
	"not_yours": workflow.ErrNotYours,
	"stop_now":  workflow.ErrStopNow,
	"busy":      errBusy,
	"twin":      errTwin,
	"again":     errAgain,
}

// refusing returns the reply with its Code set from err. A nil err changes nothing.
func (r reply) refusing(err error) reply {
	if err == nil {
		return r
	}
	// A run that has ended may be resumed and want the worker's result, so tell the worker to retry.
	if errors.Is(err, workflow.ErrEnded) {
		err = errAgain
	}
	for code, refusal := range refusals {
		if errors.Is(err, refusal) {
			r.Code = code
			return r
		}
	}
	return reply{Code: "refused", Message: err.Error()}
}

func (r reply) err() error {
	if err := refusals[r.Code]; err != nil || r.Code == "" {
		return err
	}
	return errors.New(r.Message)
}

// news is a progress update from a worker. One of Doing, Action, Check and Output is set.
type news struct {
	Step   step.ID      `json:"step"`
	Worker step.Worker  `json:"worker"`
	Doing  string       `json:"doing,omitempty"`
	Action *step.Action `json:"action,omitempty"`
	Check  *step.Check  `json:"check,omitempty"`
	Output []byte       `json:"output,omitempty"`
}
