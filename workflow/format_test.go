package workflow

import (
	"cmp"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "add new keys to testdata/history-keys.txt")

// jsonKeys lists every key below a type, with the JSON type of its value.
func jsonKeys(path string, t reflect.Type) []string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return []string{path + " time"}
	case kind == reflect.Pointer:
		return jsonKeys(path, t.Elem())
	case kind == reflect.Slice, kind == reflect.Array:
		return jsonKeys(path+"[]", t.Elem())
	case kind == reflect.Map:
		return jsonKeys(path+".*", t.Elem())
	case kind != reflect.Struct:
		return []string{path + " " + strings.TrimRight(kind.String(), "0123456789")}
	}
	var keys []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			keys = append(keys, jsonKeys(path, field.Type)...)
		case field.IsExported() && name != "-":
			keys = append(keys, jsonKeys(path+"."+cmp.Or(name, field.Name), field.Type)...)
		}
	}
	return keys
}

// A renamed key would decode as a zero value from every stored history, with no error.
func TestStoredKeysKeepTheirNamesAndTypes(t *testing.T) {
	const golden = "testdata/history-keys.txt"
	content, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	stored := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	now := jsonKeys("", reflect.TypeFor[Event]())
	for _, key := range stored {
		if !slices.Contains(now, key) {
			t.Errorf("stored histories have %q, which Event no longer reads; keep its json tag, or migrate it in a new format version", key)
		}
	}
	added := slices.DeleteFunc(now, func(key string) bool { return slices.Contains(stored, key) })
	if len(added) == 0 {
		return
	}
	if !*update {
		t.Fatalf("new keys; record them with `go test ./workflow -update`:\n%s", strings.Join(added, "\n"))
	}
	all := slices.Sorted(slices.Values(append(stored, added...)))
	if err := os.WriteFile(golden, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}
