package config

import (
	"fmt"
	"reflect"
)

// Compare lists the differences in the tables that decide whether a task
// passes: verification, coverage and guards.
func Compare(old, now Config) []string {
	var differences []string
	table := func(name string, old, now any) {
		after := fields(reflect.ValueOf(now))
		for i, f := range fields(reflect.ValueOf(old)) {
			if a, b := literal(f.value), literal(after[i].value); a != b {
				differences = append(differences, fmt.Sprintf("%s.%s: %s -> %s", name, f.name, a, b))
			}
		}
	}
	table("verification", old.Verification, now.Verification)
	table("coverage", old.Coverage, now.Coverage)
	table("guards", old.Guards, now.Guards)
	return differences
}
