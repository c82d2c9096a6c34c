package report

import (
	"encoding/json"
	"io"

	"github.com/samber/lo"
)

func writeJSON(w io.Writer, value any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}

// list returns a copy of items that is never nil, so that JSON has [] and not null.
func list[T any](items []T) []T { return append([]T{}, items...) }

// each converts every item. Like list, it never returns nil.
func each[In, Out any](items []In, convert func(In) Out) []Out {
	return lo.Map(items, func(item In, _ int) Out { return convert(item) })
}
