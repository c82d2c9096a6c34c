package plan

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Superseded is an item of a Supersedes key: an earlier task, or one of its criteria.
type Superseded struct {
	Task TaskID `json:"task"`
	// Number counts the task's criteria from 1. Zero stands for all of them.
	Number int `json:"number,omitempty"`
}

// String formats s as it is written in a PRD.
func (s Superseded) String() string {
	if s.Number == 0 {
		return string(s.Task)
	}
	return fmt.Sprintf("%s:%d", s.Task, s.Number)
}

// spacedNumber matches a criterion's number with spaces around the colon, as in "task-a: 2".
var spacedNumber = regexp.MustCompile(` ?: ?(\d)`)

// narrows matches a remark that seems to limit an item to some of a task's criteria.
var narrows = regexp.MustCompile(`(?i)\b(?:\d+|criteri\w+|only|first|second|third|last)\b`)

func parseSuperseded(item listItem) (Superseded, error) {
	id, number, numbered := strings.Cut(item.name, ":")
	s := Superseded{Task: TaskID(id)}
	if !numbered && narrows.MatchString(item.remark) {
		return s, fmt.Errorf("%s retires the whole task, whatever its remark says; write one criterion as %s, or drop the remark", quote(id), quote(id+":2"))
	} else if !numbered {
		return s, nil
	}
	var err error
	if s.Number, err = strconv.Atoi(number); err != nil || s.Number < 1 {
		return s, fmt.Errorf("%s names no criterion; they count from 1, so write %s for the first, or %s for the whole task",
			quote(item.name), quote(string(s.Task)+":1"), quote(string(s.Task)))
	}
	return s, nil
}

// retirements lists the hints of the earlier task that s retires.
func (s Superseded) retirements(earlier Task, by TaskID) (found []Retirement) {
	from, to := 0, len(earlier.Criteria)
	if s.Number > 0 {
		from, to = s.Number-1, min(s.Number, to)
	}
	for i := from; i < to; i++ {
		for j := range earlier.Criteria[i].Hints {
			found = append(found, Retirement{s.Task, i, j, by})
		}
	}
	return found
}

func (p *parser) checkSupersedes() {
	tasks, index, place := p.plan.Tasks, p.plan.index(), places(p.plan.Order())
	for i, t := range tasks {
		fail := func(format string, args ...any) { p.failGraph(i, keySupersedes, format, args...) }
		for _, s := range t.Supersedes {
			j, known := index[s.Task]
			// A task that depends on a cycle is not in the order. checkGraph reports the cycle.
			mine, placed := place[t.ID]
			switch name := quote(s.String()); {
			case s.Task == t.ID:
				fail("the task supersedes itself; remove %s from Supersedes, and delete any criterion that you do not want", name)
			case !known:
				fail("Supersedes names %s, which is no task; %s", quote(string(s.Task)), p.suggestTask(s.Task, t.ID, index))
			case placed && place[s.Task] > mine:
				fail("Supersedes names %s, which does not run before this task; add %s to Depends-on", name, quote(string(s.Task)))
			case s.Number > len(tasks[j].Criteria):
				fail("Supersedes names %s, but that task's last criterion is number %d; correct the number, or leave it out for the whole task",
					name, len(tasks[j].Criteria))
			}
		}
	}
}
