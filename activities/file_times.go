package activities

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// lastChecks records the tree on which checks last ran in a folder. The field at is an upper bound on the
// modification times that the tree's files had then.
type lastChecks struct {
	tree step.Tree
	at   time.Time
}

// advanceTimes makes sure that each file changed since the last checks has a modification time in a later
// second than it had then. Caches such as Python's bytecode compare only sizes and whole seconds, and would
// otherwise run the old code.
func advanceTimes(j job) error {
	last := lastChecks{tree: cmp.Or(j.Base.Tree, j.Input), at: time.Now()}
	if known, ok := j.executor.lastChecks.Load(j.checkout.Root); ok {
		last = known.(lastChecks)
	}
	changed, err := j.changed(last.tree, j.Input)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(j.checkout.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	nextSecond := last.at.Truncate(time.Second).Add(time.Second)
	newest := latest(time.Now(), last.at)
	for _, path := range changed {
		if info, err := root.Lstat(path); err == nil && info.Mode().IsRegular() && info.ModTime().Before(nextSecond) {
			newest = latest(newest, nextSecond)
			_ = root.Chtimes(path, newest, newest) // only a file's owner may do this
		}
	}
	j.executor.lastChecks.Store(j.checkout.Root, lastChecks{tree: j.Input, at: newest})
	return nil
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
