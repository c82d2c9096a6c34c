package secret

import (
	"slices"
	"strings"
)

// Variable is a name and its value, from the environment or a dotenv file.
type Variable struct{ Name, Value string }

// Credentials returns the secrets that code would not hold by chance, each with its variable's name.
// These are fewer than Mask hides: the name must suggest a secret, and the value must be no ordinary word.
func Credentials(environ []string, dotenvs ...[]byte) []Variable {
	var variables, found []Variable
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		variables = append(variables, Variable{name, value})
	}
	for _, content := range dotenvs {
		variables = append(variables, dotenvVariables(string(content))...)
	}
	for _, v := range variables {
		for _, value := range inVariable(v.Name, v.Value) {
			isReference := strings.HasPrefix(value, "$")
			if !isPlain(value) && !isReference && !slices.ContainsFunc(found, func(f Variable) bool { return f.Value == value }) {
				found = append(found, Variable{v.Name, value})
			}
		}
	}
	return found
}
