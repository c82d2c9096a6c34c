package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// makeDefinition matches a rule with its recipe, or a variable, and captures its name.
	makeDefinition  = regexp.MustCompile(`(?m)^(\w[\w./-]*) *\??[:=](?:.*\\\n)*.*\n(?:\t(?:.*\\\n)*.*\n)*`)
	recipeOrComment = regexp.MustCompile(`(?m)^\t.*|#.*`)
	makeWord        = regexp.MustCompile(`[\w%][\w%./-]*`)
)

// newTargets returns the rules of a make file for the new targets that a criterion names, with the new rules
// and variables that they use. They are kept when the earlier make file is put back, since the criterion's
// purpose may be to check that they were added.
func (g *guards) newTargets(file, earlier, now string) (rules string) {
	for _, other := range g.paths {
		if other != file && makeFile.MatchString(other) {
			earlier += "\n" + g.read(other).Text
		}
	}
	had := makeWord.FindAllString(recipeOrComment.ReplaceAllString(earlier, ""), -1)
	added := slices.DeleteFunc(makeDefinition.FindAllStringSubmatch(now+"\n", -1), func(m []string) bool {
		return slices.ContainsFunc(had, func(name string) bool {
			matches, _ := path.Match(strings.ReplaceAll(name, "%", "*"), m[1])
			return matches
		})
	})
	var commands string
	for _, h := range g.Hints {
		commands += h.Command + "\n"
	}
	for range added {
		wanted := makeWord.FindAllString(commands+rules, -1)
		rules = ""
		for _, m := range added {
			if slices.Contains(wanted, m[1]) {
				rules += "\n" + m[0]
			}
		}
	}
	return rules
}
