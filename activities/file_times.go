package activities

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/tenaz/tenaz/workflow/step"
)

// lastChecks says on which tree checks last ran in a folder. None of its files was newer than at.
type lastChecks struct {
	tree step.Tree
	at   time.Time
}

// advanceTimes gives each file that has changed since the last checks a time in a later second than it
// had then. Caches such as Python's bytecode go by size and whole seconds, and would run the old code.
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
