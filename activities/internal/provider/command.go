package provider

import "strings"

// maxEchoed is how many of a program's lines are shown as steps.
const maxEchoed = 200

// command is any program. All that it prints is its reply, and it has no
// sessions, usage or faults.
type command struct {
	tail  []byte
	lines int
}

func (*command) args(c Call) ([]string, error) { return c.Program.ExtraArgs, nil }

func (c *command) event(line []byte, s *stream) {
	if len(c.tail) > 2*maxReply {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-maxReply:])]
	}
	c.tail = append(append(c.tail, line[max(0, len(line)-maxReply):]...), '\n')
	if c.lines++; c.lines <= maxEchoed {
		s.say(string(line[:min(len(line), 2*maxDetail)]))
	}
}

func (c *command) end(s *stream) {
	s.started = true
	s.outcome.Reply = strings.ToValidUTF8(string(c.tail), "")
}
