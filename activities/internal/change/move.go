package change

import (
	"path"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
	"github.com/tenaz/tenaz/activities/internal/lang/code"
	"github.com/tenaz/tenaz/storage/tree"
)

// maxPairs bounds the search for files that were both moved and edited. With more pairs of
// added and deleted files than this, only files of the same name are compared.
const maxPairs = 10000

func blobs(files []tree.File) map[string]string {
	ids := make(map[string]string, len(files))
	for _, f := range files {
		ids[f.Path] = f.Blob
	}
	return ids
}

// joinMoves turns an added and a deleted file into one moved file if they have the same
// content or, for code, at least half of their lines in common. before and after map paths to
// blob ids.
func joinMoves(files []File, before, after map[string]string) ([]File, error) {
	taken := map[string]bool{}
	join := func(to, from int) {
		files[to].Kind = tree.Modified
		files[to].OldPath, files[to].Old = files[from].Path, files[from].Old
		taken[files[from].Path] = true
	}
	byBlob := map[string][]int{}
	for i, f := range files {
		if f.Kind == tree.Deleted {
			byBlob[before[f.Path]] = append(byBlob[before[f.Path]], i)
		}
	}
	for i, f := range files {
		if same := byBlob[after[f.Path]]; f.Kind == tree.Added && len(same) > 0 {
			join(i, same[0])
			byBlob[after[f.Path]] = same[1:]
		}
	}

	var added, deleted []int
	for i, f := range files {
		switch {
		case f.Language == lang.NotCode || f.Role == code.Vendored || f.TooLarge || taken[f.Path]:
		case f.Kind == tree.Added:
			added = append(added, i)
		case f.Kind == tree.Deleted:
			deleted = append(deleted, i)
		}
	}
	for _, to := range added {
		best, most := -1, 0.5
		for _, from := range deleted {
			a, b := files[from], files[to]
			if taken[a.Path] || a.Language != b.Language ||
				(len(added)*len(deleted) > maxPairs && path.Base(a.Path) != path.Base(b.Path)) {
				continue
			}
			old, err := a.Old()
			if err != nil {
				return nil, err
			}
			now, err := b.New()
			if err != nil {
				return nil, err
			}
			if s := similarity(old, now); s >= most {
				best, most = from, s
			}
		}
		if best >= 0 {
			join(to, best)
		}
	}
	return slices.DeleteFunc(files, func(f File) bool { return taken[f.Path] }), nil
}

// similarity is the share of the larger text that is in lines common to both.
func similarity(a, b []byte) float64 {
	left := map[string]int{}
	var sizeA, sizeB, common int
	for line := range strings.Lines(string(a)) {
		line = strings.TrimSpace(line)
		left[line]++
		sizeA += len(line)
	}
	for line := range strings.Lines(string(b)) {
		line = strings.TrimSpace(line)
		sizeB += len(line)
		if left[line] > 0 {
			left[line]--
			common += len(line)
		}
	}
	return float64(common) / float64(max(sizeA, sizeB, 1))
}
