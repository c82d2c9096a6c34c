package shell

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenaz/tenaz/workflow/text"
)

// maxBytes is the longest argument that Linux passes to a program, and so to `sh -c`. It also bounds how far
// the parser can recurse, since that has no limit of its own.
const maxBytes = 128 << 10

var errTooLong = errors.New("is over the limit of 128 KiB; move it into a script")

// CheckLimits returns an error if a command is too long or too deeply nested to be read. Other mistakes are
// left for the shell to report.
func CheckLimits(command string) error {
	if len(command) <= text.MaxDepth {
		return nil
	}
	if _, err := parse(command); errors.Is(err, errTooLong) || errors.Is(err, text.ErrTooDeep) {
		return fmt.Errorf("the command %w", err)
	}
	return nil
}

// parse returns the syntax tree of a command that is valid and within the limits.
func parse(source string) (*syntax.File, error) {
	if len(source) > maxBytes {
		return nil, errTooLong
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return nil, err
	}
	depths := []int{0} // of the nodes from the root to the one being visited
	syntax.Walk(file, func(node syntax.Node) bool {
		depth := depths[len(depths)-1]
		switch node.(type) {
		case nil:
			depths = depths[:len(depths)-1]
			return true
		case *syntax.Subshell, *syntax.Block, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ParamExp, *syntax.ArithmExp,
			*syntax.ParenArithm, *syntax.UnaryArithm, *syntax.ParenTest, *syntax.UnaryTest,
			*syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause, *syntax.TimeClause:
			depth++
		}
		if depth > text.MaxDepth {
			err = text.ErrTooDeep
			return false
		}
		depths = append(depths, depth)
		return true
	})
	return file, err
}
