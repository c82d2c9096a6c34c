package bus

import (
	"errors"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// Runs and workers keep repeating how things stand: a run its board, a worker
// its hello. So no message has to arrive, and a server has nothing to lose.
const (
	boardSubject = "tenaz.work.board"
	helloSubject = "tenaz.work.hello"
	repeatEvery  = time.Second
	// absentAfter is the silence after which nothing new is left to a run or a worker.
	absentAfter = 5 * time.Second
)

// runSubject takes requests, and news, which wants no reply. One subject keeps them in order.
func runSubject(run string) string { return "tenaz.work.run." + run }

// board is the part of a workflow.Board that workers see.
type board struct {
	Format int                 `json:"format"`
	Run    string              `json:"run"`
	PRD    string              `json:"prd"`
	Offers []offer             `json:"offers,omitempty"`
	Seats  map[int]step.Worker `json:"seats,omitempty"`
	// Programs are those that workers should say whether they have.
	Programs []string `json:"programs,omitempty"`
	Over     bool     `json:"over,omitempty"`
	// Replaces is a run that is over too.
	Replaces string `json:"replaces,omitempty"`
}

// offer goes to the first of its workers that asks for it.
type offer struct {
	Step      step.ID       `json:"step"`
	Workspace int           `json:"workspace"`
	For       []step.Worker `json:"for"`
	// Urgent is taken even by a worker that is full.
	Urgent bool `json:"urgent,omitempty"`
}

// hello is a worker saying what it can take.
type hello struct {
	Format int         `json:"format"`
	Name   step.Worker `json:"name"`
	// Process tells apart two workers that were given one name.
	Process  string   `json:"process"`
	Labels   []string `json:"labels,omitempty"`
	Programs []string `json:"programs,omitempty"`
	// PRD, if set, is the only one that it works on.
	PRD string `json:"prd,omitempty"`
	// Jobs is zero once it is leaving. Seats counts the tasks that it has, by run.
	Jobs  int            `json:"jobs"`
	Seats map[string]int `json:"seats,omitempty"`
}

type verb string

const (
	// take is a first claim, which is answered with the step.
	take  verb = "take"
	renew verb = "renew"
	// prepare has the run make sure that there is an object store.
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
	// Goods are what to fetch.
	Goods step.Artifacts `json:"goods,omitzero"`
	// Result is what came of Input, and Parcel holds the goods that it names.
	Result *step.Result `json:"result,omitempty"`
	Input  step.Tree    `json:"input,omitempty"`
	Parcel parcel       `json:"parcel,omitzero"`
	// Message says why the step is aborted.
	Message string `json:"message,omitempty"`
}

// ticketHeader names a request, so that asking again joins the work on it.
const ticketHeader = "Tenaz-Ticket"

// reply accepts a request unless it has a Code.
type reply struct {
	Code    refusalCode `json:"code,omitempty"`
	Message string      `json:"message,omitempty"`
	Step    *step.Step  `json:"step,omitempty"`
	// Raw asks for the agent's output as it comes.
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

// refusing returns the reply with an error's code.
func (r reply) refusing(err error) reply {
	if err == nil {
		return r
	}
	// The run may be resumed, and want what the worker has.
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

// news is one call of a step.Progress. One of its last fields is set.
type news struct {
	Step   step.ID      `json:"step"`
	Worker step.Worker  `json:"worker"`
	Doing  string       `json:"doing,omitempty"`
	Action *step.Action `json:"action,omitempty"`
	Check  *step.Check  `json:"check,omitempty"`
	Output []byte       `json:"output,omitempty"`
}
