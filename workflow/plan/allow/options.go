package allow

import (
	"fmt"
	"slices"
	"strings"
)

// options lists the options allowed for one test runner, separated by spaces. Those in flags take no value, and
// those in valued take one. Anything else is refused, so harmful options need not be foreseen.
type options struct {
	flags, valued string
	// goStyle means that -name and --name are the same option, and that short options cannot be
	// combined.
	goStyle bool
	// counts allows a bare number, as in `git log -2`.
	counts bool
}

// reporters lists the built-in values of each reporter option. A runner would load any other value as
// a module.
var reporters = map[string]string{
	"--test-reporter": "spec tap dot",
	"--reporter":      "default verbose dot tap",
}

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func digits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func (r runner) checkOptions(args []string) error {
	o := r.options
	for i := 0; i < len(args); i++ {
		word := args[i]
		if word == "--" && r.passed != nil {
			o, r.passed = *r.passed, nil
			continue
		}
		if !strings.HasPrefix(word, "-") {
			continue
		}
		name, value, attached := strings.Cut(word, "=")
		if o.goStyle && strings.HasPrefix(name, "--") {
			name = name[1:]
		}
		switch {
		case listed(o.valued, name):
			if !attached && i+1 < len(args) {
				i++
				value = args[i]
			}
			if value == "" || strings.HasPrefix(value, "-") {
				return fmt.Errorf("%s needs a value that does not start with a dash; give it one", name)
			}
			if known := reporters[name]; known != "" && !listed(known, value) {
				return fmt.Errorf("%s %.80q could load a program; use one of: %s", name, value, known)
			}
		// Some parsers read what follows "-q=" as more options.
		case listed(o.flags, name) && (!attached || o.goStyle || strings.HasPrefix(name, "--")):
		case !o.goStyle && o.joined(word[1:]):
		case o.flags+o.valued == "":
			return fmt.Errorf("%.80q is an option, and `%s` takes none there; drop it, or %s", word, r.name, toScript)
		default:
			return fmt.Errorf("%.80q is not among the read-only options of `%s` (%s); "+
				"drop it, or %s", word, r.name, strings.TrimSpace(o.flags+" "+o.valued), toScript)
		}
	}
	return nil
}

// joined reports whether letters are short flags written together, as in -qx. A value may follow
// directly only if it is a number, since runners differ in how they read trailing letters.
func (o options) joined(letters string) bool {
	if o.counts && digits(letters) {
		return true
	}
	for i, letter := range letters {
		if name := "-" + string(letter); !listed(o.flags, name) {
			return listed(o.valued, name) && digits(letters[i+1:])
		}
	}
	return letters != ""
}
