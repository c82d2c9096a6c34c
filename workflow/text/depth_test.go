package text

import (
	"errors"
	"strings"
	"testing"
)

func TestTOMLDepth(t *testing.T) {
	t.Parallel()
	nest := func(open, shut string, n int) string {
		return "x = " + strings.Repeat(open, n) + "1" + strings.Repeat(shut, n)
	}
	many := strings.Repeat("[{.", 2*MaxDepth)
	for name, c := range map[string]struct {
		source string
		want   error
	}{
		"lists at the limit":       {nest("[", "]", MaxDepth), nil},
		"lists":                    {nest("[", "]", MaxDepth+1), ErrTooDeep},
		"tables":                   {nest("{a=", "}", MaxDepth+1), ErrTooDeep},
		"a dotted key":             {strings.Repeat("a.", MaxDepth+1) + "a = 1", ErrTooDeep},
		"dotted keys in tables":    {nest("{a.b.c=", "}", MaxDepth/2), ErrTooDeep},
		"closers in strings":       {nest(`["]", ']', """"]"""", `, "]", MaxDepth+1), ErrTooDeep},
		"closers in comments":      {nest("[ # ]\n", "]", MaxDepth+1), ErrTooDeep},
		"a long list":              {"x = [" + strings.Repeat("[1.5], ", 2*MaxDepth) + "]", nil},
		"openers that are in text": {`a = "\"` + many + "\"\nb = '" + many + "'\nc = \"\"\"\n" + many + "\"\"\" # " + many, nil},
	} {
		if _, err := DecodeTOML(c.source, new(struct{})); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
