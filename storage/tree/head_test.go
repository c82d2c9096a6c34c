package tree

import "testing"

func TestBranchFollowsEverySwitch(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"in a repository":           `git init -q; save`,
		"in a linked worktree":      `git init -q -b first ../first; git -C ../first commit -q --allow-empty -m a; git -C ../first worktree add -q -b main "$PWD"`,
		"with HEAD a symbolic link": `git init -q; git config core.preferSymlinkRefs true; save; git symbolic-ref HEAD refs/heads/main`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, script)
			for _, move := range []struct{ script, want string }{
				{"", "main"},
				{"git switch -q -c next", "next"},
				{"save", "next"},
				{"git branch -m last", "last"},
				{"git switch -q --detach", ""},
				{"git switch -q main", "main"},
				{"git symbolic-ref refs/heads/alias refs/heads/last; git symbolic-ref HEAD refs/heads/alias", "last"},
				{"git symbolic-ref refs/heads/alias refs/heads/main", "main"},
			} {
				p.sh(move.script)
				if got := must(p.Branch(t.Context())); string(got) != move.want {
					t.Errorf("after %q the branch is %q, want %q", move.script, got, move.want)
				}
			}
		})
	}
}
