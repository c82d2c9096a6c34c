package provider

import (
	"net/http"
	"regexp"
	"slices"

	"github.com/tenaz/tenaz/workflow/step"
)

// wording gives the kind of the errors whose message matches a pattern.
type wording struct {
	kind    step.FaultKind
	pattern *regexp.Regexp
}

func worded(kind step.FaultKind, pattern string) wording {
	return wording{kind, regexp.MustCompile("(?is)" + pattern)}
}

// apiWordings match the error messages of the vendors' APIs and of HTTP, which any CLI may pass on.
var apiWordings = []wording{
	worded(step.UsageLimit, `usage.limit|daily quota|hit your .*limit|quota will reset`),
	worded(step.Billing, `insufficient.(quota|credits|balance|funds)|billing details|credit balance|payment required|status:? 402|no quota`),
	worded(step.Login, `status:? 40[13]|unauthorized|authenticat|api key|not logged in|(log|sign) in again`),
	worded(step.ModelRefused, `model_not_found|\bmodels?\b.*(does not exist|not found|not supported|not available)`),
	worded(step.Transient, `(status|error):? (408|429|5\d\d)|rate.limit|too many requests|high demand|at capacity|overloaded|`+
		`exhausted|unavailable|internal (server )?error|connect|network|timed out|fetch failed|error sending request`),
}

// classify returns the kind of an error that came with no exact code, or "" if it is not recognised.
// status is the HTTP status, or zero. The provider's own wordings are tried before apiWordings, and the
// first match wins.
func classify(own []wording, status int, message string) step.FaultKind {
	switch {
	case status == http.StatusUnauthorized:
		return step.Login
	case status == http.StatusPaymentRequired:
		return step.Billing
	case status >= http.StatusInternalServerError:
		return step.Transient
	}
	var kind step.FaultKind
	all := slices.Concat(own, apiWordings)
	if i := slices.IndexFunc(all, func(w wording) bool { return w.pattern.MatchString(message) }); i >= 0 {
		kind = all[i].kind
	}
	// The statuses below have several causes. They decide only if the message names no usage limit or billing problem.
	switch {
	case kind == step.UsageLimit, kind == step.Billing:
	case status == http.StatusForbidden:
		return step.Login
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return step.Transient
	}
	return kind
}
