package activities

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenaz/tenaz/storage"
)

// ProtectIgnored keeps the user's ignored files recoverable from the steps that run commands in the checkout.
// Call it before the first step, unless the user has asked for the run to work there.
func (e *Executor) ProtectIgnored() { e.protectsIgnored = true }

// enterCheckout readies a job to run commands in the user's checkout. If ignored files are protected, it backs
// them up, and has the sandbox throw away writes to any that are too large for that.
func enterCheckout(ctx context.Context, j *job) (err error) {
	if j.executor.protectsIgnored && !j.modelCall().begun() {
		free, unknown := storage.FreeBytes(j.checkout.Store)
		j.notBackedUp, err = j.repo.Backup(j.ID.Run()).Update(ctx, j.scope(), func(total, toCopy uint64) bool {
			return total <= maxCopied && (unknown != nil || roomToCopy(toCopy, free))
		})
		if err != nil {
			return err
		}
	}
	if why := WhyNoSandbox(j.Settings.Sandbox); why != "" && len(j.notBackedUp) > 0 {
		return fmt.Errorf("some of your ignored files are too large to back up (%s), and no sandbox can keep an agent "+
			"from changing them, as %s; move them out of the checkout, or accept that risk with --in-place",
			strings.Join(j.notBackedUp[:min(len(j.notBackedUp), 5)], ", "), why)
	}
	j.confine()
	return nil
}
