package help

import (
	"bytes"
	"os"
	"testing"
)

func TestTopicsAreTheManualsText(t *testing.T) {
	for _, topic := range Topics() {
		embedded, _ := pages.ReadFile("pages/" + topic.page)
		if manual, err := os.ReadFile("../../../docs/" + topic.page); err != nil || !bytes.Equal(embedded, manual) {
			t.Errorf("%s differs from the manual's; run `go generate ./cmd/internal/help`", topic.page)
		}
		if len(topic.Text()) < 200 {
			t.Errorf("%s is only %q", topic.Name, topic.Text())
		}
	}
}
