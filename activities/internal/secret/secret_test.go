package secret

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// Every secret here is made up. Those with a known shape are put together at run
// time, so that no scanner takes this file for a leak.
var filler = strings.Repeat("Made0Up1", 5)

func TestWhichValuesOfADotenvFileCount(t *testing.T) {
	t.Parallel()
	Learn([]byte("\ufeffFIRST=after-the-mark-1\r\n" + `
use flake
export QUOTED="two words \"and\" 2" # a remark
SINGLE='pa$$word-with-DOLLAR'
REMARKED=before-remark-3 # why
# OLD_KEY=retired-key-4
DB_PASSWORD=hunter2
LINES="first-line-555
second-line-666"
ESCAPED="escaped-line-7\nescaped-line-8"
DATABASE_URL=postgres://app:p%40ss-in-url@db.internal:5432/shop
DSN=Server=db;Password=inside-a-list;Pooling=true
HOOK=https://chat.invalid/hooks/a1b2c3
UNCLOSED="never-closed-9
DEBUG=true
PORT=3000
NODE_ENV=production
APP_NAME=my-shop
HOST=127.0.0.1
SITE=https://shop.invalid
API=http://localhost:3000/api/v1
PGPASSWORD=postgres
TOKEN_TTL=86400000
EMPTY=
`))
	for _, secret := range []string{
		"after-the-mark-1", `two words "and" 2`, `two words \"and\" 2`, "pa$$word-with-DOLLAR", "before-remark-3", "retired-key-4", "hunter2",
		"first-line-555", "second-line-666", "escaped-line-8", "p%40ss-in-url", "p@ss-in-url", "inside-a-list",
		"https://chat.invalid/hooks/a1b2c3", "never-closed-9", "aHVudGVyMg",
	} {
		if got := Mask("<" + secret + ">"); got != "<[masked]>" {
			t.Errorf("%s became %s", secret, got)
		}
	}
	const plain = "true 3000 production my-shop 127.0.0.1 https://shop.invalid http://localhost:3000/api/v1 postgres 86400000 why"
	if got := Mask(plain); got != plain {
		t.Errorf("ordinary values became %s", got)
	}
}

func TestOtherWaysToWriteADotenvFile(t *testing.T) {
	t.Parallel()
	for content, secret := range map[string]string{
		"\xff\xfeK\x00E\x00Y\x00=\x00u\x00t\x00f\x00-\x001\x006\x00": "utf-16",
		`declare -x A_KEY="declared-1"`:                              "declared-1",
		"readonly A_KEY=read-only-2":                                 "read-only-2",
		"A_KEY=semicolon-3;":                                         "semicolon-3",
		"export A_KEY=first-of-two-4 B_KEY=other":                    "first-of-two-4",
		"API_KEYS=in-a-list-5,in-a-list-6":                           "in-a-list-6",
		"A_KEY=${A_KEY:-fallback-7}":                                 "fallback-7",
		`AUTH_HEADER="Token after-scheme-8"`:                         "after-scheme-8",
		`CREDENTIALS={"password":"within-json-9"}`:                   "within-json-9",
		"A_KEY=before-hash-10#old":                                   "before-hash-10",
	} {
		Learn([]byte(content))
		if got := Mask("<" + secret + ">"); got != "<[masked]>" {
			t.Errorf("after %q, %s became %s", content, secret, got)
		}
	}
	Learn([]byte("A_KEY=${VAULT_V2_NAME}\nDB_DSN=host=db port=5432"))
	const plain = "port=5432 Token password VAULT_V2_NAME"
	if got := Mask(plain); got != plain {
		t.Errorf("ordinary words became %s", got)
	}
}

func TestWhichVariablesCount(t *testing.T) {
	t.Parallel()
	got := inEnviron([]string{
		"MY_API_TOKEN=value-1", "AWS_SECRET_ACCESS_KEY=/value+2", "PGPASSWORD=value-3", "npm_config__authToken=value-4", "MYSQL_PWD=value-5",
		"HTTPS_PROXY=http://me:value-6@proxy.invalid", "OPENAI_API_KEY_2=value-7",
		"DBPASS=value-8", "encryptionKey=value-9", "API_TOKENS=value-10", "SECRET_URL=https://hooks.invalid/value-11", "TOKEN_URL=http://localhost/token",
		"PWD=/no/such/folder", "GIT_AUTHOR_NAME=Somebody", "KEYBOARD=dvorak", "SSH_AUTH_SOCK=/no/such/socket", "MAX_OUTPUT_TOKENS=128000",
		"GOOGLE_APPLICATION_CREDENTIALS=" + t.TempDir(), "USE_TOKEN=true", "PATH=/bin:/usr/bin",
	})
	if want := []string{"value-1", "/value+2", "value-3", "value-4", "value-5", "value-6", "value-7", "value-8", "value-9", "value-10", "https://hooks.invalid/value-11"}; !slices.Equal(slices.Compact(got), want) {
		t.Errorf("got %q", got)
	}
}

