package config

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/BurntSushi/toml"
)

// keyOf returns a struct field's key in the config file.
func keyOf(f reflect.StructField) string { return f.Tag.Get("toml") }

// join adds a name to a dotted key, in quotes if it needs them.
func join(key, name string) string {
	name = toml.Key{name}.String()
	if key == "" {
		return name
	}
	return key + "." + name
}

// literal formats a string, number, boolean or list as TOML.
func literal(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = literal(v.Index(i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case reflect.String:
		// Encoding a string cannot fail.
		text, _ := toml.Marshal(struct{ V string }{v.String()})
		return strings.TrimSuffix(strings.TrimPrefix(string(text), "V = "), "\n")
	default:
		return fmt.Sprint(v.Interface())
	}
}
