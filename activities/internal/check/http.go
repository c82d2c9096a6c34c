package check

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/tenaz/tenaz/activities/internal/proc"
	"github.com/tenaz/tenaz/activities/internal/service"
	"github.com/tenaz/tenaz/workflow/config"
	"github.com/tenaz/tenaz/workflow/plan"
	"github.com/tenaz/tenaz/workflow/step"
)

const (
	maxRedirects = 10
	// errorBodyWait is how long to wait for the body of a response with the wrong status. That body is
	// read only to explain the failure.
	errorBodyWait = time.Second
)

func (r *round) http(ctx context.Context, h plan.Hint) step.Check {
	requestCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	req, err := http.NewRequestWithContext(requestCtx, h.Method, h.URL, nil)
	if err != nil {
		return r.requestFailed(ctx, err)
	}
	client, redirectedTo := service.Client(), ""
	if h.Follow {
		client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
			if len(before) > maxRedirects {
				return fmt.Errorf("more than %d redirects", maxRedirects)
			}
			redirectedTo = next.URL.Redacted()
			return nil
		}
	}

	var check step.Check
	res, err := client.Do(req)
	if err != nil {
		check = r.requestFailed(ctx, err)
	} else {
		defer res.Body.Close()
		if res.StatusCode != h.Status {
			defer time.AfterFunc(errorBodyWait, cancel).Stop()
		}
		check = r.response(ctx, h, res)
	}
	check.RedirectedTo = redirectedTo
	return check
}

func (r *round) response(ctx context.Context, h plan.Hint, res *http.Response) step.Check {
	limit := cmp.Or(r.Settings.Verification.HTTPReadLimit, config.Default().Verification.HTTPReadLimit)
	tooLarge := red(plan.HTTPBodyTooLarge, "the body is over %d bytes, so it was not searched; raise verification.http_read_limit", limit)
	var excerpt proc.Excerpt
	var check step.Check
	switch {
	case res.StatusCode != h.Status:
		check = red(plan.HTTPStatusMismatch, "the status was %d, expected %d", res.StatusCode, h.Status)
		if to := res.Header.Get("Location"); to != "" && !h.Follow && res.StatusCode/100 == 3 {
			check.Message += fmt.Sprintf("; it redirects to %q, which only a hint ending in follow would fetch", to)
		}
		if res.StatusCode != http.StatusSwitchingProtocols { // the body of a 101 response is the open connection, which may never end
			_, _ = io.CopyN(&excerpt, res.Body, limit)
		}
	case h.Contains == "":
		return green()
	case res.ContentLength > limit:
		return tooLarge
	default:
		// Read one extra byte, to tell a body of exactly the limit from a longer one.
		body, err := io.ReadAll(io.TeeReader(io.LimitReader(res.Body, min(limit, math.MaxInt64-1)+1), &excerpt))
		switch {
		case int64(len(body)) > limit:
			return tooLarge
		case err != nil:
			check = r.requestFailed(ctx, err)
		case !bytes.Contains(body, []byte(h.Contains)):
			check = red(plan.HTTPBodyMismatch, "the body does not contain %q", h.Contains)
		default:
			check = green()
		}
	}
	check.Stdout = excerpt.Output()
	return check
}

func (r *round) requestFailed(ctx context.Context, err error) step.Check {
	if ctx.Err() != nil {
		return r.late("the request")
	}
	return red(plan.HTTPTransport, "the request failed: %v", err)
}