func TestDotenvNames(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		".env": true, "apps/web/.env.local": true, "prod.env": true, ".envrc": true, ".env-staging": true, ".dev.vars": true,
		".env.example": false, "sample.env": false, "env.go": false, "vite.env.ts": false, ".environment": false, ".env/pyvenv.cfg": false,
	} {
		if IsDotenv(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestShapes(t *testing.T) {
	t.Parallel()
	for _, token := range []string{
		"sk-ant-api03-" + filler, "sk_live_" + filler, "ghp_" + filler, "github_pat_" + filler, "AKIA" + strings.ToUpper(filler[:16]),
		"xoxb-1-" + filler, "AIza" + filler, "eyJ" + filler + ".eyJ" + filler + "." + filler,
	} {
		for _, before := range []string{"", "key=", `\n`, "\x1b[31m", "%3D"} {
			if got := Mask(before + token + "."); got != before+"[masked]." {
				t.Errorf("%q became %q", before+token, got)
			}
		}
	}
	for text, want := range map[string]string{
		"Authorization: Bearer " + filler: "Authorization: Bearer [masked]",
		"redis://:in-any-url@host:1/0":    "redis://:[masked]@host:1/0",
		"task-" + filler:                  "task-" + filler,
		"http://host:80/a@b":              "http://host:80/a@b",
	} {
		if got := Mask(text); got != want || Mask(got) != got {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func privateKey() string {
	return "-----BEGIN RSA " + "PRIVATE KEY-----\n" + filler + "\n" + filler + "\nMade0Q==\n-----END RSA PRIVATE KEY-----\n"
}

func TestWhatIsAroundAPrivateKeyKeepsItsForm(t *testing.T) {
	t.Parallel()
	want := "-----BEGIN RSA " + "PRIVATE KEY-----\n[masked]\n[masked]\n[masked]\n-----END RSA PRIVATE KEY-----\n" + filler
	for name, form := range map[string]func(string) string{
		"text":  func(s string) string { return s },
		"patch": func(s string) string { return strings.ReplaceAll(s, "\n", "\n+") },
		"JSON":  func(s string) string { return inJSON(s, true) },
	} {
		if got := Mask(form(privateKey() + filler)); got != form(want) {
			t.Errorf("as %s: %s", name, got)
		}
	}
}

func TestAValueIsFoundInJSON(t *testing.T) {
	t.Parallel()
	const value = `Made<"up">\1&2`
	learn([]string{value})
	inner, _ := json.Marshal(value)
	outer, _ := json.Marshal(string(inner))
	if got := Mask(string(inner) + string(outer)); got != `"[masked]""\"[masked]\""` {
		t.Error(got)
	}
}

func TestNoCutOrWriteDividesASecret(t *testing.T) {
	t.Parallel()
	learn([]string{"Made0-divided"})
	text := "a Made0-divided b\n" + privateKey() + "ghp_" + filler
	for at := range len(text) {
		if halves := MaskRange(text, 0, at) + MaskRange(text, at, len(text)); strings.Contains(halves, "Made") || strings.Contains(halves, "Up") {
			t.Fatalf("cut at %d: %s", at, halves)
		}
	}
	long := strings.Repeat(" ", maxBuffered-5) + text
	for size, text := range map[int]string{1: text, 7: text, 4096: long} {
		var out strings.Builder
		w := NewWriter(&out)
		for chunk := range slices.Chunk([]byte(text), size) {
			if _, err := w.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Flush(); err != nil || out.String() != Mask(text) {
			t.Errorf("in writes of %d: %v: %s", size, err, strings.TrimSpace(out.String()))
		}
	}
}

func FuzzDotenv(f *testing.F) {
	f.Add("A=\"b\\\"\nexport C='d' # e\nURL=a://b:cdefghi@j")
	f.Fuzz(func(t *testing.T, text string) {
		for _, value := range inDotenv(text) {
			if slices.Contains(spellings(value), "") {
				t.Errorf("%q has an empty spelling, which is everywhere", value)
			}
		}
	})
}

func TestADotenvLineMayUseAColon(t *testing.T) {
	t.Parallel()
	if got := inDotenv("# Note: these are not for production\nSTRIPE_KEY: value-1\n"); !slices.Equal(slices.Compact(got), []string{"value-1"}) {
		t.Errorf("got %q", got)
	}
}
