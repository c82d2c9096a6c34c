package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// FailsIfAllPass reports whether the command would fail if every call for which assumed returns true were to
// succeed. Such a command, like "! go test", expects a failure on purpose.
func (s Script) FailsIfAllPass(assumed func(Call) bool) bool {
	predict := func(e evaluator, expr *syntax.CallExpr, in input) endings {
		c, ok := e.calls[expr]
		switch {
		case in.piped && in.status != succeeds, !ok:
			return either
		case in.piped:
			return succeedsIf(!seeksFailure(c))
		case e.children[expr] != nil:
			return e.run(e.children[expr])
		case assumed(c):
			return succeeds
		}
		return builtinEndings(c, in.status)
	}
	return !s.Invalid && evaluator{call: predict, unknown: either}.run(s.top) == fails
}

func succeedsIf(ok bool) endings {
	if ok {
		return succeeds
	}
	return fails
}

// builtinEndings predicts how c ends if it is a simple builtin such as true, exit or `test $? -ne 0`. Any
// other call may succeed or fail. last is the value of $?.
func builtinEndings(c Call, last endings) endings {
	testsStatus := (c.Is("test", "$?") || c.Is("[", "$?")) && len(c.Args) >= 3
	switch {
	case c.Is("true"), c.Is("echo"), c.Is("false"):
		return succeedsIf(!c.Is("false"))
	case c.Is("exit") && (len(c.Args) == 0 || c.Args[0] == "$?"):
		return last.asExit()
	case c.Is("exit") && !strings.HasPrefix(c.Args[0], "$"):
		return succeedsIf(c.Args[0] == "0").asExit()
	case c.Is("exit"):
		return exits
	case testsStatus && last == succeeds:
		switch c.Args[1] {
		case "-eq", "=", "-ge":
			return succeedsIf(c.Args[2] == "0")
		case "-ne", "!=":
			return succeedsIf(c.Args[2] != "0")
		case "-gt":
			return fails
		}
	}
	return either
}

// seeksFailure reports whether c is a grep that matches only a report of failure.
func seeksFailure(c Call) bool {
	if !c.Is("grep") {
		return false
	}
	found := false
	for _, word := range c.Args {
		inverts := strings.HasPrefix(word, "-") && !strings.Contains(word, " ") && strings.Contains(word, "v")
		if inverts || word == "-e" || strings.Contains(word, "|") || strings.Contains(word, "0 fail") {
			return false
		}
		found = found || strings.Contains(strings.ToLower(word), "fail")
	}
	return found
}
