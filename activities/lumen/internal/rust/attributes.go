package rust

import (
	"regexp"

	"github.com/tenaz/tenaz/activities/lumen/internal/syntax"
)

var (
	pathAttribute = regexp.MustCompile(`\bpath\s*=\s*(?:r#*)?"([^"]*)"`)
	forTests      = regexp.MustCompile(`^cfg\s*\(\s*(all\s*\(([^()]*(\([^()]*\))?\s*,)*\s*)?test\s*[,)]`)
	testAttribute = regexp.MustCompile(`^(\w+::)*(test|rstest|test_case|bench)\b\s*(\(|$)`)
	neverTrue     = regexp.MustCompile(`^cfg\s*\(\s*(any\s*\(\s*\)|not\s*\(\s*all\s*\(\s*\)\s*\)|false|FALSE)\s*\)`)
	anyWord       = regexp.MustCompile(`[\pL\pN_]+`)
)

// attribute records the attribute n on d, the definition that follows it.
func (r *reader) attribute(n *syntax.Node, d *def) {
	attribute := n.Child("attribute")
	text, name := textOf(attribute), textOf(attribute.Child("identifier"))
	d.Cfg, d.MacroUse = d.Cfg || name == "cfg", d.MacroUse || name == "macro_use"
	d.testOnly = d.testOnly || forTests.MatchString(text)
	d.isTest = d.isTest || testAttribute.MatchString(text)
	d.never = d.never || disables(n)
	if path := pathAttribute.FindStringSubmatch(text); path != nil && name == "path" {
		d.Path = path[1]
	} else if path != nil && name == "cfg_attr" {
		d.Path = conditionalPath
		r.mention(path[1])
	}
}

// disables reports whether an attribute is a cfg that is always false, such as #[cfg(any())].
func disables(n *syntax.Node) bool {
	return neverTrue.MatchString(textOf(n.Child("attribute")))
}

func (r *reader) mention(text string) {
	r.Mentions = append(r.Mentions, anyWord.FindAllString(text, -1)...)
}
