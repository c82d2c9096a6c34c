package runner

import (
	"encoding/xml"
	"io"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/tenaz/tenaz/workflow/text"
)

// NewXMLDecoder returns a decoder for a tool's report, in the encoding that the report's byte
// order mark or its declaration names.
func NewXMLDecoder(report []byte) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(text.Decode(report)))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		// The declaration was readable as UTF-8, so the text has already been converted, or was never UTF-16.
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	return decoder
}
