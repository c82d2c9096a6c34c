package secret

import (
	"bytes"
	"io"
)

// maxHeld is how much of one line a Writer holds back.
const maxHeld = 1 << 20

// Writer masks a stream, however its writes divide a secret. It passes on whole
// lines, so call Flush at the end.
type Writer struct {
	to io.Writer
	// text is the end of what has been passed on, and from sent onward what has not.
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
	} else if len(w.text) > maxHeld {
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
