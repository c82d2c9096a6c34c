package rust

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang/code"
)

// outline marks as executable the bodies of functions that are not tests.
func outline(s *code.Source) code.Outline {
	o := code.NewOutline(s)
	tokens, tests := s.Tokens, inlineTests(s)
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i].Text != "fn" || tokens[i+1].Text == "(" {
			continue
		}
		main := tokens[i+1].Text == "main"
		for ; i < len(tokens) && tokens[i].Text != "{" && tokens[i].Text != ";"; i++ {
			if tokens[i].Text == "(" || tokens[i].Text == "[" {
				i = s.Closing(i)
			}
		}
		if i == len(tokens) || tokens[i].Text == ";" {
			continue
		}
		for end := s.Closing(i); i < end; {
			if i++; !tests[tokens[i].Line] && i < end {
				o.Add(tokens[i].Line, tokens[i].Line, main)
			}
		}
	}
	return o
}

var (
	fileCondition = regexp.MustCompile(`#!\[cfg\((.*)\)\]`)
	itemCondition = regexp.MustCompile(`^\s*#\[cfg\((.*)\)\]`)
	targetTerm    = regexp.MustCompile(`\b(windows|unix|target_\w+\s*=\s*"[^"]*")`)
	onlyLogic     = regexp.MustCompile(`^(\s|[(),]|\b(not|any|all)\b)*$`)
)

// isPlatform reports whether a cfg condition only chooses a platform, or a test build.
func isPlatform(condition string) bool {
	return condition == "test" || (targetTerm.MatchString(condition) && onlyLogic.MatchString(targetTerm.ReplaceAllString(condition, "")))
}

// excluded looks for a #![cfg] in the file, and for a #[cfg] on any module that leads to it.
func excluded(f code.Edited) (excluded bool, blame string) {
	search := func(file string, condition *regexp.Regexp, old []byte) {
		for _, found := range condition.FindAllSubmatch(f.Now(file), -1) {
			excluded = true
			newPlatformFile := isPlatform(string(found[1])) && f.OldPath != f.Path
			if !bytes.Contains(old, found[0]) && !newPlatformFile {
				blame = cmp.Or(blame, file)
			}
		}
	}
	search(f.Path, fileCondition, f.Before(f.OldPath))
	for module := strings.TrimSuffix(f.Path, ".rs"); module != "."; module = path.Dir(module) {
		declaration := regexp.MustCompile(`#\[cfg\((.*)\)\]\s*(#\[.*\]\s*)*(pub\S*\s+)?mod\s+` + regexp.QuoteMeta(path.Base(module)) + `\s*;`)
		for _, parent := range []string{".rs", "/mod.rs", "/lib.rs", "/main.rs"} {
			file := path.Clean(path.Dir(module) + parent)
			search(file, declaration, f.Before(file))
		}
	}
	return excluded, blame
}

func excludedItems(s *code.Source) (items []code.LineRange) {
	lines, rows := code.Lines(s.Text), s.Rows()
	for i, r := range rows {
		condition := itemCondition.FindStringSubmatch(lines[r.Line-1])
		if condition == nil || isPlatform(condition[1]) {
			continue
		}
		// The item goes on to the first row that closes its braces or ends a statement.
		end := code.ClosingRow(rows, i)
		for end+1 < len(rows) && !strings.HasSuffix(rows[end].Text(), "}") && !strings.HasSuffix(rows[end].Text(), ";") {
			end = code.ClosingRow(rows, end+1)
		}
		items = append(items, code.LineRange{First: r.Line, Last: rows[end].Line})
	}
	return items
}
