package shell

import (
	"slices"
	"strings"
	"testing"
)

func programs(command string) string {
	var calls []string
	for _, c := range Parse(command).Calls {
		calls = append(calls, strings.Join(append([]string{c.Program}, c.Args...), "|"))
	}
	return strings.Join(calls, "; ")
}

func TestLaunchersAreLookedThrough(t *testing.T) {
	for _, launcher := range []string{
		"", "A=1", "timeout 60", "timeout -k 5 60", "timeout -k5 60", "timeout -vk 5 60", "timeout --signal=KILL 1m",
		"timeout --signal KILL --foreground 1m", "/usr/bin/timeout -- 60", "nice", "nice -n 5", "nice -n -5", "nice -10",
		"env", "env -i A=1", "env -u B C=2", "env --unset B", "env -", "stdbuf -oL", "stdbuf -o L -e 0", "nohup", "exec",
		"exec -a name", "command", "time", "time -p", "/usr/bin/time -f %e", "sudo -u me -E", "ionice -c 3", "taskset -c 0,1",
		"xvfb-run -a -s '-screen 0'", "npx", "npx --yes -p tool", "npm exec --", "pnpm exec", "yarn exec", "cross-env A=1",
		"uv run", "uv run --with x -p 3.12", "uvx --from x", "poetry run", "pipenv run", "bundle exec",
		"A=1 nice env -u B timeout -k 1 5 stdbuf -oL npx",
	} {
		if got := programs(launcher + " ./test.sh -k 5"); got != "./test.sh|-k|5" {
			t.Errorf("behind %q: %s", launcher, got)
		}
	}
}

func TestCalls(t *testing.T) {
	for command, want := range map[string]string{
		`sh -c 'cd a && nice go test'`:                 "cd|a; go|test",
		`timeout 5 bash -euo pipefail -c "a | b" name`: "a; b",
		`sh -c "sh -c 'a 1'"`:                          "a|1",
		`sh -c 'a "unclosed'`:                          `sh|-c|a "unclosed`,
		`sh -nc a; bash --norc a.sh`:                   "sh|-nc|a; bash|--norc|a.sh",
		`command -v pytest; env; timeout 5; uv sync`:   "command|-v|pytest; env; timeout|5; uv|sync",
		`a 'b c' "d\"\e" f\ g ${HOME}/h "$?"`:          `a|b c|d"\e|f g|$HOME/h|$?`,
		"a `b c` $(d)":                                 "a|$(b c)|$(d); b|c; d",
		`A=1; a 'unclosed`:                             "",
	} {
		if got := programs(command); got != want {
			t.Errorf("%s: %s", command, got)
		}
	}
}

func TestFilesAndAssignments(t *testing.T) {
	s := Parse(`export A="1 2"; B=$x env C=3 sh -c 'a <in' >out 2>&1`)
	if !slices.Equal(s.Files, []string{"in", "out"}) || !slices.Equal(s.Assignments, []string{"A=1 2", "C=3", "B=$x"}) {
		t.Errorf("files %q, assignments %q", s.Files, s.Assignments)
	}
}

func TestPosition(t *testing.T) {
	for command, want := range map[string]string{
		"a && x":                   "decisive",
		"timeout 5 sh -c 'a && x'": "decisive",
		"x $A":                     "expanded decisive",
		"x *.py":                   "expanded decisive",
		"x '*' HEAD~1":             "decisive",
		"x; a":                     "semicolon",
		"sh -ec 'x; a'":            "",
		"x; echo $?":               "",
		"x || true":                "",
		"sh -c x || true":          "",
		"x | a":                    "diverted pipe",
		"x &":                      "conditional",
		"if a; then x; fi":         "conditional",
		"a && ! x":                 "negated",
		"a $(x) >/dev/null":        "diverted",
		"x >/dev/null 2>&1":        "diverted decisive no-stdout no-stderr",
		"x 2>&1 >/dev/null":        "diverted decisive no-stdout",
		"sh -c x 2>'/dev/null'":    "diverted decisive no-stderr",
	} {
		calls := Parse(command).Calls
		c := calls[slices.IndexFunc(calls, func(c Call) bool { return c.Is("x") })]
		for fact, holds := range map[string]bool{
			"expanded": !c.Literal, "diverted": c.Diverted(), "conditional": c.Conditional(), "decisive": c.Decisive(),
			"negated": c.MustFail(), "pipe": c.MaskedBy() == Pipe, "semicolon": c.MaskedBy() == Semicolon,
			"no-stdout": c.Discards(Stdout), "no-stderr": c.Discards(Stderr),
		} {
			if holds != slices.Contains(strings.Fields(want), fact) {
				t.Errorf("%s: %s is %t", command, fact, holds)
			}
		}
	}
}

func TestExitStatus(t *testing.T) {
	for command, want := range map[string][2]bool{
		"x":                     {false, false},
		"x || true":             {true, false},
		"sh -c 'x; exit 0'":     {true, false},
		"set -e; x; true":       {false, false},
		"! x":                   {false, true},
		"sh -c 'cd a && ! x'":   {false, true},
		"x; test $? -ne 0":      {false, true},
		"x | grep -- '-- FAIL'": {false, true},
	} {
		s := Parse(command)
		always := s.AlwaysSucceeds(func(c Call, _ bool) bool { return c.Is("true") })
		if inverted := s.FailsIfAllPass(func(c Call) bool { return c.Is("x") }); [2]bool{always, inverted} != want {
			t.Errorf("%s: always succeeds %t, fails if x passes %t", command, always, inverted)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("A=1 timeout -k 5 60 sh -c 'a `b` \"$c\" | d' >\"$(e)\" 2>&1 && ! f; exit $?")
	f.Fuzz(func(t *testing.T, command string) {
		s := Parse(command)
		s.AlwaysSucceeds(func(Call, bool) bool { return false })
		s.FailsIfAllPass(func(Call) bool { return false })
		for _, c := range s.Calls {
			c.Discards(Stdout)
			c.MaskedBy()
			if start, end, ok := c.Span(len(c.Args)); ok && (start > end || end > len(command)) {
				t.Errorf("%q spans %d to %d", c.Source, start, end)
			}
		}
	})
}

func TestOnlyReads(t *testing.T) {
	for command, want := range map[string]bool{"test -f a": true, "/usr/bin/grep a b": true, "script/test": false, "./test": false, "make": false} {
		if got := Parse(command).Calls[0].OnlyReads(); got != want {
			t.Errorf("%s: got %t, want %t", command, got, want)
		}
	}
}
