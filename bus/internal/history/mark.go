package history

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/bus/internal/store"
	"github.com/tenaz/tenaz/storage"
)

// A mark is a file beside the JetStream store that says how many records a run's history holds. Without it,
// the loss of the last records could not be detected.

// runName identifies a history by its PRD and a generation, which goes up with each reset.
type runName struct {
	prd        string // a hash of the PRD's path, so that PRDs with similar names never collide
	generation int
}

func prdKey(path string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(path)))
}

func (n runName) String() string  { return n.prd + "." + strconv.Itoa(n.generation) }
func (n runName) subject() string { return store.HistoryPrefix + n.String() }

func parseRunName(s string) (runName, bool) {
	prd, number, _ := strings.Cut(s, ".")
	generation, err := strconv.Atoi(number)
	return runName{prd, generation}, err == nil && prd != ""
}

// latest returns the current run of each PRD.
func latest(names []runName) []runName {
	newest := map[string]runName{}
	for _, n := range names {
		if n.generation > newest[n.prd].generation {
			newest[n.prd] = n
		}
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b runName) int { return strings.Compare(a.prd, b.prd) })
}

func markPath(dir string, n runName) string { return filepath.Join(dir, "marks", n.String()) }

func markedRuns(dir string) ([]runName, error) {
	entries, err := os.ReadDir(filepath.Join(dir, "marks"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []runName
	for _, e := range entries {
		if n, ok := parseRunName(e.Name()); ok {
			names = append(names, n)
		}
	}
	return names, nil
}

// markLine formats a record count and its checksum. The width is fixed, so a line can be overwritten in place.
func markLine(count uint64) string {
	digits := fmt.Sprintf("%020d", count)
	return fmt.Sprintf("%s %08x\n", digits, crc32.ChecksumIEEE([]byte(digits)))
}

// readMark returns the record count in a run's mark file, or zero if there is no file. The file holds the
// count twice, so that it survives one damaged byte.
func readMark(dir string, n runName) (uint64, error) {
	content, err := os.ReadFile(markPath(dir, n))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	for line := range slices.Chunk(content, len(markLine(0))) {
		digits, _, _ := strings.Cut(string(line), " ")
		if count, err := strconv.ParseUint(digits, 10, 64); err == nil && markLine(count) == string(line) {
			return count, nil
		}
	}
	return 0, fmt.Errorf("%s, which says how long it should be, is unreadable (delete that file to accept the history as it is)", markPath(dir, n))
}

// writeMark saves a run's record count. Updates are not synced: after a power cut the count may be lower than
// the history's, which is harmless, but never higher.
func writeMark(dir string, n runName, count uint64) error {
	content := []byte(markLine(count) + markLine(count))
	f, err := os.OpenFile(markPath(dir, n), os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return storage.WriteFile(markPath(dir, n), content)
	} else if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Close())
}
