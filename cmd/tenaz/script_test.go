package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/activities/testdata/need"
	"github.com/tenaz/tenaz/workflow/config"
)

// quickScripts are the stories that `go test -short` still runs.
var quickScripts = []string{"amend", "check", "frozen", "gate", "liar", "loop", "regression", "review", "secrets_masked"}

// TestScripts runs the user stories in testdata/script.
func TestScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, func(story string, env *testscript.Env) {
		if testing.Short() && !slices.Contains(quickScripts, story) {
			env.T().Skip("not one of the quick stories")
		}
	})
}

func runScripts(t *testing.T, prepare func(story string, env *testscript.Env)) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			prepare(strings.TrimPrefix(filepath.Base(env.WorkDir), "script-"), env)
			env.Vars = append(env.Vars, environ(t, filepath.Join(env.WorkDir, ".scratch"))...)
			env.Vars = append(env.Vars, fewerCollections)
			free, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			env.Vars = append(env.Vars, "EXAMPLES="+examples, fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port))
			return free.Close()
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": repo, "exits": exits, "json": jsonAt, "lines": lines, "listening": listening,
		},
		Condition: func(name string) (bool, error) {
			if name == "namespaces" {
				return need.HaveSandbox(activities.WhyNoSandbox(config.Default().Sandbox))
			}
			program, ok := strings.CutPrefix(name, "have:")
			if !ok {
				return false, errors.New("unknown condition")
			}
			return need.Have(program)
		},
	})
}

// repo [-in-place] [-executor] [SETTINGS] enters the folder "repo" and commits it. The agent is
// ../agent.sh, and the named file holds further settings. With -executor, that file has [roles.executor].
func repo(ts *testscript.TestScript, _ bool, args []string) {
	settings := standIn
	for _, arg := range slices.Backward(args) {
		switch arg {
		case "-in-place":
			settings = inPlace(settings)
		case "-executor":
			settings = strings.TrimPrefix(settings, "[roles.executor]\nprovider = \"command\"\n")
		default:
			settings += ts.ReadFile(arg)
		}
	}
	ts.Check(os.MkdirAll(ts.MkAbs("repo/.tenaz"), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs("repo/.tenaz/config.toml"), []byte(settings), 0o644))
	ts.Check(ts.Chdir("repo"))
	ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -qm start"))
}

// exits CODE COMMAND... runs a command that must exit with the code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json FILE PATH VALUE compares what is at a dotted path with VALUE: a bare
// string, or compact JSON. "length" in the path counts a list.
func jsonAt(ts *testscript.TestScript, neg bool, args []string) {
	at := json.RawMessage(ts.ReadFile(args[0]))
	for key := range strings.SplitSeq(args[1], ".") {
		var (
			object map[string]json.RawMessage
			list   []json.RawMessage
		)
		i, err := strconv.Atoi(key)
		switch {
		case json.Unmarshal(at, &object) == nil && object[key] != nil:
			at = object[key]
		case json.Unmarshal(at, &list) == nil && list != nil && key == "length":
			at = json.RawMessage(strconv.Itoa(len(list)))
		case err == nil && i < len(list):
			at = list[i]
		default:
			ts.Fatalf("no %q in %s", key, at)
		}
	}
	compact, err := json.Marshal(at)
	ts.Check(err)
	got := string(compact)
	if strings.HasPrefix(got, `"`) {
		ts.Check(json.Unmarshal(at, &got))
	}
	if (got == args[2]) == neg {
		ts.Fatalf("%s is %s", args[1], got)
	}
}

// lines FILE LINE... compares a file with the given lines. A missing file has none.
func lines(ts *testscript.TestScript, _ bool, args []string) {
	content, _ := os.ReadFile(ts.MkAbs(args[0]))
	if got, want := strings.TrimSpace(string(content)), strings.Join(args[1:], "\n"); got != want {
		ts.Fatalf("%s holds:\n%s\nwant:\n%s", args[0], got, want)
	}
}

// listening ADDRESS checks that something accepts connections there.
func listening(ts *testscript.TestScript, neg bool, args []string) {
	conn, err := net.Dial("tcp", args[0])
	if err == nil {
		conn.Close()
	}
	if (err == nil) == neg {
		ts.Fatalf("connecting to %s gave the error %v", args[0], err)
	}
}
