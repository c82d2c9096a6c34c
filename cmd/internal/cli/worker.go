package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenaz/tenaz/bus"
	"github.com/tenaz/tenaz/cmd/internal/app"
	"github.com/tenaz/tenaz/cmd/internal/exit"
	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

func (c *cli) workerCommand() *cobra.Command {
	var (
		w   bus.Worker
		dir string
		on  hubFlags
	)
	cmd := mayTakePRD(&cobra.Command{
		Use:   "worker [PRD]",
		Short: "Do the steps of runs on a hub, or of a PRD's run in this checkout",
		Long: `Do the steps of the runs on a hub, or with a PRD, of its run in this checkout.
A worker needs git, the agent's CLI and whatever the criteria run, but no clone.

At the first SIGTERM or Ctrl-C it finishes the steps in hand and leaves. At the
second it cuts them short, and hands in what they have done.`,
		Example: "  tenaz worker prd.md\n  tenaz worker --bus hub.example:4222 --creds worker.creds --jobs 2 --label gpu",
		RunE: func(cmd *cobra.Command, args []string) error {
			hub, err := on.hubOrPRD(cmd, args)
			switch {
			case err != nil:
				return err
			case w.Jobs < 1:
				return exit.Errorf(exit.Usage, "--jobs takes a number of 1 or more")
			case len(args) == 1 && on.given.URL != "" && !on.none:
				return exit.Errorf(exit.Usage, "a worker joins a hub or a PRD's run in this checkout, not both; leave one out")
			}
			host, err := app.OpenWorkerDir(dir)
			if err != nil {
				return err
			}
			defer host.Close()
			w.Name, w.Dir = host.Name(), host
			w.Began, w.Warn = c.stepBegan, c.workerWarning
			for i, label := range w.Labels {
				w.Labels[i] = strings.TrimSpace(label)
			}
			if len(args) == 1 {
				return c.workHere(cmd.Context(), args[0], w)
			}
			return c.workOnHub(cmd, hub, w)
		},
	})
	cmd.Flags().IntVarP(&w.Jobs, "jobs", "j", 1, "work on up to `N` tasks at once")
	cmd.Flags().StringSliceVar(&w.Labels, "label", nil, "also take tasks whose Runs-on asks for `L`")
	cmd.Flags().StringVar(&dir, "dir", "", "keep trees, workspaces and unsent results in `DIR` (default: one in the cache folder)")
	on.add(cmd)
	return cmd
}

func (c *cli) workHere(ctx context.Context, prd string, w bus.Worker) error {
	p, doc, err := c.document(ctx, prd)
	if err != nil {
		return err
	}
	if _, err := doc.Read(); err != nil {
		return err
	}
	store, err := p.Join(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	w.PRD = doc.Path
	return c.work(ctx, w, doc.Name, store.Work)
}

func (c *cli) workOnHub(cmd *cobra.Command, hub app.Hub, w bus.Worker) error {
	dialling, stop := untilStopped(cmd.Context())
	link, err := hub.Await(dialling, bus.AsWorker, func(err error) { c.screen.Warnf("%v; trying again until it answers", err) })
	stop()
	if err != nil {
		return err
	}
	defer link.Close()
	return c.work(cmd.Context(), w, hub.URL, link.Work)
}

func (c *cli) work(ctx context.Context, w bus.Worker, where string, serve func(context.Context, bus.Worker) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	signals, drain, cut := make(chan os.Signal, 3), make(chan struct{}), make(chan struct{})
	signal.Notify(signals, stopSignals()...)
	defer signal.Stop(signals)
	// Catching SIGPIPE keeps a worker alive when whatever reads its output has gone.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		for _, next := range []func(){
			func() { close(drain); c.note("draining: finishing the steps in hand; signal again to cut them short") },
			func() { close(cut); c.note("cutting the steps in hand short") },
			cancel,
		} {
			select {
			case <-signals:
				next()
			case <-ctx.Done():
				return
			}
		}
	}()
	w.Drain, w.Cut = drain, cut
	c.note("ready as %s, for %s", w.Name, where)
	return serve(ctx, w)
}

func (c *cli) note(format string, args ...any) {
	if !c.quiet {
		c.screen.Printf(time.Now().Format(time.TimeOnly)+" "+format, args...)
	}
}

func (c *cli) stepBegan(h step.Header) {
	if c.showsProgress() {
		c.note("%s: %s (step %s)", cmp.Or(h.TaskID, "final tree"), h.Kind, h.ID)
	}
}

func (c *cli) workerWarning(err error) {
	if errors.Is(err, workflow.ErrNotYours) {
		c.note("%v", err)
	} else {
		c.screen.Warnf("%v", err)
	}
}
