package cover

import (
	"bytes"
	"go/build"
	"go/build/constraint"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/change"
)

const gatedAway = "compiled only for another platform, tag or feature; add a test criterion that builds it, or add the files to coverage.exclude"

// gated reports whether a file is compiled only for some platform, tag or
// feature. The task is the cause if it wrote the condition, unless that only
// chooses a platform for a new file.
func (m *measurement) gated(s *subject) (c cause, ok bool) {
	c = cause{why: gatedAway}
	old, _ := s.Old() // subjects has read both sides
	now, _ := s.New()
	switch s.Language {
	case change.Go:
		if goBuilds(build.Default, s.Path, now) {
			return cause{}, false
		}
		tags, name := goTags(now), path.Base(s.Path)
		// "ignore" is how a program that is run by its file name is kept out of its folder's package.
		script := slices.Equal(tags, []string{"ignore"}) && len(s.main) > 0
		custom := slices.ContainsFunc(tags, func(tag string) bool { return !goPlatform(tag) && !slices.Contains(goTags(old), tag) })
		if s.OldPath == s.Path && goBuilds(build.Default, s.Path, old) || custom && !script || s.OldPath != s.Path && strings.ContainsAny(name[:1], "_.") {
			c = c.or(s.Path)
		}
		return c, true
	case change.Rust:
		look := func(file string, gate *regexp.Regexp, old, now []byte) {
			for _, found := range gate.FindAllSubmatch(now, -1) {
				if ok = true; !bytes.Contains(old, found[0]) && (!rustPlatform(string(found[1])) || s.OldPath == s.Path) {
					c = c.or(file)
				}
			}
		}
		look(s.Path, rustInnerGate, old, now)
		for module := strings.TrimSuffix(s.Path, ".rs"); module != "."; module = path.Dir(module) {
			gate := regexp.MustCompile(`#\[cfg\((.*)\)\]\s*(#\[.*\]\s*)*(pub\S*\s+)?mod\s+` + regexp.QuoteMeta(path.Base(module)) + `\s*;`)
			for _, parent := range []string{".rs", "/mod.rs", "/lib.rs", "/main.rs"} {
				file := path.Clean(path.Dir(module) + parent)
				now, _ := os.ReadFile(filepath.Join(m.Root, file))
				old := now
				if i := slices.IndexFunc(m.files, func(f change.File) bool { return f.Path == file }); i >= 0 {
					old, _ = m.files[i].Old() // if it cannot be read, the condition counts as new
				}
				look(file, gate, old, now)
			}
		}
	}
	return c, ok
}

// goBuilds reports whether Go would compile a file.
func goBuilds(ctx build.Context, name string, content []byte) bool {
	ctx.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	matches, err := ctx.MatchFile(".", path.Base(name))
	return matches || err != nil
}

var goTag = regexp.MustCompile(`[\w.]+`)

// goTags returns the tags that a file's build constraints name.
func goTags(content []byte) (tags []string) {
	for _, line := range change.Split(content) {
		if strings.HasPrefix(line, "package ") {
			break
		}
		if expr, err := constraint.Parse(strings.TrimSpace(line)); err == nil {
			tags = append(tags, goTag.FindAllString(expr.String(), -1)...)
		}
	}
	return slices.Compact(tags)
}

// goPlatform reports whether a tag names a system, a processor or a toolchain.
func goPlatform(tag string) bool {
	// Go lists the first two only by the file names that it leaves out.
	return slices.Contains([]string{"unix", "cgo", "gc", "gccgo"}, tag) || strings.HasPrefix(tag, "go1.") ||
		!strings.Contains(tag, "_") && !goBuilds(build.Context{}, "x_"+tag+".go", []byte("package x"))
}

var (
	rustInnerGate = regexp.MustCompile(`#!\[cfg\((.*)\)\]`)
	rustGate      = regexp.MustCompile(`^\s*#\[cfg\((.*)\)\]`)
	rustTarget    = regexp.MustCompile(`\b(windows|unix|target_\w+\s*=\s*"[^"]*")`)
	rustLogic     = regexp.MustCompile(`^(\s|[(),]|\b(not|any|all)\b)*$`)
)

// rustPlatform reports whether a cfg condition only chooses a platform, or a test build.
func rustPlatform(condition string) bool {
	return condition == "test" || rustTarget.MatchString(condition) && rustLogic.MatchString(rustTarget.ReplaceAllString(condition, ""))
}

// gatedItem returns the line of a #[cfg] that the task wrote, other than for a
// platform, and that left changed code out of a Rust file that was compiled.
func (s *subject) gatedItem() (line int, ok bool) {
	if s.Language != change.Rust || s.ran == nil {
		return 0, false
	}
	now, _ := s.New() // subjects has read both sides
	added, _, _ := s.Lines()
	source, all := change.Split(now), rows(change.Rust, now)
	for i, r := range all {
		gate := rustGate.FindStringSubmatch(source[r.line-1])
		if gate == nil || rustPlatform(gate[1]) || !slices.Contains(added, r.line) {
			continue
		}
		// The item goes on to the first row that closes its braces or ends a statement.
		end := extent(all, i)
		for end+1 < len(all) && !strings.HasSuffix(all[end].text(), "}") && !strings.HasSuffix(all[end].text(), ";") {
			end = extent(all, end+1)
		}
		inside := func(line int) bool { return r.line <= line && line <= all[end].line }
		compiled := false
		for line := range s.ran {
			compiled = compiled || inside(line)
		}
		if !compiled && slices.ContainsFunc(s.changed, inside) {
			return r.line, true
		}
	}
	return 0, false
}
