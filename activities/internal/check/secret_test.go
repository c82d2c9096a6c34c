package check

import (
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow/plan"
)

func TestAMatchedLineShowsNoPartOfASecret(t *testing.T) {
	t.Parallel()
	c := newChecker(t, files{"a": strings.Repeat(" ", 190) + "ghp_" + strings.Repeat("Z", 36)})
	expect(t, c, "no-grep: Z{36} in a", plan.PatternFound, ` [masked]"`)
}
