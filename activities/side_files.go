package activities

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/tenaz/tenaz/activities/internal/guard"
	"github.com/tenaz/tenaz/activities/internal/runnersettings"
	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/step"
)

// CheckSideFiles reads the small files in the store that a run's steps cannot do without. If one is
// damaged, the error is storage.ErrDamaged and names the file.
func CheckSideFiles(c storage.Checkout, id step.RunnerSettings) error {
	err := runnersettings.Place{Store: c.Store}.CheckRecord(id)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // the next invocation makes a new one
	}
	return errors.Join(err, guard.CheckJournal(c.Store))
}

// SetAsideDamagedJournal moves the guards' journal out of the way if it is damaged, and reports whether
// it was. An edit that a killed guard had made then stays in the tree.
func SetAsideDamagedJournal(c storage.Checkout) (damaged bool, err error) {
	if err := guard.CheckJournal(c.Store); !errors.Is(err, storage.ErrDamaged) {
		return false, err
	}
	return true, c.SetAside(guard.JournalPath(c.Store))
}

// RemoveSpools deletes the saved prompt and output of every model call. Call it only when every run has finished.
func RemoveSpools(c storage.Checkout) error {
	return storage.RemoveTree(filepath.Join(c.Store, "calls"))
}
