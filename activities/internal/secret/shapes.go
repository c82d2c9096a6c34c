package secret

import (
	"regexp"
	"strings"
	"sync"
)

// tokens are the patterns of well-known credentials, which are masked even if no variable has them.
// Each begins with literal text, which keeps the search fast. If one has a group, only the group is masked.
var tokens = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, shape := range []string{
		`sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}`, `sk-[A-Za-z0-9]{20,}`, // model providers
		`hf_[A-Za-z0-9]{30,}`,
		`sk_(?:live|test)_\w{10,}`, `rk_(?:live|test)_\w{10,}`, `whsec_[A-Za-z0-9]{20,}`, // Stripe
		`gh[pousr]_[A-Za-z0-9]{20,}`, `github_pat_\w{20,}`, `glpat-[\w-]{20,}`,
		`AKIA[A-Z0-9]{16,}`, `ASIA[A-Z0-9]{16,}`, // AWS
		`AIza[\w-]{30,}`, `ya29\.[\w-]{20,}`, `GOCSPX-[\w-]{20,}`, // Google
		`xox[abeprs]-[\w-]{10,}`, `xapp-\d-[\w-]{10,}`, `hooks\.slack\.com/services/([\w/]{20,})`,
		`npm_[A-Za-z0-9]{30,}`, `pypi-AgE[\w-]{30,}`, `dckr_pat_[\w-]{20,}`,
		`SG\.[\w-]{20,}\.[\w-]{20,}`,            // SendGrid
		`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`, // JSON Web Tokens
		`Bearer ([\w.~+/-]{20,}=*)`, `Authorization: Basic ([A-Za-z0-9+/]{8,}=*)`,
		`://[^\s:/@"'\\]*:([^\s/@"'\\]+)@`, // the password in a URL
	} {
		all = append(all, regexp.MustCompile(shape))
	}
	return all
})

var (
	// escapeAtEnd matches a JSON, URL or colour escape at the end of a text. A token may follow one directly.
	escapeAtEnd = lazy(`(?:\\[nrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2}|\[[\d;]*[mK])$`)
	keyStart    = lazy(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	// keyLine matches a full line of a key, and the short last one if that follows.
	keyLine = lazy(`(?:\\+[rn])*([A-Za-z0-9/][A-Za-z0-9+/]{15,}=*)(?:(?:\\+[rn]|\r?\n)+[ +-]*([A-Za-z0-9+/]{2,15}=*)(?:[\r\n]|\\+[rn]|$))?`)
)

// lazy compiles a pattern on first use, to keep the start-up of every Tenaz process short.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func findTokens(text string) []span {
	var spans []span
	for _, shape := range tokens() {
		prefix, _ := shape.LiteralPrefix()
		if !strings.Contains(text, prefix) {
			continue
		}
		for _, m := range shape.FindAllStringSubmatchIndex(text, -1) {
			if !insideWord(text, m[0]) {
				spans = append(spans, span{m[len(m)-2], m[len(m)-1]})
			}
		}
	}
	return spans
}

// insideWord reports whether a match starts in the middle of a word, so that "task-…" is not taken for an
// "sk-…" key.
func insideWord(text string, at int) bool {
	letter := func(c byte) bool { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') }
	return at > 0 && letter(text[at-1]) && letter(text[at]) && !escapeAtEnd().MatchString(text[max(0, at-32):at])
}

// maxKeyGap is the most bytes between two lines of a private key. It allows for PEM headers or a log's prefix.
const maxKeyGap = 160

// findPrivateKeys finds each line of a key by itself, so that a patch or a JSON
// string around the key keeps its form.
func findPrivateKeys(text string) []span {
	var spans []span
	for _, start := range keyStart().FindAllStringIndex(text, -1) {
		at := start[1]
		body, _, _ := strings.Cut(text[at:min(len(text), at+Reach)], "-----END ")
		end := 0
		for _, m := range keyLine().FindAllStringSubmatchIndex(body, -1) {
			if m[0] > end+maxKeyGap {
				break // no key follows: the text only mentions the BEGIN line
			}
			end = m[1]
			spans = append(spans, span{at + m[2], at + m[3]})
			if m[4] >= 0 {
				spans = append(spans, span{at + m[4], at + m[5]})
			}
		}
	}
	return spans
}
