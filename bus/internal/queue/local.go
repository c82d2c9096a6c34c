package queue

import (
	"context"
	"math"
	"time"

	"github.com/tenaz/tenaz/workflow"
	"github.com/tenaz/tenaz/workflow/step"
)

// localHeartbeat is how often the local worker renews a claim, and so how soon it learns that the run is stopping.
const localHeartbeat = 200 * time.Millisecond

// workLocally runs the worker inside the run's process. It pulls only from its own route, and the
// engine already limits how many steps are open.
func (d *Dispatcher) workLocally(run workflow.RunID) {
	own := []route{localRoute(run)}
	l := loop{
		server: d.store.server, own: own[0], jobs: math.MaxInt,
		newClient: func(id step.ID) client { return localClient{d, id} },
		routes:    func() []route { return own },
		ended:     func(*job) {},
	}
	_ = l.run(d.ctx)
}

type localClient struct {
	d  *Dispatcher
	id step.ID
}

func (c localClient) claim(ctx context.Context) (grant, error) {
	return c.d.claim(ctx, c.id, step.Local)
}

func (c localClient) renew(ctx context.Context) error {
	if !sleep(ctx, localHeartbeat) {
		return ctx.Err()
	}
	return c.d.renew(ctx, c.id, step.Local)
}

func (c localClient) prepare(context.Context) (step.Executor, error) { return c.d.checkout, nil }

func (c localClient) finish(ctx context.Context, r step.Result) (step.ID, error) {
	r.Step, r.Worker = c.id, step.Local
	return c.d.finish(ctx, r)
}

func (c localClient) giveBack(ctx context.Context, f failure) error {
	return c.d.giveBack(ctx, c.id, step.Local, f)
}
