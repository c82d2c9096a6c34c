package mirror

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

const (
	maxTries       = 6
	requestTimeout = 30 * time.Second
	// maxWait is the longest wait for a rate limit. GitHub's primary limit resets within an hour.
	maxWait = 2 * time.Hour
)

var (
	// errLimited means that GitHub rejected a request for a rate limit, so it had no effect. errDoubtful means
	// that no clear response came, so the request may have taken effect.
	errLimited  = errors.New("rate limited")
	errDoubtful = errors.New("no clear answer")
)

// refusal is an error response that a retry would not change.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("GitHub answered %d (%s)", r.status, r.message) }

func refusedWith(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// client sends one request at a time, at the pace that GitHub asks for.
type client struct {
	*github.Client
	api    *url.URL
	out    *screen
	second time.Duration
	now    func() time.Time
	sleep  func(context.Context, time.Duration) error

	nextRequest, nextWrite time.Time
	// Consecutive failures are counted separately for reads and writes. Otherwise the successful read
	// after each failed write would reset the count.
	failedReads, failedWrites int
	answered                  bool
}

func newClient(o options, out *screen) (*client, error) {
	gh, err := github.NewClient(
		github.WithHTTPClient(&http.Client{
			Timeout: requestTimeout,
			// Following a 301 would turn a write into a read that seems to succeed.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}),
		github.WithURLs(new(o.api.String()), nil), github.WithAuthToken(o.token), github.WithUserAgent("tenaz-mirror"),
		github.WithDisableRateLimitCheck(), // the library would fail at a rate limit, where this client waits
	)
	return &client{Client: gh, api: o.api, out: out, second: o.second, now: time.Now, sleep: sleep}, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

type request func() (*github.Response, error)

func (c *client) until(ctx context.Context, t time.Time) error {
	return c.sleep(ctx, max(0, t.Sub(c.now())))
}

// read sends a read-only request and returns its result. It retries after rate limits and unclear responses.
func read[T any](ctx context.Context, c *client, do func() (T, *github.Response, error)) (result T, resp *github.Response, err error) {
	for {
		err = c.send(ctx, func() (*github.Response, error) {
			result, resp, err = do()
			return resp, err
		}, &c.failedReads)
		if !errors.Is(err, errLimited) && !errors.Is(err, errDoubtful) {
			return result, resp, err
		}
	}
}

// write sends the request once, with no retry. After a failure, only the caller can tell whether it is
// still needed.
func (c *client) write(ctx context.Context, do request) error {
	if err := c.until(ctx, c.nextWrite); err != nil {
		return err
	}
	defer func() { c.nextWrite = c.now().Add(c.second) }()
	return c.send(ctx, do, &c.failedWrites)
}

func (c *client) send(ctx context.Context, do request, failures *int) error {
	if err := c.until(ctx, c.nextRequest); err != nil {
		return err
	}
	resp, err := do()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var asked time.Duration
	if resp != nil {
		c.answered, asked = true, c.askedWait(resp.Header)
	}
	kind, why := errDoubtful, fmt.Sprint(err)
	wait := 2 * time.Second << *failures // doubles with each failure
	switch {
	case err == nil:
		*failures = 0
		if asked > 0 {
			c.hold("the rate limit is used up", min(asked, maxWait))
		}
		return nil
	case resp == nil || resp.StatusCode < 300: // the connection broke before or during the response
	case resp.StatusCode >= 500 || resp.StatusCode == http.StatusRequestTimeout:
		why = "GitHub answered " + resp.Status
	case limited(resp.StatusCode, asked, err):
		kind, why = errLimited, "GitHub's rate limit was hit"
		if asked == 0 {
			wait = time.Minute << *failures
		} else if *failures == 0 {
			wait = asked
		}
	default:
		return &refusal{resp.StatusCode, messageOf(resp, err)}
	}
	*failures++
	wait = max(wait, asked)
	switch {
	case !c.answered && *failures >= maxTries/2:
		return fail(cannotStart, "cannot reach %s: %s; check the network and --api-url", c.api, why)
	case *failures >= maxTries || wait > maxWait:
		return fail(paused, "%s, and waiting has not helped or would take hours; the same command carries on later", why)
	}
	c.hold(why, wait)
	return kind
}

func (c *client) hold(why string, wait time.Duration) {
	c.out.warn("%s; waiting %s", why, wait)
	c.nextRequest = c.now().Add(wait / time.Second * c.second)
}

// askedWait returns how long the response headers ask the client to wait, in whole seconds.
func (c *client) askedWait(h http.Header) time.Duration {
	var seconds int64
	if n, err := strconv.ParseInt(h.Get("Retry-After"), 10, 64); err == nil {
		seconds = max(n, 1)
	}
	if reset, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64); err == nil && h.Get("X-Ratelimit-Remaining") == "0" {
		now, err := http.ParseTime(h.Get("Date")) // the reset time is by GitHub's clock, not ours
		if err != nil {
			now = c.now()
		}
		seconds = max(seconds, reset-now.Unix()+1, 1)
	}
	return time.Duration(min(seconds, 1e6)) * time.Second
}

func limited(status int, asked time.Duration, err error) bool {
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	_, primary := errors.AsType[*github.RateLimitError](err)
	return primary || secondary || status == http.StatusTooManyRequests ||
		(status == http.StatusForbidden && (asked > 0 || strings.Contains(strings.ToLower(err.Error()), "rate limit")))
}

func messageOf(resp *github.Response, err error) string {
	e, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok || e.Message == "" {
		return http.StatusText(resp.StatusCode)
	}
	message := e.Message
	for _, detail := range e.Errors {
		message += ": " + strings.TrimSpace(detail.Field+" "+detail.Code+" "+detail.Message)
	}
	return message
}

var nextLink = regexp.MustCompile(`<([^>]*)>[^,<]*rel="next"`)

// list reads every page of a listing. It follows the Link header, so it works with both page numbers
// and cursors.
func list[T any](ctx context.Context, c *client, address string) ([]*T, error) {
	var all []*T
	for seen := map[string]bool{}; ; {
		u, err := c.api.Parse(address)
		if err != nil || u.Scheme != c.api.Scheme || !strings.EqualFold(u.Host, c.api.Host) || seen[address] {
			return nil, fail(unexpected, "the next page, %s, is not on %s or was read already; check --api-url", address, c.api)
		}
		seen[address] = true
		req, err := c.NewRequest(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, err
		}
		page, resp, err := read(ctx, c, func() (page []*T, resp *github.Response, err error) {
			if resp, err = c.Do(req, &page); err == nil && page == nil {
				err = errors.New("the answer is no list") // do not mistake it for an empty list
			}
			return page, resp, err
		})
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		next := nextLink.FindStringSubmatch(strings.Join(resp.Header.Values("Link"), ","))
		if next == nil {
			return all, nil
		}
		address = next[1]
	}
}
