package runner

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tenaz/tenaz/activities/internal/lang"
)

// junit stands for whichever runner wrote a JUnit XML report. It is not in All, since no
// command starts it.
var junit = &Runner{
	Name:      "the JUnit report",
	Language:  lang.Other,
	setUpName: regexp.MustCompile(`::(initializationError|executionError|classMethod|TestMain)$`),
}

// junitCase is a testcase element.
type junitCase struct {
	Name     string      `xml:"name,attr"`
	Class    string      `xml:"classname,attr"`
	Status   string      `xml:"status,attr"`
	Failures []junitNote `xml:"failure"`
	Errors   []junitNote `xml:"error"`
	Skipped  *junitNote  `xml:"skipped"`
}

type junitNote struct {
	Type string `xml:"type,attr"`
}

func (c junitCase) test() Test {
	t := Test{Name: c.Class + "::" + c.Name, Outcome: Passed}
	if c.Class == "" || c.Class == c.Name {
		t.Name = c.Name
	} else if c.Name == "" {
		t.Name = c.Class
	}
	// PHPUnit 9 writes an error for a test that passes without an assertion.
	isFault := func(n junitNote) bool { return !strings.HasSuffix(n.Type, `\RiskyTestError`) }
	switch {
	case c.Skipped != nil && c.Skipped.Type == "pytest.xfail" && len(c.Errors) == 0:
		t.Outcome = Excused
	case len(c.Failures) > 0, slices.ContainsFunc(c.Errors, isFault):
		t.Outcome = Failed
	case c.Skipped != nil, c.Status == "notrun", c.Status == "disabled", c.Status == "skipped":
		t.Outcome = Skipped
	}
	return t
}

// readJUnit reads one JUnit XML report. It counts the testcase elements, at any depth, because
// writers disagree about what the totals of a suite include.
func readJUnit(report []byte) (Suite, error) {
	s := Suite{Runner: junit}
	decoder := NewXMLDecoder(report)
	// claimed means that a suite's totals count a failure. shown means that some test case has one.
	var rooted, claimed, shown bool
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && rooted:
			s.Red = s.Red || s.Failed > 0 || (claimed && !shown)
			return s, nil
		case errors.Is(err, io.EOF):
			return Suite{}, errors.New("it has no <testsuite>")
		case err != nil:
			return Suite{}, err
		}
		element, ok := token.(xml.StartElement)
		switch name := element.Name.Local; {
		case !ok:
		case name == "testsuites", name == "testsuite":
			rooted = true
			claimed = claimed || slices.ContainsFunc(element.Attr, func(a xml.Attr) bool {
				return (a.Name.Local == "failures" || a.Name.Local == "errors") && number(a.Value) > 0
			})
		case !rooted:
			return Suite{}, fmt.Errorf("it begins with <%.40s>, and not with <testsuite>", name)
		case name == "failure", name == "error": // of a whole suite
			s.Red = true
		case name == "testcase":
			var c junitCase
			if err := decoder.DecodeElement(&c, &element); err != nil {
				return Suite{}, err
			}
			t := c.test()
			s.count(t.Outcome)
			s.Tests = append(s.Tests, t)
			shown = shown || len(c.Failures)+len(c.Errors) > 0
		}
	}
}
