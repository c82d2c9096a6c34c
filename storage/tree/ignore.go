package tree

import (
	"slices"
	"strings"
)

// ignorer answers as `git check-ignore` does, but from any set of ignore files, recorded or on disk.
// Asking git about each path would make a snapshot several times slower, and
// github.com/git-pkgs/gitignore v1.4.0 fails TestIgnoreRulesAgreeWithGit.
type ignorer struct {
	// global is the text of core.excludesFile and then info/exclude.
	global   string
	foldCase bool
	read     func(dir string) string
	folders  map[string]*ignoreFolder
}

type ignoreFolder struct {
	ignored bool
	// text is the folder's own .gitignore.
	text string
	// patterns are all the ignore patterns that apply in the folder. Later ones take precedence.
	patterns []pattern
}

func newIgnorer(global string, foldCase bool, read func(dir string) string) *ignorer {
	return &ignorer{global: global, foldCase: foldCase, read: read, folders: map[string]*ignoreFolder{}}
}

func (g *ignorer) ignores(path string, isDir bool) bool {
	folder := g.folder(dirOf(path))
	if folder.ignored || len(folder.patterns) == 0 {
		return folder.ignored
	}
	names := strings.Split(g.fold(path), "/")
	for _, p := range slices.Backward(folder.patterns) {
		if (isDir || !p.dirOnly) && p.matches(names) {
			return !p.negated
		}
	}
	return false
}

func (g *ignorer) folder(dir string) *ignoreFolder {
	if f, ok := g.folders[dir]; ok {
		return f
	}
	f := &ignoreFolder{}
	switch {
	case dir == "":
		f.text = g.read(dir)
		f.patterns = parsePatterns(g.fold(g.global+"\n"+f.text), 0)
	case g.ignores(dir, true):
		f.ignored = true
	default:
		f.text = g.read(dir)
		own := parsePatterns(g.fold(f.text), strings.Count(dir, "/")+1)
		f.patterns = append(slices.Clip(g.folder(dirOf(dir)).patterns), own...)
	}
	g.folders[dir] = f
	return f
}

// fold lowers only ASCII letters, as git does.
func (g *ignorer) fold(s string) string {
	if !g.foldCase {
		return s
	}
	folded := []byte(s)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// pattern is one line of an ignore file.
type pattern struct {
	negated, dirOnly bool
	// An anchored pattern matches the path below its ignore file's folder, which is depth
	// levels below the root. Any other has one part, and matches a base name at any level.
	anchored bool
	depth    int
	parts    []string
}

func parsePatterns(text string, depth int) []pattern {
	var patterns []pattern
	for line := range strings.SplitSeq(text, "\n") {
		line = trimSpaces(strings.TrimSuffix(line, "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		p := pattern{depth: depth}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.parts = splitGlob(strings.TrimPrefix(line, "/"))
		if p.anchored && crossesFolders(p.parts[len(p.parts)-1]) {
			// "a/**" matches what is inside a, but not a itself.
			p.parts = append(p.parts, "*")
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// trimSpaces drops the trailing spaces that no backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// splitGlob cuts at each slash, escaped or not, that is outside a [...] set.
func splitGlob(glob string) []string {
	parts := []string{""}
	for glob != "" {
		rest, _ := matchByte(glob, 0)
		if item := glob[:len(glob)-len(rest)]; item == "/" || item == `\/` {
			parts = append(parts, "")
		} else {
			parts[len(parts)-1] += item
		}
		glob = rest
	}
	return parts
}

func crossesFolders(part string) bool { return len(part) > 1 && strings.Trim(part, "*") == "" }

func (p pattern) matches(names []string) bool {
	if !p.anchored {
		return matchName(p.parts[0], names[len(names)-1])
	}
	parts, names := p.parts, names[p.depth:]
	// After a mismatch, matching resumes from these, with the latest "**" consuming one more path segment.
	var retryParts, retryNames []string
	for len(parts) > 0 || len(names) > 0 {
		switch {
		case len(parts) > 0 && crossesFolders(parts[0]):
			parts = parts[1:]
			retryParts, retryNames = parts, names
		case len(parts) > 0 && len(names) > 0 && matchName(parts[0], names[0]):
			parts, names = parts[1:], names[1:]
		case len(retryNames) > 0:
			retryNames = retryNames[1:]
			parts, names = retryParts, retryNames
		default:
			return false
		}
	}
	return true
}

// matchName matches one name against a glob, as git does. path.Match would not do: it
// compares runes rather than bytes, and knows neither "[!a]" nor "[[:digit:]]".
func matchName(glob, name string) bool {
	var retryGlob, retryName string
	for glob != "" || name != "" {
		if rest, ok := strings.CutPrefix(glob, "*"); ok {
			glob = rest
			retryGlob, retryName = rest, name
			continue
		}
		if glob != "" && name != "" {
			if rest, ok := matchByte(glob, name[0]); ok {
				glob, name = rest, name[1:]
				continue
			}
		}
		if retryName == "" {
			return false
		}
		retryName = retryName[1:]
		glob, name = retryGlob, retryName
	}
	return true
}

// matchByte matches c with the start of glob, and returns the rest of glob.
func matchByte(glob string, c byte) (rest string, ok bool) {
	switch glob[0] {
	case '?':
		return glob[1:], true
	case '[':
		return matchSet(glob[1:], c)
	}
	want, rest, ok := literal(glob)
	return rest, ok && want == c
}

func literal(glob string) (c byte, rest string, ok bool) {
	if glob = strings.TrimPrefix(glob, `\`); glob == "" {
		return 0, "", false
	}
	return glob[0], glob[1:], true
}

// matchSet is matchByte for a [...] set, where glob starts after the "[". A malformed set matches nothing.
func matchSet(glob string, c byte) (rest string, ok bool) {
	negated := strings.HasPrefix(glob, "!") || strings.HasPrefix(glob, "^")
	if negated {
		glob = glob[1:]
	}
	found := false
	for first := true; first || !strings.HasPrefix(glob, "]"); first = false {
		class, afterClass, closed := strings.Cut(glob, "]")
		if closed && len(class) > 2 && strings.HasPrefix(class, "[:") && strings.HasSuffix(class, ":") {
			ranges, known := classes[class[2:len(class)-1]]
			if !known {
				return "", false
			}
			for i := 0; i < len(ranges); i += 2 {
				found = found || (ranges[i] <= c && c <= ranges[i+1])
			}
			glob = afterClass
			continue
		}
		low, rest, ok := literal(glob)
		high := low
		if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			high, rest, ok = literal(rest[1:])
		}
		if !ok {
			return "", false
		}
		found = found || c == low || (low <= c && c <= high)
		glob = rest
	}
	return glob[1:], found != negated
}

// classes gives each POSIX class as pairs of first and last bytes.
var classes = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
	"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
	"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
}
