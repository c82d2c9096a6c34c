package allow

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// runner is one entry of the allowlist.
type runner struct {
	// starts are the commands that start the runner. find sets name to the one that was used.
	starts []string
	name   string
	options
	// passed are the options allowed after "--". If it is nil, "--" is refused.
	passed *options
	// operands checks all the runner's arguments. It is optional.
	operands func(args []string) error
}

var runners = []runner{
	{starts: []string{"npm test"}, options: options{flags: "-s --silent"}, passed: &options{}},
	{starts: []string{"npm run"}, options: options{flags: "-s --silent"}, passed: &options{}, operands: namedScript},
	{starts: []string{"node --test"}, options: options{
		flags:  "--test-only --experimental-strip-types",
		valued: "--test-name-pattern --test-skip-pattern --test-concurrency --test-timeout --test-reporter",
	}},
	{starts: []string{"vitest"}, operands: vitestRun, options: options{
		flags:  "--run --silent --no-color",
		valued: "-t --testNamePattern --bail --project --reporter",
	}},
	{starts: []string{"jest"}, options: options{
		flags:  "-i --runInBand --ci --bail --silent --verbose --runTestsByPath",
		valued: "-t --testNamePattern --testPathPattern --testPathPatterns",
	}},
	{starts: []string{"pytest", "python -m pytest", "python3 -m pytest", "uv run pytest"}, options: options{
		flags:  "-q -v -x -s -ra -rA --quiet --verbose --exitfirst --no-header --strict-markers",
		valued: "-k -m --maxfail --tb --deselect --ignore",
	}},
	{
		starts: []string{"cargo test"},
		options: options{
			flags: "-q --quiet --workspace --all --lib --bins --tests --doc --all-targets " +
				"--all-features --no-default-features --release --locked --offline --no-fail-fast",
			valued: "-p --package --test --bin --features --exclude",
		},
		passed: &options{flags: "--exact --nocapture --show-output --ignored --include-ignored", valued: "--skip --test-threads"},
	},
	{starts: []string{"go test"}, options: options{
		goStyle: true,
		flags:   "-v -race -short -failfast -json -cover",
		valued:  "-run -skip -count -timeout -tags -shuffle -parallel -p",
	}},
	{starts: []string{"make test"}, operands: nothing},
	{starts: []string{"bash", "/bin/bash"}, operands: testScript},
	{starts: []string{"git status"}, passed: &options{}, options: options{flags: "-s -b --short --branch --porcelain --untracked-files"}},
	{starts: []string{"git log", "git diff", "git show"}, passed: &options{}, options: options{
		counts: true,
		flags:  "-p --oneline --stat --name-only --name-status --exit-code --quiet --check --cached --staged --no-color",
		valued: "-n --max-count",
	}},
	{starts: []string{"git ls-files"}, passed: &options{}, options: options{
		flags: "--error-unmatch --cached --modified --deleted --others --exclude-standard",
	}},
}

// find returns the runner that words start, and its arguments.
func find(words []string) (runner, []string, error) {
	var near []string
	for _, r := range runners {
		for _, r.name = range r.starts {
			start := strings.Fields(r.name)
			if len(words) >= len(start) && slices.Equal(words[:len(start)], start) {
				return r, words[len(start):], nil
			}
			if start[0] == words[0] {
				near = append(near, "`"+r.name+"`")
			}
		}
	}
	if near != nil {
		return runner{}, nil, fmt.Errorf("%s runs only as %s; start it so, or %s", words[0], strings.Join(near, ", "), toScript)
	}
	return runner{}, nil, fmt.Errorf("%.80q is not a known test runner; use one, or %s", words[0], toScript)
}

func nothing(args []string) error {
	if len(args) > 0 {
		return errors.New("nothing may follow `make test`; have that target do it all, or " + toScript)
	}
	return nil
}

func namedScript(args []string) error {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return errors.New("no script is named; write `npm run <script>`, with any option after it")
	}
	return nil
}

func testScript(args []string) error {
	if len(args) == 0 || !strings.HasPrefix(path.Clean(args[0]), ScriptDir+"/") || path.Ext(args[0]) != ".sh" {
		return errors.New("bash runs only a .sh file under tests/, and takes no option; " + toScript)
	}
	return nil
}

func vitestRun(args []string) error {
	for _, word := range args {
		if slices.Contains([]string{"init", "watch", "dev", "bench", "list"}, word) {
			return fmt.Errorf("`vitest %s` does not run the tests once; write `vitest run`", word)
		}
	}
	return nil
}
