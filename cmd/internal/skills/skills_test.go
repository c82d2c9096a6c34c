package skills

import (
	"bytes"
	"os"
	"testing"

	"gopkg.in/yaml.v3"
)

func TestEachSkillHasTheFrontMatterThatCLIsNeed(t *testing.T) {
	if len(All()) != 8 {
		t.Errorf("%d skills", len(All()))
	}
	for _, s := range All() {
		var front struct{ Name, Description string }
		if err := yaml.Unmarshal(bytes.Split(s.Text, []byte("---\n"))[1], &front); err != nil || front.Name != s.Name || front.Description != s.Description {
			t.Errorf("%s: %+v, %v", s.Name, front, err)
		}
	}
}

func TestInstallUpdatesOnlyWhatTheUserHasNotEdited(t *testing.T) {
	dir := t.TempDir()
	old, now := Skill{Name: "s", Text: []byte("old\n")}, Skill{Name: "s", Text: []byte("new\n")}
	install := func(s Skill, want State) {
		t.Helper()
		if got, err := s.Install(dir); err != nil || got != want {
			t.Fatalf("found it %s (%v), want %s", got, err, want)
		}
	}
	install(old, Absent)
	install(now, Outdated)
	install(now, Current)
	for _, edited := range [][]byte{append([]byte("mine\n"), stamped(now.Text)...), append(stamped(now.Text), "mine\n"...), []byte("mine\n")} {
		if err := os.WriteFile(now.Path(dir), edited, 0o644); err != nil {
			t.Fatal(err)
		}
		install(old, Edited)
		if kept, _ := os.ReadFile(now.Path(dir)); !bytes.Equal(kept, edited) {
			t.Errorf("it became %q", kept)
		}
	}
}
