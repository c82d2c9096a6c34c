package secret

import (
	"crypto/sha256"
	"path"
	"strings"
	"sync"

	"github.com/joho/godotenv"
)

var (
	dotenvName  = lazy(`(?i)^\.env(?:rc)?(?:$|[._-])|\.env(?:$|\.(?:local|dev|development|test|staging|prod|production|bak)$)|^\.(?:dev\.vars|flaskenv|secrets)$`)
	exampleName = lazy(`(?i)(?:^|[._-])(?:example|sample|template|dist|[cm]?[jt]s)(?:\.env)?$`)
	// colonForm matches the start of "NAME: value", which most dotenv loaders accept.
	colonForm = lazy(`(?m)^([ \t]*\w+):[ \t]`)
	// assignment matches one even if it is commented out, as an old key often is.
	assignment = lazy(`(?m)^[ \t#]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|` + "`([^`]*)`" + `|["']?(.*?)(?:[ \t]+#.*)?$)`)
)

// IsDotenv reports whether a file is named like one that holds real settings as NAME=value.
func IsDotenv(file string) bool {
	name := path.Base(file)
	// The first test spares nearly every file of a large tree the patterns.
	return (strings.HasPrefix(name, ".") || strings.Contains(name, ".env")) && dotenvName().MatchString(name) && !exampleName().MatchString(name)
}

// learned holds the digest of each content that Learn has had.
var learned sync.Map

// Learn has the secrets in a dotenv file's content masked from now on.
func Learn(dotenv []byte) {
	digest := sha256.Sum256(dotenv)
	if _, ok := learned.Load(digest); !ok {
		learn(inDotenv(string(dotenv)))
		learned.Store(digest, true)
	}
}

// inDotenv takes each value both as it is written and as a program would get it.
// It parses one assignment at a time, since godotenv gives up at a line that it
// does not know, and an .envrc has many.
func inDotenv(text string) []string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	text = colonForm().ReplaceAllString(text, "$1=")
	var found []string
	for _, m := range assignment().FindAllStringSubmatch(text, -1) {
		name, written := m[1], strings.TrimSpace(strings.Join(m[2:], ""))
		values := []string{written}
		// What a variable expands to is found where that variable is set.
		if !strings.Contains(strings.ReplaceAll(written, `\$`, ""), "$") {
			parsed, _ := godotenv.Unmarshal(m[0])
			values = append(values, parsed[name])
		}
		for _, value := range values {
			if found = append(found, inVariable(name, value)...); !isPlain(value) {
				found = append(found, value)
			}
		}
	}
	return found
}
