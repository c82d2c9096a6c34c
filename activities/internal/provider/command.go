package provider

import (
	"strings"

	"github.com/tenaz/tenaz/activities/internal/secret"
)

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
	if c.lines++; c.lines <= maxEchoed {
		// Only the lines before it show that a line is part of a private key.
		before := c.tail[max(0, len(c.tail)-secret.Reach):]
		s.say(secret.MaskRange(string(before)+string(line), len(before), len(before)+min(len(line), 2*maxDetail)))
	}
	c.tail = append(append(c.tail, line[max(0, len(line)-maxReply):]...), '\n')
}

func (c *command) end(s *stream) {
	s.started = true
	s.outcome.Reply = strings.ToValidUTF8(string(c.tail), "")
}
