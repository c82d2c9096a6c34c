package plan

import "strings"

// Text returns a document's source as UTF-8, whatever it was saved as.
func Text(source []byte) string {
	text, _ := encodingOf(source).NewDecoder().Bytes(source) // what it cannot read, it replaces
	return strings.TrimPrefix(string(text), "\ufeff")
}
