package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const (
	publicAPI  = "https://api.github.com"
	actionsBot = "github-actions[bot]"
	help       = `Keep a GitHub issue for each task of a Tenaz run, and one for the PRD.
It prints its plan, and writes only with --apply.
The token is read from GITHUB_TOKEN or GH_TOKEN.

Usage:
  tenaz-mirror PRD [flags]

Flags:
`
)

// errAnswered means that --help or --version was handled, and there is nothing more to do.
var errAnswered = errors.New("answered")

type options struct {
	prd, root, tenaz string
	apply, follow    bool
	postOutput       bool
	api              *url.URL
	owner, name      string
	token            string
	// authors are the accounts, besides the token's own, whose issues the mirror may treat as its own.
	authors   []string
	inActions bool
	// second is one second, the unit of every wait. Tests shorten it.
	second time.Duration
}

func tokenOf(getenv func(string) string) string {
	return cmp.Or(strings.TrimSpace(getenv("GITHUB_TOKEN")), strings.TrimSpace(getenv("GH_TOKEN")))
}

func parseOptions(ctx context.Context, args []string, getenv func(string) string, stdout io.Writer) (options, error) {
	o := options{token: tokenOf(getenv), inActions: getenv("GITHUB_ACTIONS") == "true", second: time.Second}
	flags := pflag.NewFlagSet("tenaz-mirror", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() { fmt.Fprint(stdout, help, flags.FlagUsages()) }
	repo := flags.String("repo", "", "mirror to `OWNER/NAME` (default: GITHUB_REPOSITORY, or the origin remote)")
	api := flags.String("api-url", "", "the `URL` of the REST API (default: GITHUB_API_URL, or "+publicAPI+")")
	flags.BoolVar(&o.apply, "apply", false, "make the changes")
	flags.BoolVar(&o.follow, "follow", false, "keep up until the run has finished")
	flags.BoolVar(&o.postOutput, "post-output", false, "also post messages, matched lines, notes and what an agent said")
	flags.StringVar(&o.root, "repo-root", "", "work in the repository around `DIR`")
	flags.StringVar(&o.tenaz, "tenaz", "", "the tenaz program's `PATH` (default: beside this one, or on PATH)")
	flags.StringSliceVar(&o.authors, "author", nil, "also trust what `LOGIN` mirrored; may be repeated")
	wantsVersion := flags.Bool("version", false, "print the version")
	err := flags.Parse(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return o, errAnswered
	case err != nil:
		return o, fail(usage, "%v; see `tenaz-mirror --help`", err)
	case *wantsVersion:
		fmt.Fprintln(stdout, "tenaz-mirror", version(debug.ReadBuildInfo()))
		return o, errAnswered
	case flags.NArg() != 1:
		return o, fail(usage, "name one PRD, as in `tenaz-mirror prd.md`; see `tenaz-mirror --help`")
	}
	o.prd = flags.Arg(0)
	if o.api, err = parseAPI(cmp.Or(*api, getenv("GITHUB_API_URL"), publicAPI)); err != nil {
		return o, err
	}
	if text := getenv("TENAZ_MIRROR_SECOND"); text != "" && loopback(o.api) {
		if o.second, err = time.ParseDuration(text); err != nil || o.second < 0 {
			return o, fail(usage, "TENAZ_MIRROR_SECOND is %q; give a duration such as 1ms", text)
		}
	}
	full := cmp.Or(*repo, getenv("GITHUB_REPOSITORY"))
	if full == "" {
		if full, err = originRepo(ctx, o.root, o.api); err != nil {
			return o, err
		}
	}
	o.owner, o.name, _ = strings.Cut(full, "/")
	switch {
	case !repoName.MatchString(full) || strings.Trim(o.name, ".") == "":
		// Do not print the value: a URL given by mistake may hold a password.
		return o, fail(usage, "the repository is not of the form OWNER/NAME; pass it as in --repo acme/shop")
	case strings.ContainsFunc(o.token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return o, fail(usage, "the token has a space or a character that no token has; set GITHUB_TOKEN to the token alone")
	case o.apply && o.token == "":
		return o, fail(cannotStart, "--apply needs a token that may write issues; set GITHUB_TOKEN or GH_TOKEN")
	}
	return o, nil
}

func parseAPI(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(text, "/") + "/")
	switch {
	case err != nil, u.Hostname() == "", u.User != nil, u.RawQuery != "", u.Fragment != "", u.Scheme != "https" && u.Scheme != "http":
		return nil, fail(usage, "the API's address is not a plain URL; pass it as in --api-url https://HOST/api/v3")
	case u.Scheme == "http" && !loopback(u):
		return nil, fail(usage, "%s would get the token unencrypted; use https", u)
	}
	return u, nil
}

func loopback(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

var (
	repoName = regexp.MustCompile(`^\w[\w-]*/[\w.-]+$`)
	// remoteURL matches both scheme://user@host:port/owner/name and user@host:owner/name.
	remoteURL = regexp.MustCompile(`^(?:\w+://(?:[^/]*@)?([^/:@]+)(?::\d+)?/|(?:[^/:]*@)?([^/:@]+):/?)([^/]+/[^/]+?)(?:\.git)?/?$`)
)

func originRepo(ctx context.Context, root string, api *url.URL) (string, error) {
	out, err := exec.CommandContext(ctx, "git", "-C", cmp.Or(root, "."), "remote", "get-url", "origin").Output()
	if err != nil {
		return "", fail(usage, "git finds no origin remote in %q; pass --repo OWNER/NAME", cmp.Or(root, "."))
	}
	return repoOf(strings.TrimSpace(string(out)), api)
}

func repoOf(remote string, api *url.URL) (string, error) {
	m := remoteURL.FindStringSubmatch(remote)
	if m == nil {
		return "", fail(usage, "the origin remote does not name a GitHub repository; pass --repo OWNER/NAME")
	}
	// Refuse a remote on another host than the API's, where the same name may belong to a stranger.
	host := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(m[1]+m[2]), "ssh."), "www.")
	if !loopback(api) && host != strings.TrimPrefix(strings.ToLower(api.Hostname()), "api.") {
		return "", fail(usage, "the origin remote is on %s but the API is %s; pass --repo OWNER/NAME, or that host's --api-url", host, api)
	}
	return m[3], nil
}
