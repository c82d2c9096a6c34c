// Package environ reads an environment that is kept as NAME=value entries.
package environ

import (
	"slices"
	"strings"
)

// Get returns a variable's value, or nothing. As for os/exec, the last entry wins.
func Get(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
