package activities

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestScriptCure(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for script, want := range map[string]string{
		"#!/bin/sh\ntrue\n":       "",
		"\x7fELF\x00":             "",
		"true\n":                  "names no interpreter",
		"#!/bin/sh\r\ntrue\r\n":   "Windows line endings",
		"#!/usr/bin/env node\r\n": "Windows line endings",
		"#!/no/such/shell\n":      "is not there",
	} {
		path := filepath.Join(dir, "agent")
		if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := scriptCure(dir, path); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}
