// Package allow holds the allowlist of commands that may run without a shell:
// known test runners, written without shell syntax, and with options that only read.
package allow

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ScriptDir is the folder that holds the scripts which bash may run.
const ScriptDir = "tests"

const toScript = "put the check in a script and declare `bash tests/<name>.sh`"

// Words splits a command that is on the allowlist. For any other command, the error says why it is
// refused and what to write instead.
func Words(command string) ([]string, error) {
	words, err := split(command)
	if err != nil {
		return nil, err
	}
	r, args, err := find(words)
	if err != nil {
		return nil, err
	}
	for _, word := range args {
		if words[0] == "git" && revision.MatchString(word) {
			continue
		}
		if err := checkWord(word); err != nil {
			return nil, err
		}
	}
	if r.operands != nil {
		if err := r.operands(args); err != nil {
			return nil, err
		}
	}
	if err := r.checkOptions(args); err != nil {
		return nil, err
	}
	return words, nil
}

// Script returns the file that bash is to run, if words, as returned by Words, start bash.
func Script(words []string) (string, bool) {
	if path.Base(words[0]) != "bash" {
		return "", false
	}
	return words[1], true
}

// PackageScript returns the script of package.json that is to run, if words, as returned by Words,
// start npm.
func PackageScript(words []string) (string, bool) {
	switch {
	case words[0] != "npm":
		return "", false
	case words[1] == "run":
		return words[2], true
	}
	return words[1], true
}

var (
	needsNoQuotes = regexp.MustCompile(`^[\w./:=,+%@-]+$`)
	revision      = regexp.MustCompile(`^@[~^\d]*$`)
)

// Line returns a shell command that is equivalent to words, as returned by Words.
func Line(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !needsNoQuotes.MatchString(word) {
			quoted[i] = "'" + word + "'" // an allowed word has no quote in it
		}
	}
	return strings.Join(quoted, " ")
}

const quoting = "'\"$`\\"

func split(command string) ([]string, error) {
	if strings.ContainsFunc(command, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return nil, errors.New("it holds a line break or control character; write one command on one line")
	}
	words := strings.Fields(command)
	if i := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' }); i >= 0 {
		if strings.ContainsAny(strings.Join(words[i:], ""), quoting) {
			return nil, errors.New("its comment holds a quote, $, backtick or backslash; remove the comment")
		}
		words = words[:i]
	}
	switch text := strings.Join(words, " "); {
	case text == "":
		return nil, errors.New("no command is given; name a test runner, or `bash tests/<name>.sh`")
	case strings.ContainsAny(text, ";&") && !strings.ContainsAny(text, "<>"), strings.Contains(text, "||"):
		return nil, errors.New("it joins commands, and no shell reads it; write a criterion for each, or one script under tests/")
	case strings.ContainsAny(text, "|<>"):
		return nil, errors.New("it has a pipe or redirection, and no shell reads it; " + toScript)
	case strings.ContainsAny(text, quoting+"{}()"):
		return nil, fmt.Errorf("%q means something only to a shell, and none reads it; "+
			"write plain words, or %s", text[strings.IndexAny(text, quoting+"{}()")], toScript)
	case strings.Contains(words[0], "="):
		return nil, errors.New("it starts with an environment variable; set that in the test, or in a script under tests/")
	}
	return words, nil
}

// checkWord refuses a word, or an option's value, that leads out of the repository or makes a runner
// read more arguments from a file.
func checkWord(word string) error {
	for part := range strings.SplitSeq(word, "=") {
		switch {
		case strings.HasPrefix(part, "@"):
			return fmt.Errorf("%.80q starts with @, which a runner may take for a file of more arguments; write the arguments out", part)
		case strings.HasPrefix(part, "/"), strings.HasPrefix(part, "~"), slices.Contains(strings.Split(part, "/"), ".."):
			return fmt.Errorf("%.80q may lead out of the repository; write the path from its root, with no \"..\" in it", part)
		}
	}
	return nil
}
