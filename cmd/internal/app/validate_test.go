package app

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/storage"
)

// BenchmarkValidate reads, parses and lints a chain of tasks, each with a file
// of its own and one finding.
func BenchmarkValidate(b *testing.B) {
	const task = `## Task: task-%[1]d — Add part %[1]d
**Effort**: low
**Depends-on**: [%[2]s]
**Frozen**: part%[1]d_test.go

### Acceptance Criteria
- [ ] it passes [shell: go test -v -run TestPart%[1]d ./... min-tests:1]
- [ ] it is declared [grep: ^func Part%[1]d\( in part%[1]d.go]
- [ ] it is listed [grep: Part%[1]d\b in part0.go]

`
	for _, tasks := range []int{250, 1000, 4000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			p := &Project{Checkout: storage.Checkout{Root: b.TempDir()}, Warn: b.Errorf}
			write := func(name, content string) {
				if err := os.WriteFile(filepath.Join(p.Root, name), []byte(content), 0o644); err != nil {
					b.Fatal(err)
				}
			}
			var prd strings.Builder
			for i, before := 0, ""; i < tasks; i, before = i+1, fmt.Sprint("task-", i) {
				fmt.Fprintf(&prd, task, i, before)
				write(fmt.Sprintf("part%d.go", i), strings.Repeat("// A line of code.\n", 100))
			}
			write("prd.md", prd.String())
			doc := Document{Name: "prd.md", File: filepath.Join(p.Root, "prd.md"), Path: "prd.md"}
			for b.Loop() {
				v, err := p.Validate(b.Context(), doc, ValidateOptions{Strict: true})
				if err != nil || len(v.Errors) > 0 || len(v.Warnings) != tasks {
					b.Fatal(err, v.Errors, len(v.Warnings))
				}
			}
		})
	}
}
