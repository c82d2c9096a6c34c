package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tenaz/tenaz/"

func TestImportsRunDownward(t *testing.T) {
	t.Parallel()
	mayImport := map[string][]string{
		"cmd":        {"cmd", "activities", "bus", "storage", "workflow"},
		"activities": {"activities", "storage", "workflow"},
		"bus":        {"bus", "storage", "workflow"},
		"storage":    {"storage", "workflow"},
		"workflow":   {"workflow"},
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layer := func(pkg string) string { return strings.Split(strings.TrimPrefix(pkg, module), "/")[0] }
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		pkg, from := words[0], layer(words[0])
		if mayImport[from] == nil {
			t.Errorf("%s is outside the five folders", pkg)
		}
		for _, imported := range words[1:] {
			switch {
			case strings.HasPrefix(imported, module) && !slices.Contains(mayImport[from], layer(imported)),
				strings.HasPrefix(imported, "github.com/nats-io/") && from != "bus",
				from == "workflow" && slices.Contains([]string{"os", "os/exec", "net", "net/http"}, imported),
				from == "activities" && imported == module+"workflow":
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}
