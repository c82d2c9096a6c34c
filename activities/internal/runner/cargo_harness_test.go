package runner

import (
	"testing"
	"testing/fstest"

	"github.com/tenaz/tenaz/workflow/plan"
)

func TestATargetWithItsOwnHarnessNeedsNoReport(t *testing.T) {
	const own = "[[test]]\nname = 'own'\nharness = false\n[[test]]\nname = 'usual'\n"
	project := fstest.MapFS{
		"Cargo.toml":             {Data: []byte("[package]\nname = 'top'\n" + own)},
		"off/Cargo.toml":         {Data: []byte("[package]\nname = 'off'\n[[test]]\nname = 'own'\nharness = false\ntest = false\n")},
		"ws/Cargo.toml":          {Data: []byte("[workspace]\nmembers = ['crates/*']\n")},
		"ws/crates/a/Cargo.toml": {Data: []byte("[package]\nname = 'a'\n" + own)},
		"ws/crates/b/Cargo.toml": {Data: []byte("[package]\nname = 'b'\n")},
	}
	for want, commands := range map[plan.Reason][]string{
		"": {
			"cargo test --test own", "cargo test -q --test=own -- --tags x", "cargo test --features x", "cd ws && cargo test -p a",
			"cargo test --manifest-path ws/Cargo.toml --test own", "cd off && cargo test --test own",
		},
		plan.RunnerSilent: {
			"cargo test --test usual", "cargo test --lib", "cargo test refund", "cd ws && cargo test -p b", "cd off && cargo test",
			"cd ws && cargo test --workspace --exclude a",
		},
	} {
		for _, text := range commands {
			command, r := Parse(text), run{command: text, stdout: "1 scenario (1 passed)\n"}
			if got, message := command.Judge(command.WithOwnHarness(r.report(), project), 0, 0); got != want {
				t.Errorf("%s: %q, %s", text, got, message)
			}
		}
	}
}
