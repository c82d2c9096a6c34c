package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/text"
)

// MaxBytes is the size of the largest config file.
const MaxBytes = 1 << 20

// maxProblems is the most errors, and also the most warnings, that are reported. Finding the line of each takes a
// pass over the file.
const maxProblems = 100

// Dialect says whether a config file is Tenaz's own or that of Zurdo, the tool that Tenaz replaces.
type Dialect int

// An unknown key is an error in Tenaz's own file, and a warning in Zurdo's.
const (
	Tenaz Dialect = iota
	Zurdo
)

// Problem is a mistake in a config file.
type Problem struct {
	// Line counts from 1. A problem of the whole file is on line 1.
	Line int
	// Key is the dotted key, if the problem has one.
	Key string
	// Message describes the problem, naming the key, and says how to fix it.
	Message string
	// Warning is set if the settings can be used all the same.
	Warning bool
}

// Parse reads a config file over the defaults, and reports its problems sorted
// by line. The settings must not be used if any problem is not a warning.
func Parse(source []byte, d Dialect) (Config, []Problem) {
	l := load(source, d)
	slices.SortStableFunc(l.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return l.config, l.problems
}

// Inert lists the keys and tables in a Zurdo config that are accepted but have no effect in Tenaz.
// Unknown keys are reported by Parse instead.
func Inert(source []byte) []string { return load(source, Zurdo).inert }

type loader struct {
	dialect  Dialect
	text     string
	meta     toml.MetaData
	config   Config
	inert    []string
	problems []Problem
	// given holds each value that the file sets, by key.
	given map[string]toml.Primitive
	// mistyped holds the keys whose value has the wrong type. No further problem is reported for them.
	mistyped         map[string]bool
	errors, warnings int
}

func load(source []byte, d Dialect) *loader {
	l := &loader{dialect: d, config: Default(), given: map[string]toml.Primitive{}, mistyped: map[string]bool{}}
	root, problem := l.decode(source)
	if problem != nil {
		l.problems = []Problem{*problem}
		return l
	}
	l.table("", root, reflect.ValueOf(&l.config).Elem())
	l.validate()
	return l
}

func (l *loader) decode(source []byte) (root toml.Primitive, _ *Problem) {
	if len(source) > MaxBytes {
		return root, &Problem{Line: 1, Message: "the config is over the limit of 1 MiB; shorten it"}
	}
	l.text = text.Normalize(source)
	if strings.ContainsRune(l.text, 0) {
		return root, &Problem{Line: 1, Message: "the config is not UTF-8 text; save the file as UTF-8"}
	}
	var err error
	if l.meta, err = text.DecodeTOML(l.text, &root); errors.Is(err, text.ErrTooDeep) {
		return root, &Problem{Line: 1, Message: "a value in the config " + err.Error()}
	} else if err != nil {
		problem := &Problem{Line: 1, Message: err.Error()}
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			// Count lines from the offset. The library reports the next line for an error at the end
			// of one.
			before := l.text[:min(max(syntax.Position.Start, 0), len(l.text))]
			problem.Line, problem.Message = 1+strings.Count(before, "\n"), syntax.Message
		}
		problem.Message = "this is not valid TOML: " + problem.Message + `; write each setting once, as key = value, with text in "straight quotes"`
		return root, problem
	}
	return root, nil
}

func (l *loader) fail(key, format string, args ...any) { l.report(key, false, format, args...) }

func (l *loader) report(key string, warning bool, format string, args ...any) {
	count := &l.errors
	if warning {
		count = &l.warnings
	}
	if *count == maxProblems || l.mistyped[key] {
		return
	}
	*count++
	l.problems = append(l.problems, Problem{l.line(key), key, key + " " + fmt.Sprintf(format, args...), warning})
}

func (l *loader) wrongType(key, want string) {
	l.fail(key, "has the wrong type of value; write %s", want)
	l.mistyped[key] = true
}

// set stores value in target. Tables are walked here and not by the library, which stops at the first
// mistake and ignores the case of keys.
func (l *loader) set(key string, value toml.Primitive, target reflect.Value) {
	l.given[key] = value
	switch kind := target.Kind(); {
	case target.Type() == reflect.TypeFor[Adapter]() && l.entries(value) == nil:
		l.set(key, value, target.FieldByName("Enabled")) // `codex = false` is short for `codex.enabled = false`
	case kind == reflect.Struct || kind == reflect.Map:
		l.table(key, value, target)
	case target.Type() == reflect.TypeFor[[]Service]():
		var items []toml.Primitive
		if l.meta.PrimitiveDecode(value, &items) != nil {
			l.wrongType(key, "a table headed [[services]] for each service")
		}
		for i, item := range items {
			target.Set(reflect.Append(target, reflect.ValueOf(Service{})))
			l.set(serviceKey(i), item, target.Index(i))
		}
	default:
		fresh := reflect.New(target.Type())
		if l.meta.PrimitiveDecode(value, fresh.Interface()) != nil {
			l.wrongType(key, wanted[kind])
		} else if kind != reflect.Slice || fresh.Elem().Len() > 0 {
			target.Set(fresh.Elem())
		}
		if target.CanInt() || target.CanFloat() {
			l.validateNumber(key, target.Convert(reflect.TypeFor[float64]()).Float())
		}
	}
}

