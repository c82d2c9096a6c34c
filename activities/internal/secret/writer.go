package secret

import (
	"bytes"
	"io"
)

// maxBuffered is how much of an unfinished line a Writer keeps before passing it on.
const maxBuffered = 1 << 20

// Writer masks a stream, even if a secret is split between two writes. It passes on whole
// lines, so call Flush at the end.
type Writer struct {
	to io.Writer
	// text[sent:] is waiting to be written. text[:sent] has been written, and is kept as context for matching.
	text []byte
	sent int
}

// NewWriter returns a Writer that writes to w.
func NewWriter(w io.Writer) *Writer { return &Writer{to: w} }

func (w *Writer) Write(p []byte) (int, error) {
	w.text = append(w.text, p...)
	end := w.sent
	if i := bytes.LastIndexByte(p, '\n'); i >= 0 {
		end = len(w.text) - len(p) + i + 1
	} else if len(w.text) > maxBuffered {
		end = len(w.text) - Reach
	}
	return len(p), w.send(end)
}

// Flush passes on a last line that has no newline.
func (w *Writer) Flush() error { return w.send(len(w.text)) }

func (w *Writer) send(end int) error {
	if end == w.sent {
		return nil
	}
	_, err := io.WriteString(w.to, MaskRange(string(w.text), w.sent, end))
	drop := max(0, end-Reach)
	w.text, w.sent = append(w.text[:0], w.text[drop:]...), end-drop
	return err
}
