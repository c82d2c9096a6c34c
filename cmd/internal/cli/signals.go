package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/tenaz/tenaz/workflow"
)

// untilStopped returns a context that ends at the first signal to stop.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, stopSignals()...)
}

// stopSignals returns the signals that stop Tenaz. SIGHUP is left out if it is being ignored, as under
// nohup.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// watchSignals turns signals into requests to stop a run. The first Ctrl-C lets the current attempt
// finish. A second one, or any other stop signal, stops the run at once.
func watchSignals() (stops <-chan workflow.Stop, release func()) {
	signals, out := make(chan os.Signal, 4), make(chan workflow.Stop, 2)
	// Catching SIGPIPE keeps a run alive when whatever reads its output has gone.
	signal.Notify(signals, append(stopSignals(), syscall.SIGPIPE)...)
	go func() {
		first := true
		for s := range signals {
			if s == syscall.SIGPIPE {
				continue
			}
			select {
			case out <- workflow.Stop{Now: !first || s != os.Interrupt}:
			default:
			}
			first = false
		}
	}()
	return out, func() {
		signal.Stop(signals)
		close(signals)
	}
}
