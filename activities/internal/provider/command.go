package provider

import (
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/config"
)

func init() {
	adapters[config.Command] = adapter{
		args:      func(c Call) ([]string, error) { return c.extraArgs(), nil },
		newParser: func() parser { return &command{} },
		billing:   noUsage,
	}
}

// maxEchoed is how many lines of the program's output are all shown as progress. After that, at most one
// line a second is shown, so that a slow program is still not taken for a silent one.
const maxEchoed = 200

// command reads the output of the user's own program. All that it prints is its reply. It has no
// sessions, usage or provider errors.
type command struct {
	tail  []byte
	lines int
	// echoed is when a line was last shown.
	echoed time.Time
}

func (c *command) event(line []byte, s *stream) {
	if len(c.tail) > 2*maxReply {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-maxReply:])]
	}
	c.lines++
	if c.lines <= maxEchoed || time.Since(c.echoed) >= time.Second {
		c.echoed = time.Now()
		// Mask with the earlier lines as context: only they show that this line is part of a private
		// key.
		before := c.tail[max(0, len(c.tail)-secret.Reach):]
		s.say(secret.MaskRange(string(before)+string(line), len(before), len(before)+min(len(line), 2*maxDetail)))
	}
	c.tail = append(append(c.tail, line[max(0, len(line)-maxReply):]...), '\n')
}

func (c *command) end(s *stream) {
	s.started = true
	s.outcome.Reply = strings.ToValidUTF8(string(c.tail), "")
}
