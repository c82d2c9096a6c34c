package tree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/tenaz/tenaz/workflow/step"
)

// MaxFileBytes is the size of the largest file that Tenaz or git may hold in memory. A larger one is
// only ever streamed, so it is treated as binary.
const MaxFileBytes = 16 << 20

// ErrTooLarge means that a file is larger than MaxFileBytes.
var ErrTooLarge = errors.New("it is too large to read")

// streamingOptions make git stream large files, and map only a little of a pack at a time.
var streamingOptions = []string{
	"-c", "core.bigFileThreshold=" + strconv.Itoa(MaxFileBytes), "-c", "core.packedGitWindowSize=4m", "-c", "core.packedGitLimit=32m",
}

// large returns the sizes, by id, of those of the blobs that are larger than MaxFileBytes.
func (o *objectReader) large(ctx context.Context, ids []string) (map[string]int64, error) {
	sizes := map[string]int64{}
	err := o.ask(ctx, "info", ids, func(i int, h objectHeader, _ io.Reader) error {
		if h.objectType != blobType {
			return missing(blobType, ids[i])
		}
		if h.size > MaxFileBytes {
			sizes[ids[i]] = h.size
		}
		return nil
	})
	return sizes, err
}

// LargeChanges returns the paths that differ between two trees, and are above MaxFileBytes in either.
func (r *Repo) LargeChanges(ctx context.Context, from, to step.Tree) (map[string]bool, error) {
	deltas, err := r.diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	sizes, err := r.objects.large(ctx, blobsOf(deltas))
	paths := map[string]bool{}
	for _, d := range deltas {
		if sizes[d.from.ID] > 0 || sizes[d.to.ID] > 0 {
			paths[d.path] = true
		}
	}
	return paths, err
}

// blobsOf returns the ids on both sides of the deltas.
func blobsOf(deltas []delta) []string {
	var ids []string
	for _, d := range deltas {
		for _, e := range []entry{d.from, d.to} {
			if e.exists() {
				ids = append(ids, e.ID)
			}
		}
	}
	return ids
}

// mergeAroundLarge is mergeContent, except that git is shown a small binary stand-in for each large
// file that either side changed. Git would read such a file whole, to merge it or to look for renames.
func (r *Repo) mergeAroundLarge(ctx context.Context, base, ours, theirs step.Tree) (step.Tree, []string, error) {
	ourDeltas, ourErr := r.diff(ctx, base, ours)
	theirDeltas, theirErr := r.diff(ctx, base, theirs)
	large, err := r.objects.large(ctx, blobsOf(append(ourDeltas, theirDeltas...)))
	if err := errors.Join(ourErr, theirErr, err); err != nil {
		return "", nil, err
	}
	if len(large) == 0 {
		return r.mergeContent(ctx, base, ours, theirs)
	}

	originals := map[string]string{} // by the stand-in's id
	trees := []step.Tree{base, ours, theirs}
	for i := range trees {
		trees[i], err = r.replaceBlobs(ctx, trees[i], func(w *writer, id string) (string, error) {
			if large[id] == 0 {
				return id, nil
			}
			standIn, err := w.addBlob("\x00stands in for " + id)
			originals[standIn] = id
			return standIn, err
		})
		if err != nil {
			return "", nil, err
		}
	}
	merged, conflicts, err := r.mergeContent(ctx, trees[0], trees[1], trees[2])
	if err != nil {
		return "", nil, err
	}
	merged, err = r.replaceBlobs(ctx, merged, func(_ *writer, id string) (string, error) { return cmp.Or(originals[id], id), nil })
	return merged, conflicts, err
}

// replaceBlobs returns a copy of the tree in which each file's blob id is replaced with the result of replace.
func (r *Repo) replaceBlobs(ctx context.Context, t step.Tree, replace func(w *writer, id string) (string, error)) (step.Tree, error) {
	files, err := r.list(ctx, t)
	if err != nil {
		return "", err
	}
	return r.writeTree(ctx, t, func(w *writer) (listing, error) {
		edits := listing{}
		for path, e := range files {
			id, err := replace(w, e.ID)
			if err != nil {
				return nil, err
			}
			if id != e.ID {
				edits[path] = entry{e.Mode, id}
			}
		}
		return edits, nil
	})
}
