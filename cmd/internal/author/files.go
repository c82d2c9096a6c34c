package author

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenaz/tenaz/storage"
	"github.com/tenaz/tenaz/workflow/plan"
)

// Proposed returns the path of the file that holds a proposed revision of the PRD until the user accepts it.
func Proposed(prd string) string {
	return strings.TrimSuffix(prd, filepath.Ext(prd)) + ".proposed.md"
}

// Heal applies corrected hints to the PRD and writes the result to the path to, which may be the PRD's own. It
// reads the PRD again, since the user may have edited it while the model worked.
func Heal(prd, to string, heals []plan.Heal) error {
	source, err := os.ReadFile(prd)
	if err != nil {
		return err
	}
	for _, heal := range heals {
		if source, err = plan.Rewrite(source, heal); err != nil {
			return err
		}
	}
	if target, err := filepath.EvalSymlinks(to); err == nil && to == prd {
		to = target
	}
	return storage.WriteFile(to, source)
}

// SetAside renames an existing proposal, which the user may have edited, so that it is not
// overwritten. It returns the new path, or "" if there was no proposal.
func SetAside(prd string) (string, error) {
	if _, err := os.Lstat(Proposed(prd)); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	for n := 1; ; n++ {
		path := fmt.Sprintf("%s.%d", Proposed(prd), n)
		if _, err := os.Lstat(path); err != nil {
			return path, os.Rename(Proposed(prd), path)
		}
	}
}
