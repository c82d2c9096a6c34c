package tree

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

// mustApply makes a change, and checks that `git apply` makes the same one from its patch.
func (p *project) mustApply(change string) (from, to step.Tree, patch string) {
	p.t.Helper()
	from = p.snap()
	p.sh(change)
	to = p.snap()
	var text bytes.Buffer
	untouched := p.guardGit()
	ok(p.t, p.Patch(p.t.Context(), &text, from, to))
	untouched()
	ok(p.t, os.WriteFile(p.top+"/../patch", text.Bytes(), 0o644))
	p.sh("git apply -R ../patch")
	p.wantChanges(from, p.snap())
	p.sh("git apply ../patch")
	p.wantChanges(to, p.snap())
	return from, to, text.String()
}

// pointerFilter commits a checksum in place of a file, as LFS does.
const pointerFilter = `mkdir ../kept; put .gitattributes 'f filter=p -text'; git config filter.p.required true
	git config filter.p.clean 'cat >../kept/t; s=$(cksum <../kept/t); mv ../kept/t "../kept/$s"; echo "$s"'
	git config filter.p.smudge 'cat "../kept/$(cat)"'; `

func TestAPatchHoldsTheCleanedForm(t *testing.T) {
	for name, c := range map[string]struct{ before, change, want string }{
		"encoding": {`put .gitattributes 'f text working-tree-encoding=UTF-16LE'; put f 'a\0\n\0'`, `put f 'a\0\n\0b\0\n\0'`, "+b\n"},
		"ident":    {`put .gitattributes 'f ident'; put f '$Id$\n'; save; rm f; git checkout -q f`, `rm f`, "-$Id$\n"},
		"eol":      {`put .gitattributes '* eol=crlf'; put f 'a\r\n'`, `put f 'b\r\n'; put g 'c\r\n'`, "-a\n+b\n"},
		"autocrlf": {`git config core.autocrlf true; put f 'a\r\n'`, `put f 'b\r\n'`, "-a\n+b\n"},
		"old CRLF": {`put f 'a\r\n'; save; put .gitattributes '* text=auto'`, `put f 'b\r\n'`, "-a\r\n+b\r\n"},
		"filter":   {pointerFilter + `put f one`, `put f three`, " 5\n"},
		"large":    {pointerFilter + `put f one`, `head -c 17000000 /dev/zero >f`, " 17000000\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "git init -q; "+c.before+"; save")
			if _, _, patch := p.mustApply(c.change); !strings.Contains(patch, c.want) {
				t.Errorf("no %q in:\n%.1000s", c.want, patch)
			}
		})
	}
}

const bigHelper = `big() { { seq "$2" 9999; head -c 17000000 /dev/zero; } >"$1"; }; `

func TestAPatchOfLargeFilesApplies(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	p := newProject(t, bigHelper+"git init -q; big edited 1; big gone 1; big run 1; big link 1; put grown; put small")
	from, to, _ := p.mustApply(bigHelper + `big edited 2; rm gone link; put gone/x; ln -s run link; chmod +x run; big grown 3; big 'né "w' 4; put small y`)
	var preview strings.Builder
	ok(t, p.Preview(t.Context(), &preview, from, to))
	if text := preview.String(); len(text) > 3000 || !strings.Contains(text, "b/edited") || !strings.Contains(text, "+y") {
		t.Errorf("the preview is:\n%.3000s", text)
	}
	if _, err := p.ReadFile(t.Context(), to, "edited"); !errors.Is(err, ErrTooLarge) || !p.Has(t.Context(), to, "edited") {
		t.Error(err)
	}
}

func TestLargeFilesMergeAsBinary(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	p := newProject(t, bigHelper+`big both 1; put text 'a\nb\nc\n'`)
	base := p.snap()
	p.sh(bigHelper + `big both 2; put text 'A\nb\nc\n'`)
	ours := p.snap()
	p.sh(bigHelper + `big both 3; big new 4; put text 'a\nb\nC\n'`)
	theirs := p.snap()
	merged, conflicts, err := p.Merge(t.Context(), base, ours, theirs)
	ok(t, err)
	same(t, conflicts, "both", "both~yours")
	p.wantText(merged, "text", "A\nb\nC\n")
	p.wantChanges(ours, merged, "added both~yours", "added new", "modified text")
	p.wantChanges(theirs, merged, "modified both", "added both~yours", "modified text")
}

func TestJoin(t *testing.T) {
	for name, c := range map[string]struct{ between, second, want string }{
		"apart":          {`put f 'x\na\nb\nmine\n'`, `put f 'x\na\nb\nbetter\n'`, " x\n a\n b\n+better\n"},
		"next to others": {`put f 'a\nb\nmine\nx\n'`, `put g`, " b\n+mine\ndiff --git a/g"},
		"entangled":      {`put f 'a\nb\nmine\nx\n'`, `put f 'a\nb\nbetter\nx\n'`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			var trees []step.Tree
			for _, script := range []string{`put f 'a\nb\n'`, `put f 'a\nb\nmine\n'`, c.between, c.second} {
				p.sh(script)
				trees = append(trees, p.snap())
			}
			from, to, joined, err := p.Join(t.Context(), trees[0], trees[1], trees[2], trees[3])
			ok(t, err)
			var patch strings.Builder
			if joined {
				ok(t, p.Patch(t.Context(), &patch, from, to))
			}
			if joined != (c.want != "") || !strings.Contains(patch.String(), c.want) {
				t.Errorf("joined is %v:\n%s", joined, &patch)
			}
		})
	}
}
