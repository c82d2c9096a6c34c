package cover

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/runner"
	"github.com/tenaz/tenaz/workflow/text"
)

// lines maps each line that a coverage tool counts to whether it ran.
type lines map[int]bool

// profile is a coverage report, keyed by the tool's own names for files.
type profile map[string]lines

// maxLine bounds the ranges that a damaged report can make us walk.
const maxLine = 1 << 20

func (p profile) file(name string) lines {
	if p[name] == nil {
		p[name] = lines{}
	}
	return p[name]
}

func (l lines) note(line int, ran bool) { l[line] = l[line] || ran }

// parse reads a report in whichever format it is.
func parse(report []byte) (profile, error) {
	switch report = bytes.TrimSpace([]byte(text.Decode(report))); {
	case bytes.HasPrefix(report, []byte("mode:")):
		return parseGo(string(report))
	case bytes.HasPrefix(report, []byte("<")):
		return parseCobertura(report)
	case bytes.HasPrefix(report, []byte("{")):
		return parseIstanbul(report)
	case len(report) == 0 || bytes.Contains(report, []byte("SF:")):
		return parseLCOV(string(report))
	}
	return nil, errors.New("it is not LCOV, Cobertura or a Go profile")
}

func parseLCOV(report string) (profile, error) {
	p := profile{}
	var file lines
	for text := range strings.Lines(report) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(text), ":"); key {
		case "SF":
			file = p.file(value)
		case "DA":
			var line int
			var count float64
			if _, err := fmt.Sscanf(value, "%d,%g", &line, &count); err != nil || file == nil {
				return nil, fmt.Errorf("%q is not a line of LCOV", strings.TrimSpace(text))
			}
			file.note(line, count > 0)
		}
	}
	return p, nil
}

var goBlock = regexp.MustCompile(`^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$`)

func parseGo(report string) (profile, error) {
	p := profile{}
	for text := range strings.Lines(report) {
		if text = strings.TrimSpace(text); text == "" || strings.HasPrefix(text, "mode:") {
			continue
		}
		m := goBlock.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("%q is not a line of a Go profile", text)
		}
		first, _ := strconv.Atoi(m[2])
		last, _ := strconv.Atoi(m[3])
		for line := first; line <= min(last, maxLine); line++ {
			p.file(m[1]).note(line, m[4] != "0")
		}
	}
	return p, nil
}

func parseCobertura(report []byte) (profile, error) {
	var doc struct {
		XMLName xml.Name `xml:"coverage"`
		Sources []string `xml:"sources>source"`
		Classes []struct {
			File  string `xml:"filename,attr"`
			Lines []struct {
				Number int     `xml:"number,attr"`
				Hits   float64 `xml:"hits,attr"`
			} `xml:"lines>line"`
		} `xml:"packages>package>classes>class"`
	}
	if err := runner.NewXMLDecoder(report).Decode(&doc); err != nil {
		return nil, fmt.Errorf("it is not Cobertura: %w", err)
	}
	p := profile{}
	for _, class := range doc.Classes {
		name := class.File
		if len(doc.Sources) == 1 && !path.IsAbs(name) {
			name = path.Join(strings.TrimSpace(doc.Sources[0]), name)
		}
		file := p.file(name)
		for _, line := range class.Lines {
			file.note(line.Number, line.Hits > 0)
		}
	}
	return p, nil
}

// parseIstanbul reads Istanbul's JSON. Unlike Istanbul's LCOV, it covers the later lines of a
// statement, and functions that are all on one line.
func parseIstanbul(report []byte) (profile, error) {
	type span struct{ Start, End struct{ Line int } }
	var doc map[string]struct {
		StatementMap map[string]span
		FnMap        map[string]struct{ Loc span }
		S, F         map[string]float64
	}
	if err := json.Unmarshal(report, &doc); err != nil {
		return nil, fmt.Errorf("it is not Istanbul's JSON: %w", err)
	}
	p := profile{}
	for name, f := range doc {
		file, starts := p.file(name), lines{}
		length := func(id string) int { return f.StatementMap[id].End.Line - f.StatementMap[id].Start.Line }
		// Longer statements come first, so that the innermost statement on a line decides.
		for _, id := range slices.SortedFunc(maps.Keys(f.StatementMap), func(a, b string) int {
			return cmp.Or(length(b)-length(a), cmp.Compare(f.S[b], f.S[a]))
		}) {
			s := f.StatementMap[id]
			starts.note(s.Start.Line, f.S[id] > 0)
			for line := s.Start.Line; line <= min(s.End.Line, maxLine); line++ {
				file[line] = f.S[id] > 0
			}
		}
		maps.Copy(file, starts)
		for id, fn := range f.FnMap {
			if f.F[id] == 0 && fn.Loc.Start.Line == fn.Loc.End.Line {
				file[fn.Loc.Start.Line] = false
			}
		}
	}
	return p, nil
}
