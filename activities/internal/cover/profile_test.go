package cover

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestParse(t *testing.T) {
	want := profile{"src/a": {1: true, 2: true, 3: false}}
	for name, report := range map[string]string{
		"LCOV": "TN:\r\nSF:src/a\r\nFN:1,f\r\nDA:1,2,abc\r\nDA:2,0\r\nDA:3,0\r\nend_of_record\r\nSF:src/a\nDA:2,1e3\nDA:1,0\n",
		"Go":   "mode: set\nsrc/a:1.5,2.9 2 1\nsrc/a:2.9,3.2 1 0\nmode: set\nsrc/a:1.5,2.9 2 0\n",
		"Cobertura": `<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE coverage SYSTEM "c.dtd">
			<coverage><sources><source> src </source></sources><packages><package><classes>
			<class filename="a"><lines><line number="1" hits="1"/><line number="3" hits="0"/></lines></class>
			<class filename="a"><lines><line number="2" hits="7"/></lines></class>
			</classes></package></packages></coverage>`,
		"Istanbul": `{"src/a": {"s": {"0": 1, "1": 0, "2": 0}, "statementMap": {
			"0": {"start": {"line": 1}, "end": {"line": 3, "column": null}},
			"1": {"start": {"line": 1}, "end": {"line": 1}}, "2": {"start": {"line": 3}, "end": {"line": 3}}}}}`,
	} {
		if got, err := parse([]byte(report)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(report, "ISO-8859-1", "UTF-16", 1))
		for _, marked := range []string{"\ufeff" + report, wide} {
			if got, err := parse([]byte(marked)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s after the byte order mark %q: got %v, %v", name, marked[:2], got, err)
			}
		}
	}
	for _, report := range []string{"85%", "DA:1,1\nSF:a", "SF:a\nDA:x", "mode: set\na:1", "<report/>", "<coverage>", "{"} {
		if got, err := parse([]byte(report)); err == nil {
			t.Errorf("%q was read as %v", report, got)
		}
	}
}

func TestReportNamesFindTheirFiles(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"web/lib/a.rb", "web/b.rb", "b.rb"} {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		root + "/web/lib/a.rb": "web/lib/a.rb", "./web/b.rb": "web/b.rb", "lib/a.rb": "web/lib/a.rb",
		"/container/web/b.rb": "web/b.rb", "b.rb": "", "/container/b.rb": "", "other/a.rb": "",
	} {
		m := measurement{Gate: Gate{Root: root, Dir: root}, targets: targetsOf(t, file("web/lib/a.rb", "", "a"), file("web/b.rb", "", "b"))}
		m.targets[0].byCommand, m.targets[1].byCommand = true, true
		m.merge(profile{name: {1: true}}, true)
		got := ""
		for _, s := range m.targets {
			if s.loaded() {
				got += s.Path
			}
		}
		if got != want {
			t.Errorf("%s is taken for %q, want %q", name, got, want)
		}
	}
}

func TestCoberturaInItsDeclaredCharset(t *testing.T) {
	const report = `<?xml version="1.0" encoding="ISO-8859-1"?><coverage><packages><package><classes><class filename="caf` + "\xe9" +
		`.c"><lines><line number="1" hits="1"/></lines></class></classes></package></packages></coverage>`
	if got, err := parse([]byte(report)); err != nil || !got["café.c"][1] {
		t.Errorf("got %v, %v", got, err)
	}
}