var wanted = map[reflect.Kind]string{
	reflect.Bool:    "true or false, without quotes",
	reflect.Pointer: "true or false, without quotes",
	reflect.Int:     "a whole number, without quotes",
	reflect.Int64:   "a whole number, without quotes",
	reflect.Float64: "a number, without quotes",
	reflect.String:  "a text in quotes",
	reflect.Slice:   `a list of texts, such as ["a", "b"]`,
}

// entries returns the keys of a table, or nil if value is not a table.
func (l *loader) entries(value toml.Primitive) (entries map[string]toml.Primitive) {
	if l.meta.PrimitiveDecode(value, &entries) != nil {
		return nil
	}
	return entries
}

var inertKeys = []string{"vela", "experimental", "lumen.gc_grace_minutes"}

func (l *loader) table(key string, value toml.Primitive, target reflect.Value) {
	entries := l.entries(value)
	if entries == nil {
		l.wrongType(key, "a table, with its keys under the heading ["+key+"]")
	}
	known := keysOf(target)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		child := join(key, name)
		switch i := slices.Index(known, name); {
		case slices.Contains(inertKeys, child):
			l.inert = append(l.inert, child)
		case i < 0 && known != nil:
			l.given[child] = entries[name]
			l.report(child, l.dialect == Zurdo, "is not a setting; %s", adviceFor(key, name, known))
		case target.Kind() == reflect.Struct:
			l.set(child, entries[name], target.Field(i))
		default:
			l.setEntry(child, entries[name], target, reflect.ValueOf(name).Convert(target.Type().Key()))
		}
	}
}

// setEntry sets an entry of a map, starting from the entry's default if it has one.
func (l *loader) setEntry(key string, value toml.Primitive, target, name reflect.Value) {
	entry := reflect.New(target.Type().Elem()).Elem()
	if old := target.MapIndex(name); old.IsValid() {
		entry.Set(old)
	}
	before := len(l.problems)
	l.set(key, value, entry)
	// Leave out a provider's empty table. Also leave out a price that could not be read, since zero
	// would mean free.
	if entry.IsZero() && (name.Type() == reflect.TypeFor[Provider]() || len(l.problems) > before) {
		return
	}
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	target.SetMapIndex(name, entry)
}

// keysOf lists the keys that a table may have, or nil if any will do.
func keysOf(table reflect.Value) (names []string) {
	switch {
	case table.Kind() == reflect.Struct:
		for f := range table.Type().Fields() {
			names = append(names, keyOf(f))
		}
	case table.Type().Key() == reflect.TypeFor[Provider]():
		return text.Strings(Providers())
	}
	return names
}

// adviceFor says what to do about an unknown key.
func adviceFor(table, name string, known []string) string {
	if table == "roles.executor" && name == "model" {
		return "a task's Effort picks the executor's model, so set it under [effort_map.<provider>]"
	}
	if _, near := plan.Nearest(name, known); !near {
		if strings.HasPrefix(table, "pricing.") && strings.IndexAny(name, "0123456789") == 0 {
			return `put a model's name in quotes if it has a dot, as in [pricing."model-1.5"]`
		}
		var homes []string
		for f, value := range reflect.ValueOf(Config{}).Fields() {
			if value.Kind() == reflect.Struct && slices.Contains(keysOf(value), name) {
				homes = append(homes, "["+keyOf(f)+"]")
			}
		}
		if len(homes) == 1 {
			return "move it under " + homes[0]
		}
	}
	return suggest(name, known)
}

// suggest is like plan.Suggest, but when word is a CLI's name, such as claude, it suggests that CLI's provider.
func suggest(word string, known []string) string {
	for _, p := range Detectable() {
		if word == p.Profile().CLI && slices.Contains(known, string(p)) {
			word = string(p)
		}
	}
	return plan.Suggest(word, known)
}

// serviceKey names the service at index i in messages, counting from 1.
func serviceKey(i int) string { return fmt.Sprintf("services[%d]", i+1) }
