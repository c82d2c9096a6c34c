package plan

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenaz/tenaz/workflow/text"
)

// line is a line of the PRD that is neither front matter nor a comment.
type line struct {
	number int
	// text is the line as written. Outside a code fence, trailing spaces are removed.
	text   string
	fenced bool
}

func (l line) blank() bool { return l.text == "" && !l.fenced }

func (l line) indent() int {
	width := 0
	for _, r := range l.text {
		switch {
		case r == '\t':
			width += 4
		case unicode.IsSpace(r):
			width++
		default:
			return width
		}
	}
	return width
}

// decode splits source into lines of UTF-8. Bytes that are not text are
// refused: a guess at them would change what a hint looks for.
func (p *parser) decode(source []byte) ([]string, bool) {
	texts := strings.Split(text.Normalize(source), "\n")
	for i, text := range texts {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			p.fail(i+1, "this line is not UTF-8 text; save the file as UTF-8")
			return nil, false
		}
	}
	return texts, true
}

var frontMatterKey = regexp.MustCompile(`^["']?[\w .-]+["']?\s*[:=]`)

// frontMatter returns how many lines of YAML or TOML front matter start the file. A horizontal rule on
// the first line is not front matter.
func frontMatter(texts []string) int {
	start := 0
	for start < len(texts)-1 && strings.TrimSpace(texts[start]) == "" {
		start++
	}
	mark := strings.TrimSpace(texts[start])
	if mark != "---" && mark != "+++" {
		return 0
	}
	keyed := false
	for i := start + 1; i < len(texts); i++ {
		switch text := trimRight(texts[i]); {
		case (text == mark || text == "...") && keyed:
			return i + 1
		case strings.HasPrefix(text, "##"):
			return 0
		case text == "" || text[0] == '#':
		case !keyed && !frontMatterKey.MatchString(text):
			return 0
		default:
			keyed = true
		}
	}
	return 0
}

// invisible holds the zero-width characters that pasting or joining files leaves at the ends of a
// line.
const invisible = "\ufeff\u200b\u200e\u200f\u2060"

// scan marks the code fences, and drops front matter and the comments that
// start a line.
func (p *parser) scan(texts []string) []line {
	lines := make([]line, 0, len(texts))
	for i := frontMatter(texts); i < len(texts); i++ {
		l := line{number: i + 1, text: trimRight(strings.Trim(texts[i], invisible))}
		commented := false
		for opensComment(l) {
			l, commented = p.skipComment(texts, l), true
			i = l.number - 1
		}
		if commented && l.blank() {
			continue
		}
		f, ok := openFence(l)
		if !ok {
			lines = append(lines, l)
			continue
		}
		lines = append(lines, line{l.number, l.text, true})
		for end := p.fenceEnd(texts, f, l.number); i < end; i++ {
			lines = append(lines, line{i + 2, texts[i+1], true})
		}
	}
	return lines
}

// opensComment reports whether l starts with an HTML comment. An indented comment with text after it
// does not count, since it may be part of a wrapped hint.
func opensComment(l line) bool {
	text := trimLeft(l.text)
	if !strings.HasPrefix(text, "<!--") {
		return false
	}
	_, after, _ := strings.Cut(text[2:], "-->")
	return after == "" || text == l.text
}

// skipComment returns what follows the comment that l opens.
func (p *parser) skipComment(texts []string, l line) line {
	text, hidesTask := trimLeft(l.text)[2:], false
	for number := l.number; ; number++ {
		inside, after, closed := strings.Cut(text, "-->")
		if (hidesTask && strings.Contains(inside, "<!--")) || (!closed && number == len(texts)) {
			p.fail(l.number, `this comment is never closed, which hides what follows; end it with "-->"`)
			return line{number: number}
		}
		if closed {
			return line{number: number, text: strings.TrimSpace(after)}
		}
		text = texts[number]
		hidesTask = hidesTask || isTaskHeading(text)
	}
}

// fence is the opening of a code block.
type fence struct {
	mark   string
	indent int
}

func openFence(l line) (fence, bool) {
	if !strings.Contains(l.text, "```") && !strings.Contains(l.text, "~~~") {
		return fence{}, false
	}
	text, _ := cutBullet(l.text)
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return fence{}, false
	}
	info := strings.TrimLeft(text, text[:1])
	if text[0] == '`' && strings.Contains(info, "`") {
		return fence{}, false
	}
	indent := l.indent() + len(trimLeft(l.text)) - len(text)
	return fence{text[:len(text)-len(info)], indent}, true
}

// match reports whether text starts with the fence's backticks or tildes, and whether it closes the
// fence.
func (f fence) match(text string) (marked, closes bool) {
	rest, marked := strings.CutPrefix(strings.TrimSpace(text), f.mark)
	marked = marked && line{text: text}.indent() < f.indent+4
	return marked, marked && strings.TrimLeft(rest, f.mark[:1]) == ""
}

// fenceEnd returns the index in texts of the last line of a fence. opened is the number of its first
// line.
func (p *parser) fenceEnd(texts []string, f fence, opened int) int {
	hidesTask, i := false, opened
	for ; i < len(texts); i++ {
		marked, closes := f.match(texts[i])
		if closes {
			return i
		}
		// Another fence opens after a task's heading, so this one was never closed. Do not take that
		// fence's end for this one's.
		if marked && hidesTask {
			break
		}
		hidesTask = hidesTask || isTaskHeading(texts[i])
	}
	p.unclosedFence = true
	p.fail(opened, "this code fence is never closed, which hides what follows; end it with a line of %s", quote(f.mark))
	return i - 1
}
