package proc

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tenaz/tenaz/activities/internal/secret"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	excerptHead = 1 << 10
	excerptTail = 3 << 10
)

// Excerpt is a writer that keeps the first 1 KB and the last 3 KB of a stream, with
// its secrets masked. Its zero value is ready to use.
type Excerpt struct {
	// head and tail keep secret.Reach more bytes than Output shows, so that a secret
	// which spans the cut is still recognised.
	head  []byte
	tail  tail
	total int64
}

func (e *Excerpt) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	n := min(len(p), excerptHead+secret.Reach-len(e.head))
	e.head = append(e.head, p[:n]...)
	e.tail.size = secret.Reach + excerptTail
	e.tail.add(p[n:])
	return len(p), nil
}

// Output returns what was kept as valid UTF-8, with any cut marked.
func (e *Excerpt) Output() step.Output {
	raw := string(e.head) + string(e.tail.bytes())
	if e.total <= excerptHead+excerptTail {
		return step.Output{Text: strings.ToValidUTF8(secret.Mask(raw), "\uFFFD"), Bytes: e.total}
	}
	// Leave out the halves of characters that the cut went through.
	headEnd, tailStart := excerptHead, len(raw)-excerptTail
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(raw[headEnd]); i++ {
		headEnd--
	}
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(raw[tailStart]); i++ {
		tailStart++
	}
	cut := e.total - int64(headEnd+len(raw)-tailStart)
	text := secret.MaskRange(raw, 0, headEnd) + cutMark(cut) + secret.MaskRange(raw, tailStart, len(raw))
	return step.Output{Text: strings.ToValidUTF8(text, "\uFFFD"), Bytes: e.total}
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
