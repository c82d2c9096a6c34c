package provider

import (
	"net/http"
	"regexp"

	"github.com/tenaz/tenaz/workflow/step"
)

// wordings classify an error by its message, for CLIs that give no error code. The first match wins.
var wordings = []struct {
	kind    step.FaultKind
	pattern *regexp.Regexp
}{
	{step.UsageLimit, regexp.MustCompile(`(?i)usage.limit|daily quota|hit your .*limit|quota will reset`)},
	{step.Billing, regexp.MustCompile(`(?i)insufficient_quota|billing details|credit balance|payment required|status:? 402|no quota`)},
	{step.Login, regexp.MustCompile(`(?i)status:? 40[13]|unauthorized|authenticat|api key|missing environment variable|not logged in|(log|sign) in again`)},
	{step.ModelRefused, regexp.MustCompile(`(?i)model_not_found|\bmodels?\b.*(does not exist|not found|not supported|not available)`)},
	{step.Transient, regexp.MustCompile(`(?i)(status|error):? (408|429|5\d\d)|rate.limit|too many requests|high demand|at capacity|overloaded|` +
		`exhausted|unavailable|internal (server )?error|connect|network|timed out|fetch failed|error sending request`)},
}

// classify returns the kind of a provider's error, or "" if it is not recognised. status is the HTTP
// status, or zero.
func classify(status int, message string) step.FaultKind {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return step.Login
	case status == http.StatusPaymentRequired:
		return step.Billing
	case status >= http.StatusInternalServerError:
		return step.Transient
	}
	for _, w := range wordings {
		if w.pattern.MatchString(message) {
			return w.kind
		}
	}
	if status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return step.Transient
	}
	return ""
}
