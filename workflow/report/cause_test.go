package report

import (
	"strings"
	"testing"
)

func TestCause(t *testing.T) {
	noise := strings.Repeat("ok  \tpkg\t0.1s\n", 20)
	for _, c := range []struct{ output, want string }{
		{"", ""},
		{"a\nb\nc\n", "b|c"},
		{"\n> app@1.0.0 test\n> node t.js\n\nboom\n", "> node t.js|boom"},
		{"no such table\nnpm error Lifecycle script `test` failed with error:\nnpm error code 1\nnpm error path /a\nnpm error command failed\n", "no such table"},
		{"npm error Missing script: \"tset\"\nnpm error\nnpm error A complete log of this run can be found in: /a.log\n", `npm error Missing script: "tset"`},
		{"why\n ELIFECYCLE  Test failed. See above for more details.\n", "why"},
		{"why\nerror Command failed with exit code 1.\ninfo Visit https://yarnpkg.com/en/docs/cli/run for documentation.\n", "why"},
		{"why\nmake[1]: *** [Makefile:2: test] Error 1\n", "why"},
		{noise + "--- FAIL: TestAdd\n    got 1\nFAIL\n" + noise, "--- FAIL: TestAdd|    got 1"},
		{noise + "\x1b[31mE   assert 1 == 2\x1b[0m\nwhere\n" + noise, "E   assert 1 == 2|where"},
		{"src/a.ts(3,7): error TS2322: wrong\nnext\n" + noise, "src/a.ts(3,7): error TS2322: wrong|next"},
	} {
		if got := strings.Join(Cause(c.output, 2), "|"); got != c.want {
			t.Errorf("%q gave %q, want %q", c.output, got, c.want)
		}
	}
}
