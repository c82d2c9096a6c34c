package main

import (
	"cmp"
	"flag"
	"go/constant"
	"go/types"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const promisedFile = "../../.ci/api.txt"

// testHelper serves the tests of several top folders, so no internal folder can hold it.
const testHelper = module + "storage/need"

var promise = flag.Bool("promise", false, "add what is newly exported to .ci/api.txt")

// exported returns a line for each name that another program could use.
func exported(t *testing.T) (lines []string) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+"...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load the packages:", err)
	}
	for _, p := range loaded {
		if p.Name == "main" || strings.Contains(p.PkgPath+"/", "/internal/") || p.PkgPath == testHelper {
			continue
		}
		qualifier := func(other *types.Package) string {
			if strings.Contains(other.Path(), ".") && !strings.HasPrefix(other.Path(), module) {
				t.Errorf("%s exports a type of %s", p.PkgPath, other.Path())
			}
			if other == p.Types {
				return ""
			}
			return other.Name()
		}
		add := func(what, name string, of types.Type, more ...string) {
			words := []string{strings.TrimPrefix(p.PkgPath, module) + ":", what, name, types.TypeString(unnamed(of), qualifier)}
			lines = append(lines, strings.TrimSpace(strings.Join(append(words, more...), " ")))
		}
		for _, name := range p.Types.Scope().Names() {
			switch o := p.Types.Scope().Lookup(name).(type) {
			case *types.Func:
				if o.Exported() {
					add("func", name, o.Type())
				}
			case *types.TypeName:
				if o.Exported() {
					members(o, add)
				}
			case *types.Const:
				// Histories hold the words. A number, such as a limit or a version, may move.
				if o.Exported() && o.Val().Kind() == constant.String {
					add("value", name, o.Type(), o.Val().ExactString())
				} else if o.Exported() {
					add("value", name, o.Type())
				}
			default:
				if o.Exported() {
					add("value", name, o.Type())
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func members(o *types.TypeName, add func(what, name string, of types.Type, more ...string)) {
	receiver := types.Type(types.NewPointer(o.Type()))
	switch u := o.Type().Underlying().(type) {
	case *types.Struct:
		add("type", o.Name(), types.NewStruct(nil, nil))
		for i := range u.NumFields() {
			if field, tag := u.Field(i), reflect.StructTag(u.Tag(i)); field.Exported() {
				key, _, _ := strings.Cut(cmp.Or(tag.Get("json"), tag.Get("toml"), tag.Get("yaml")), ",")
				add("field", o.Name()+"."+field.Name(), field.Type(), key)
			}
		}
	case *types.Interface:
		receiver = o.Type()
		add("type", o.Name(), types.NewInterfaceType(nil, nil))
	default:
		add("type", o.Name(), u)
	}
	for method := range types.NewMethodSet(receiver).Methods() {
		if method.Obj().Exported() {
			add("method", o.Name()+"."+method.Obj().Name(), method.Type())
		}
	}
}

// unnamed drops the names of a function's parameters, which are no promise.
func unnamed(t types.Type) types.Type {
	s, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	bare := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(0, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, bare(s.Params()), bare(s.Results()), s.Variadic())
}

func TestWhatWasExportedStaysExported(t *testing.T) {
	t.Parallel()
	content, _ := os.ReadFile(promisedFile)
	promised, now := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' }), exported(t)
	for _, line := range promised {
		if _, kept := slices.BinarySearch(now, line); !kept {
			t.Errorf("programs may rely on this, and it has gone: %s", line)
		}
	}
	if *promise && !t.Failed() {
		if err := os.WriteFile(promisedFile, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range now {
		if !slices.Contains(promised, line) {
			t.Errorf("unexport this, or run the test with -promise: %s", line)
		}
	}
}
