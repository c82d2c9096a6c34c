package report

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tenaz/tenaz/workflow"
)

var update = flag.Bool("update", false, "rewrite docs/schemas")

var payloads = []payload{
	runStart{}, planAmended{}, treeMoved{}, taskStatus{}, iterationStart{}, agentInvoked{}, agentCompleted{}, transientRetry{},
	criterionResult{}, frozenViolation{}, iterationEnd{}, taskStalled{}, diagnosisOutcome{}, lessonExtracted{},
	providerUnavailable{}, reviewOutcome{}, taskSignedOff{}, taskRejected{}, taskSteered{}, completionGate{}, runComplete{},
}

func schemaOf(t *testing.T, value any) *jsonschema.Schema {
	s, err := jsonschema.ForType(reflect.TypeOf(value), &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[workflow.Status](): {Type: "string", Enum: []any{
			workflow.Pending, workflow.InProgress, workflow.Passed, workflow.PendingReview, workflow.Failed, workflow.Blocked,
		}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	loosen(s)
	return s
}

// loosen lets keys be added, as the manual says they may be, and lets no list be null.
func loosen(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil {
		s.AdditionalProperties = nil
	}
	if slices.Contains(s.Types, "array") {
		s.Type, s.Types = "array", nil
	}
	for _, inner := range append(slices.Collect(maps.Values(s.Properties)), s.Items, s.AdditionalProperties) {
		loosen(inner)
	}
}

func eventSchema(t *testing.T) *jsonschema.Schema {
	type properties = map[string]*jsonschema.Schema
	s := schemaOf(t, CloudEvent{})
	s.Properties["specversion"].Const = new(any("1.0"))
	s.Properties["sequence"] = &jsonschema.Schema{Type: "string", Pattern: `^[0-9]{10}$`}
	s.Properties["type"].Pattern, s.Properties["data"] = `^tenaz\.`, schemaOf(t, lineHeader{})
	for _, p := range payloads {
		s.AllOf = append(s.AllOf, &jsonschema.Schema{
			If:   &jsonschema.Schema{Properties: properties{"type": {Const: new(any("tenaz." + p.event()))}}},
			Then: &jsonschema.Schema{Properties: properties{"data": schemaOf(t, p)}},
		})
	}
	return s
}

func TestThePublishedSchemasAreThoseOfTheTypes(t *testing.T) {
	for name, s := range map[string]*jsonschema.Schema{"event": eventSchema(t), "prd": schemaOf(t, stateFile{}), "report": schemaOf(t, reportFile{})} {
		s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", "Tenaz "+name+" JSON"
		var want bytes.Buffer
		if err := writeJSON(&want, s); err != nil {
			t.Fatal(err)
		}
		path := "../../docs/schemas/" + name + ".schema.json"
		if *update {
			if err := os.WriteFile(path, want.Bytes(), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); !bytes.Equal(got, want.Bytes()) {
			t.Errorf("%s is out of date; run `go test ./workflow/report -update`, and see that keys are only added", path)
		}
	}
}

func TestEveryFactHasASchemaAndIsInTheManual(t *testing.T) {
	source, _ := os.ReadFile("log.go")
	manual, _ := os.ReadFile("../../docs/events.md")
	if n := len(regexp.MustCompile(`\) event\(\) string +\{`).FindAll(source, -1)); n != len(payloads) {
		t.Errorf("there are %d kinds of fact, and %d have a schema", n, len(payloads))
	}
	for _, p := range payloads {
		if !bytes.Contains(manual, []byte("`"+p.event()+"`")) {
			t.Errorf("the manual does not name %s", p.event())
		}
	}
}
