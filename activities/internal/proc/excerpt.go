package proc

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	excerptHead = 1 << 10
	excerptTail = 3 << 10
)

// Excerpt is a writer that keeps the first 1 KB and the last 3 KB of a stream.
// Its zero value is ready to use.
type Excerpt struct {
	head  []byte
	tail  tail
	total int64
}

func (e *Excerpt) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	n := min(len(p), excerptHead-len(e.head))
	e.head = append(e.head, p[:n]...)
	e.tail.size = excerptTail
	e.tail.add(p[n:])
	return len(p), nil
}

// Output converts to a step.Output. Importing that package would have each
// supervisor wait for the plan's patterns to compile.
type Output struct {
	Text  string
	Bytes int64
}

// Output returns what was kept as valid UTF-8, with any cut marked.
func (e *Excerpt) Output() Output {
	head, end, mark := e.head, e.tail.bytes(), ""
	if e.total > excerptHead+excerptTail {
		// Leave out the halves of characters that the cut went through.
		for i := len(head) - 1; i > len(head)-utf8.UTFMax; i-- {
			if !utf8.FullRune(head[i:]) {
				head = head[:i]
				break
			}
		}
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(end[0]); i++ {
			end = end[1:]
		}
		mark = cutMark(e.total - int64(len(head)+len(end)))
	}
	return Output{Text: strings.ToValidUTF8(string(head)+mark+string(end), "\uFFFD"), Bytes: e.total}
}

func cutMark(bytes int64) string { return fmt.Sprintf("\n[... %d bytes cut ...]\n", bytes) }

// tail keeps the last size bytes of a stream, in about twice that memory.
type tail struct {
	size int
	kept []byte
}

func (t *tail) add(p []byte) {
	p = p[max(0, len(p)-t.size):]
	if len(t.kept)+len(p) > 2*t.size {
		t.kept = t.kept[:copy(t.kept, t.bytes())]
	}
	t.kept = append(t.kept, p...)
}

func (t *tail) bytes() []byte { return t.kept[max(0, len(t.kept)-t.size):] }
