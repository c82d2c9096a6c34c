// Package text decodes files that people write, whichever editor saved them.
// A byte order mark decides the encoding. Nothing is guessed: a file without
// a mark is taken as it is.
package text

import (
	"bytes"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns source without its byte order mark, converted to UTF-8 if the
// mark says UTF-16. It does not check that the result is valid UTF-8.
func Decode(source []byte) string {
	// This cannot fail: the UTF-16 decoder replaces what it cannot read with U+FFFD.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	return string(decoded)
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Normalize is Decode, and also turns every line ending into "\n".
func Normalize(source []byte) string { return lineEndings.Replace(Decode(source)) }

// TrimBOM returns source without a leading UTF-8 byte order mark. Use it instead of Decode to see a file as a
// program without UTF-16 support would.
func TrimBOM(source []byte) []byte { return bytes.TrimPrefix(source, []byte("\ufeff")) }

// Strings converts values of a named string type, such as task ids, to plain strings.
func Strings[T ~string](values []T) []string {
	return lo.Map(values, func(v T, _ int) string { return string(v) })
}

// IsUTF16 reports whether source starts with a UTF-16 byte order mark.
func IsUTF16(source []byte) bool { return Encoding(source) != encoding.Nop }

// Encoding returns the encoding with which to edit source and write it back.
// Its decoder keeps the byte order mark as a character, so the mark survives the edit.
func Encoding(source []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(source, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(source, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}
