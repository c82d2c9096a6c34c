package plan

import (
	"slices"
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	old := mustParse(t, invoices)
	total := func(what string) []Difference { return []Difference{{"task-total", "edited " + what}} }
	page := func(what string) []Difference { return []Difference{{"task-page", "edited " + what}} }
	for _, c := range []struct {
		pairs []string
		want  []Difference
	}{
		{[]string{"[ ]", "[x]", "\n##", "\n\n##", "whole cents", "whole\ncents", "to the", "to\nthe", "add up", "add\n  up"}, nil},
		{[]string{"html, money", "money, html", "10m", "600s", "GET", "get", "in web", "in ./web"}, nil},
		{[]string{"Invoices", "Bills", "cents", "euros"}, []Difference{{"", "edited: title, background"}}},
		{[]string{"min-tests:3", "min-tests:2", ", docs/adr/**", ""}, total("criteria, Frozen")},
		{[]string{"-v ./", "-v  ./"}, total("criteria")},
		{[]string{" [proves: req-sum]", ""}, total("criteria")},
		{[]string{"Sum an", "Add an", "billing package", "package", "the lines", "lines"}, total("title, description, requirements")},
		{[]string{"low", "high", "[task-total]", "[]", ": 2", ": 3", "10m", "9m"}, page("Effort, Depends-on, Max-Attempts, Agent-timeout")},
		{[]string{"money", "css", ": web", ": ui", "linux", "mac"}, page("Skills, Category, Runs-on")},
		{[]string{"task-page", "task-view"}, []Difference{{"task-view", "added"}, {"task-page", "removed"}}},
	} {
		if got := Compare(old, mustParse(t, edit(t, c.pairs...))); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %+v, want %+v", c.pairs, got, c.want)
		}
	}
	parts := strings.Split(invoices, "## Task")
	if got := Compare(old, mustParse(t, parts[0]+"## Task"+parts[2]+"## Task"+parts[1])); got != nil {
		t.Errorf("swapped tasks: got %+v", got)
	}
}

func TestLayoutMattersOnlyInCode(t *testing.T) {
	if !sameProse("> one two\n> three", "> one\n> two three") {
		t.Error("re-wrapping a quote counts as a change")
	}
	if sameProse("```\nif a:\n  b\n```", "```\nif a:\nb\n```") {
		t.Error("indenting code counts as no change")
	}
}
