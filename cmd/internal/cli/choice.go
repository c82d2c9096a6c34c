package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/workflow/text"
)

// choice is a flag's value from a closed set.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

// oneOf returns a choice whose default is the first of the allowed values.
func oneOf[T ~string](value *T, allowed ...T) choice[T] {
	*value = allowed[0]
	return choice[T]{value, allowed}
}

func (c choice[T]) names() []string { return text.Strings(c.allowed) }

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.names(), "|") }

func (c choice[T]) Set(given string) error {
	v := T(strings.ToLower(given))
	if !slices.Contains(c.allowed, v) {
		return fmt.Errorf("use one of %s", strings.Join(c.names(), ", "))
	}
	*c.value = v
	return nil
}
