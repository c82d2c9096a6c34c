package plan

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Text returns a document's source as UTF-8, whatever it was saved as.
func Text(source []byte) string {
	text, _ := encodingOf(source).NewDecoder().Bytes(source) // what it cannot read, it replaces
	return strings.TrimPrefix(string(text), "\ufeff")
}

// encodingOf keeps a byte order mark as a character, so that it is written back.
func encodingOf(source []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(source, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(source, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}
