package activities

import (
	"slices"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestUnresolvedConflicts(t *testing.T) {
	t.Parallel()
	const marked = "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n"
	j := newTestJob(t)
	base := step.Base{Tree: setFiles(t, j, files{"a": "0", "doc": marked}), Conflicts: []string{"a", "doc", "b~yours"}}
	for _, c := range []struct {
		name string
		now  files
		want []string
	}{
		{"markers remain", files{"a": marked}, []string{"a"}},
		{"one marker remains", files{"a": "1\n>>>>>>> theirs\n"}, []string{"a"}},
		{"the markers were there before", files{"a": "1", "doc": marked}, nil},
		{"the other side remains", files{"b~yours": "1"}, []string{"b~yours"}},
	} {
		if got := unresolved(j.workTree, base, setFiles(t, j, c.now)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
