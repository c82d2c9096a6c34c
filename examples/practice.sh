#!/bin/sh
# Makes the practice project of docs/guide.md in a new folder: a small Go module whose agent is a
# script, so that nothing is paid for.
set -e
mkdir "${1:?usage: practice.sh NEW-FOLDER}"
cd "$1"
git init -q
go mod init example.com/slug

cat >slug_test.go <<'EOF'
package slug

import "testing"

func TestMake(t *testing.T) {
	if got := Make("Hello  World"); got != "hello-world" {
		t.Errorf("got %q", got)
	}
}
EOF

mkdir .tenaz
cat >.tenaz/config.toml <<'EOF'
roles.executor.provider = "command"
providers.command = { cli = "sh", extra_args = ["agent.sh"] }
EOF

cat >agent.sh <<'AGENT'
# Stands in for a model. It plans one task whatever the goal, and gets that wrong at first.
if [ "$TENAZ_ROLE" = plan ]; then
	cat <<'EOF'
# PRD: Slugs

## Task: task-make — Make a slug from a title
**Effort**: low
**Frozen**: slug_test.go

### Description
Write `Make(title string) string`: lower case, with one hyphen between words.

### Acceptance Criteria
- [ ] its test passes [shell: go test -count=1 -v -run TestMake . min-tests:1]
- [ ] the name suits the package [manual]
EOF
	exit
fi

body='strings.Join(strings.Fields(title), "-")'
if [ "$TENAZ_ATTEMPT" = 1 ]; then
	body='strings.ReplaceAll(title, " ", "-")'
fi
cat >slug.go <<EOF
package slug

import "strings"

func Make(title string) string {
	return strings.ToLower($body)
}
EOF
echo "Done, and every test passes."
AGENT

git add -A
git commit -qm "Start the practice project"
