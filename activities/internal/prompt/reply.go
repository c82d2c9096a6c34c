package prompt

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/step"
)

// maxStarts is how many opening braces lastObject tries, to keep it fast on any reply.
const maxStarts = 200

// lastObject returns the last JSON object in a reply for which wanted is true. Models put their answer
// amid prose or in a code fence, sometimes after an example.
func lastObject[T any](reply string, wanted func(T) bool) (T, bool) {
	end := len(reply)
	for range maxStarts {
		if end = strings.LastIndexByte(reply[:end], '{'); end < 0 {
			break
		}
		var object T
		if json.NewDecoder(strings.NewReader(reply[end:])).Decode(&object) == nil && wanted(object) {
			return object, true
		}
	}
	var none T
	return none, false
}

const maxHypothesis = 2000

// ReadDiagnosis returns the diagnosis in a reply. It fails if there is none, or if its verdict is not
// allowed for the call's purpose.
func ReadDiagnosis(reply string, role step.Purpose, maxGuidance int) (step.Diagnosis, error) {
	type answer struct {
		step.Diagnosis
		// Confidence is raw because models sometimes give a number.
		Confidence json.RawMessage `json:"confidence"`
	}
	a, found := lastObject(reply, func(a answer) bool { return a.Verdict != "" })
	if !found {
		return step.Diagnosis{}, errors.New("the reply holds no JSON object with a verdict")
	}
	d := step.Diagnosis{
		Verdict:    step.Verdict(strings.ToLower(strings.TrimSpace(string(a.Verdict)))),
		Confidence: step.Confidence(strings.ToLower(strings.Trim(string(a.Confidence), `" `))),
		Hypothesis: cut(a.Hypothesis, maxHypothesis),
		Guidance:   cut(a.Guidance, maxGuidance),
	}
	if !slices.Contains([]step.Confidence{step.Medium, step.High}, d.Confidence) {
		d.Confidence = step.Low
	}
	mayRetry := d.Verdict == step.RetryWithGuidance && role != step.PostMortem
	if d.Verdict != step.SuggestHeal && d.Verdict != step.HaltTask && !mayRetry {
		return step.Diagnosis{}, fmt.Errorf("%q is no verdict of a %s", cut(string(d.Verdict), 40), role)
	}
	return d, nil
}

const maxLesson = 4000

// ReadLesson returns the text of the lesson in a reply.
func ReadLesson(reply string) (string, error) {
	type answer struct {
		Lesson *string `json:"lesson"`
	}
	a, found := lastObject(reply, func(a answer) bool { return a.Lesson != nil })
	switch {
	case !found:
		return "", errors.New("the reply holds no JSON object with a lesson")
	case strings.TrimSpace(*a.Lesson) == "":
		return "", errors.New("the reasoner saw nothing new to learn")
	}
	return cut(*a.Lesson, maxLesson), nil
}

// ReadAim returns the pattern and file that a model's reply proposes for a failing grep hint.
func ReadAim(reply string) (pattern, file string, err error) {
	type answer struct {
		Pattern *string `json:"pattern"`
		File    string  `json:"file"`
	}
	a, found := lastObject(reply, func(a answer) bool { return a.Pattern != nil })
	switch {
	case !found:
		return "", "", errors.New("the reply holds no JSON object with a pattern")
	case *a.Pattern == "" || a.File == "":
		return "", "", errors.New("the analyzer finds the work at fault, not the hint")
	}
	return strings.TrimSpace(*a.Pattern), strings.TrimSpace(a.File), nil
}

// cut returns at most n bytes of text, in whole characters.
func cut(text string, n int) string {
	text = strings.TrimSpace(text)
	return strings.ToValidUTF8(text[:min(len(text), n)], "")
}

const blockedMark = "BLOCKED:"

// Blocked returns the reason that an agent gave for giving up, if the last line
// of its reply gives one.
func Blocked(reply string) string {
	lines := strings.Split(strings.TrimSpace(reply), "\n")
	last := strings.TrimLeft(lines[len(lines)-1], "*_` ")
	why, found := strings.CutPrefix(last, blockedMark)
	if !found {
		return ""
	}
	if why = strings.Trim(why, "*_ \r"); why == "" {
		return "no reason given"
	}
	return head(why, 2000)
}
