package plan

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is one simple command of a shell line, with its words unquoted. A
// variable stands as $NAME.
type Command struct {
	Program string
	Args    []string
	// Files are the targets of its redirections.
	Files []string
}

// Commands returns the simple commands of a shell line, looking through env,
// timeout and `sh -c`. A line that does not parse has none.
func Commands(line string) []Command {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var commands []Command
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok {
			commands = append(commands, commandsOf(stmt)...)
		}
		return true
	})
	return commands
}

func commandsOf(stmt *syntax.Stmt) []Command {
	var c Command
	for _, r := range stmt.Redirs {
		if r.Hdoc == nil && r.Op != syntax.WordHdoc && r.Op != syntax.DplOut && r.Op != syntax.DplIn {
			c.Files = append(c.Files, wordText(r.Word.Parts))
		}
	}
	var words []string
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		for _, w := range call.Args {
			words = append(words, wordText(w.Parts))
		}
	}
	if words = afterLaunchers(words); len(words) > 0 {
		c.Program, c.Args = words[0], words[1:]
	} else if c.Files == nil {
		return nil
	}
	shell := slices.Contains([]string{"sh", "bash", "zsh"}, path.Base(c.Program))
	if shell && len(c.Args) > 1 && strings.HasPrefix(c.Args[0], "-") && strings.HasSuffix(c.Args[0], "c") {
		return append(Commands(c.Args[1]), Command{Files: c.Files})
	}
	return []Command{c}
}

func afterLaunchers(words []string) []string {
	for len(words) > 1 {
		switch first := path.Base(words[0]); {
		case first == "timeout":
			words = words[2:]
		case first == "env", first == "sudo", strings.Contains(words[0], "="):
			words = words[1:]
		default:
			return words
		}
	}
	return words
}

func wordText(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			b.WriteString(p.Value)
		case *syntax.SglQuoted:
			b.WriteString(p.Value)
		case *syntax.DblQuoted:
			b.WriteString(wordText(p.Parts))
		case *syntax.ParamExp:
			if b.WriteByte('$'); p.Param != nil {
				b.WriteString(p.Param.Value)
			}
		default:
			b.WriteByte('$')
		}
	}
	return b.String()
}
