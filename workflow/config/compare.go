package config

import (
	"bytes"
	"fmt"
	"reflect"
)

// Compare lists the differences in the tables that decide whether a task
// passes: verification, coverage and guards.
func Compare(old, now Config) []string {
	var differences []string
	table := func(name string, old, now any) {
		for f, value := range reflect.ValueOf(old).Fields() {
			before, after := literal(value), literal(reflect.ValueOf(now).FieldByIndex(f.Index))
			if before != after {
				differences = append(differences, fmt.Sprintf("%s.%s: %s -> %s", name, keyOf(f), before, after))
			}
		}
	}
	table("verification", old.Verification, now.Verification)
	table("coverage", old.Coverage, now.Coverage)
	table("guards", old.Guards, now.Guards)
	return differences
}

// Equal reports whether two configs have the same settings.
func (c Config) Equal(other Config) bool { return bytes.Equal(Render(c), Render(other)) }
