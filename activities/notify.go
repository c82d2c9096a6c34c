package activities

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
)

const notifyTimeout = 30 * time.Second

// Notify runs the user's notify command in dir, with the event on its standard input.
func Notify(ctx context.Context, dir, command string, event []byte) error {
	stdin, err := os.CreateTemp("", "tenaz-event-")
	if err != nil {
		return err
	}
	defer os.Remove(stdin.Name())
	defer stdin.Close()
	if _, err := stdin.Write(event); err != nil {
		return err
	}
	var stderr proc.Excerpt
	exit, err := proc.Runner{}.Run(ctx, proc.Spec{
		Argv: []string{"sh", "-c", command}, Dir: dir, Env: os.Environ(),
		Stdin: stdin.Name(), Stderr: &stderr, Timeout: notifyTimeout,
	})
	switch {
	case err != nil:
		return err
	case exit.TimedOut:
		return fmt.Errorf("it did not finish in %s", notifyTimeout)
	case exit.Code != 0:
		return fmt.Errorf("exit %d: %s", exit.Code, strings.TrimSpace(stderr.Output().Text))
	}
	return nil
}
