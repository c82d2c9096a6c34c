package term

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/step"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[31mb\x1b[0m":  "ab",
		"\x1b]0;title\aa":    "a",
		"a\r\n\tb":           "a\n\tb",
		"a\u202eb":           "ab",
		"caf\xe9, café, 日本語": "caf\ufffd, café, 日本語",
	} {
		if got := Clean(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestPaint(t *testing.T) {
	for style, want := range map[Style]string{Normal: "a b", Red: "\x1b[31ma b\x1b[0m", Bold: "\x1b[1ma b\x1b[0m"} {
		if got := style.Paint("%s", "a\n\x1b[2Jb"); got != want || style.IsColour() != (style == Red) {
			t.Errorf("%q: %q, colour %v", style, got, style.IsColour())
		}
	}
}

func TestFew(t *testing.T) {
	for items, want := range map[string]string{"": "", "a b": "a, b", "a b c d e f g h i j k l": "a, b, c, d, e, f, g, h, i, j and 2 more"} {
		if got := Few(strings.Fields(items)); got != want {
			t.Errorf("%q: %q", items, got)
		}
	}
}

func TestSilentOnlyWarnsOfAWait(t *testing.T) {
	var out, errOut strings.Builder
	p := Silent(&Screen{out: &out, errOut: &errOut})
	p.Doing(step.Header{}, "working")
	p.Checked(step.Header{}, step.Check{Hint: "shell: false"})
	p.Waiting("task-a", "a worker")
	if out.Len() > 0 || errOut.String() != "warning: task-a is waiting for a worker\n" {
		t.Errorf("printed %q and %q", &out, &errOut)
	}
}
