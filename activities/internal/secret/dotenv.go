package secret

import (
	"crypto/sha256"
	"path"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/tenaz/tenaz/workflow/text"
)

var (
	dotenvName = lazy(`(?i)^\.env(?:rc)?(?:$|[._-])|\.env(?:$|\.(?:local|dev|development|test|staging|prod|production|bak)$)|` +
		`^\.(?:dev\.vars|flaskenv|secrets)$`)
	exampleName = lazy(`(?i)(?:^|[._-])(?:example|sample|template|dist|[cm]?[jt]s)(?:\.env)?$`)
	// colonForm matches the start of "NAME: value", which most dotenv loaders accept.
	colonForm = lazy(`(?m)^([ \t]*\w+):[ \t]`)
	// assignment matches a NAME=value line, even one that is commented out, as an old key often is.
	assignment = lazy(`(?m)^[ \t#]*(?:(?:export|declare|readonly|set|-\w+)[ \t]+)*([\w.-]+)[ \t]*=[ \t]*` +
		`(?:"((?:\\.|[^"\\])*)"|'([^']*)'|` + "`([^`]*)`" + `|["']?(.*?)(?:[ \t]+#.*)?$)`)
)

// IsDotenv reports whether a file is named like one that holds real settings as NAME=value.
func IsDotenv(file string) bool {
	name := path.Base(file)
	// This quick test saves matching the patterns against nearly every file of a large tree.
	candidate := strings.HasPrefix(name, ".") || strings.Contains(name, ".env")
	return candidate && dotenvName().MatchString(name) && !exampleName().MatchString(name)
}

// learned holds the SHA-256 of each file that Learn has parsed, so that none is parsed twice.
var learned sync.Map

// Learn adds the secrets in a dotenv file's content to those that are masked.
func Learn(dotenv []byte) {
	digest := sha256.Sum256(dotenv)
	if _, ok := learned.Load(digest); !ok {
		learn(inDotenv(string(dotenv)))
		learned.Store(digest, true)
	}
}

// inDotenv returns the secrets in a dotenv file.
func inDotenv(content string) []string {
	var found []string
	for _, v := range dotenvVariables(content) {
		found = append(found, inVariable(v.Name, v.Value)...)
		if !isPlain(v.Value) {
			found = append(found, v.Value)
		}
	}
	return found
}

// dotenvVariables returns a dotenv file's variables, both as written and as a program would read them.
// It parses one assignment at a time, since godotenv gives up at a line that it
// does not know, and an .envrc has many.
func dotenvVariables(content string) []Variable {
	content = colonForm().ReplaceAllString(text.Normalize([]byte(content)), "$1=")
	var variables []Variable
	for _, m := range assignment().FindAllStringSubmatch(content, -1) {
		name, written := m[1], strings.TrimSpace(strings.Join(m[2:], ""))
		variables = append(variables, Variable{name, written})
		// Skip parsing a value that expands a $VARIABLE. That variable's own assignment gives its secret.
		if !strings.Contains(strings.ReplaceAll(written, `\$`, ""), "$") {
			parsed, _ := godotenv.Unmarshal(m[0])
			variables = append(variables, Variable{name, parsed[name]})
		}
	}
	return variables
}
