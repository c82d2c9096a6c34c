package main

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/log"
	cdpnetwork "github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tenaz/tenaz/activities/testdata/need"
)

// dashboard starts `tenaz ui` and returns its link.
func (p *project) dashboard(args ...string) (*process, string) {
	p.tb.Helper()
	ui := p.start(append([]string{"ui"}, args...)...)
	ui.await("Open that link")
	return ui, regexp.MustCompile(`http://\S+`).FindString(ui.output())
}

// savedReport writes the HTML report outside the repository and returns its address.
func (p *project) savedReport(prd string) string {
	p.tb.Helper()
	p.sh("tenaz report --format html " + prd + " > ../report.html")
	return "file://" + filepath.Join(p.outside, "report.html")
}

// browser is a tab of headless Chromium. A dialog, an exception, a breach of the
// page's policy, or a request to anywhere but the page fails its test.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	page     string
	requests int
	mishaps  []string
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	skipIfShort(t)
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(need.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1400, 900), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})
	ctx, stopAll := context.WithTimeout(context.Background(), 5*patience)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
	t.Cleanup(func() {
		stopTab()
		stopBrowser()
		stopAll()
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.mishaps) > 0 || b.requests == 0 {
			t.Errorf("in %d requests: %q", b.requests, b.mishaps)
		}
	})
	if err := chromedp.Listen(ctx, b.hear); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *cdpnetwork.EventRequestWillBeSent:
		if b.requests++; !strings.HasPrefix(e.Request.URL, b.page) && e.Request.URL != "data:," {
			b.mishaps = append(b.mishaps, "a request for "+e.Request.URL)
		}
	case *page.EventJavascriptDialogOpening:
		b.mishaps = append(b.mishaps, "a dialog")
	case *runtime.EventExceptionThrown:
		b.mishaps = append(b.mishaps, fmt.Sprint(e.ExceptionDetails.Exception.Description))
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			b.mishaps = append(b.mishaps, e.Entry.Text)
		}
	}
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"))
	b.mu.Lock()
	b.page = address
	b.mu.Unlock()
	b.do(chromedp.Navigate(address))
}

// until waits for an expression to hold. In it, $ and $$ find elements.
func (b *browser) until(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	script := fmt.Sprintf(`(($, $$) => new Promise(done => {
		const began = Date.now(), look = () => {
			try { if (%s) return done("") } catch {}
			Date.now() - began > %d ? done("the page says:\n" + document.body.innerText) : setTimeout(look, 50)
		}
		look()
	}))(s => document.querySelector(s), s => [...document.querySelectorAll(s)])`, condition, patience.Milliseconds())
	failure, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, func(p *runtime.EvaluateParams) { p.AwaitPromise = new(true) }))
	if err != nil || failure != "" {
		b.t.Fatalf("never true: %s: %v %s", condition, err, failure)
	}
}

func (b *browser) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("$(%q).innerText.includes(%q)", selector, text)
	}
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.until("$(%q)", selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

const hostile = `<img src=x onerror=alert(1)>`

const watched = `
-- go.mod --
module shop

go 1.26
-- prd.md --
# PRD: </script><script>alert(2)</script> {{script}}

## Task: task-sign — ` + hostile + `
**Effort**: low
### Description
Write Sign.
### Acceptance Criteria
- [ ] it has the sign [shell: go test -count=1 -v .]

## Task: task-slow — Take a while
**Effort**: low
**Depends-on**: [task-sign]
### Description
Wait.
### Acceptance Criteria
- [ ] it is there [file-exists: slow.txt]
- [ ] it reads well [manual]

## Task: task-never — Fail
**Effort**: low
**Max-Attempts**: 1
**Depends-on**: [task-slow]
### Description
Fail.
### Acceptance Criteria
- [ ] it holds [shell: cat noise.txt; exit 1]

## Task: task-after — Follow
**Effort**: low
**Depends-on**: [task-never]
### Description
Follow.
### Acceptance Criteria
- [ ] it is there [file-exists: after.txt]
-- ../agent.sh --
echo "working on <b>$TENAZ_TASK</b>"
case $TENAZ_TASK.$TENAZ_ATTEMPT in
task-sign.1) cp ../sign_test.go .; sed 's/s = 1/s = 2/' ../sign.go > sign.go ;;
task-sign.2) cp ../sign.go . ;;
task-slow.1) cat ../gate > slow.txt; sed 's/got != 1/got < 0/' ../sign_test.go > sign_test.go ;;
task-never.1) printf '</script><!-- ]]> \033[31mred\033[0m \000\001\377 <i>&\n' > noise.txt; seq 5000 > long.txt ;;
esac
-- ../sign.go --
package shop

func Sign(n int) int {
	s := 0
	if n > 0 {
		s = 1
	}
	if n < 0 {
		s = -1
	}
	s *= 1
	s += 0
	return s
}
-- ../sign_test.go --
package shop

import "testing"

func TestSign(t *testing.T) {
	if got := Sign(5); got != 1 {
		t.Fatalf("Sign(5) = %d", got)
	}
}
`

func TestDashboardFollowsARun(t *testing.T) {
	t.Parallel()
	b, p := newBrowser(t), newProject(t, watched)
	p.write(".tenaz/config.toml", standIn+"[coverage]\nthreshold = 50\n[guards]\nskip = [\"canary_survived\", \"never_red\"]\n")
	p.sh("mkfifo ../gate")
	ui, link := p.dashboard()
	b.open(link)
	b.sees("#waiting", "Waiting for a run")

	run := p.start("run", "prd.md")
	t.Cleanup(func() { run.signal(syscall.SIGTERM) })
	b.sees(".card.running[data-task=task-slow]", "agent")
	b.sees("#outcome", "Running")
	b.sees("#cost", "unknown")
	b.sees("#tokens", "unknown")
	b.until(`(window.first ??= $(".step.open").getBoundingClientRect().width) < $(".step.open").getBoundingClientRect().width`)

	attempts := func() {
		b.sees(".card.passed[data-task=task-sign]", hostile, "✓", "2 attempts")
		b.sees("h1", "</script><script>alert(2)</script> {{script}}")
		b.click(".card[data-task=task-sign]")
		b.sees("#side", hostile, "working on <b>task-sign</b>", "Coverage: ", "it has the sign")
		b.until(`$$(".uncovered").some(el => el.dataset.n == 9 && el.textContent.includes("s = -1")) && $$(".added").some(el => el.dataset.n == 6)`)
		b.press("[")
		b.sees("#side", "Sign(5) = 2", "criteria failed", "s = 2")
		b.until(`!$("img") && $$("script").length == 2`)
	}
	attempts()

	// What is chosen, scrolled and shut outlasts the rest of the run.
	b.click(".check > summary")
	b.until(`($("#side").scrollTop = 40) && $("#side").scrollTop == 40`)
	p.sh("echo done > ../gate")
	run.exits(5)
	b.sees("#outcome", "Failed")
	b.until(`$("#side").scrollTop == 40 && !$(".check").open && $("[aria-current]").dataset.task == "task-sign"`)
	b.sees(".tabs [aria-pressed=true]", "Attempt 1")

	ending := func() {
		b.press(kb.Escape)
		b.sees("#side [data-key=review]", "Take a while", "2. it reads well")
		b.click(".card.review")
		b.sees("#side [data-key=findings]", "test_weakened: sign_test.go:6")
		b.sees(".card.blocked", "blocked by never")
		b.click(".step.red[data-task=task-never]") // a red step is drawn however short it was
		b.sees("#side", "</script><!-- ]]> red", "tenaz run prd.md --retry task-never", "+5000")
		b.until(`$$(".lines div").length < 1000 && $("#side").textContent.includes("4,201 more lines")`)
	}
	ending()
	saved := p.savedReport("prd.md")

	p.tenaz(0, "review", "prd.md", "--sign-off", "task-slow")
	b.sees(".card.passed[data-task=task-slow]", "Take a while")
	ui.signal(syscall.SIGINT)
	ui.exits(0)
	b.sees("#notices", "stopped answering")
	b.click(".card[data-task=task-after]")
	b.sees("#side", "cannot be loaded, because the dashboard has stopped")

	b.open(saved)
	attempts()
	ending()
}

func TestDashboardShowsCostWaitsAndACrash(t *testing.T) {
	t.Parallel()
	recorded, _ := filepath.Abs("../../activities/internal/provider/testdata/claude")
	b, p := newBrowser(t), newProject(t, `
-- prd.md --
## Task: task-paid — Pay
**Effort**: low
### Description
Pay.
### Acceptance Criteria
- [ ] it is there [file-exists: paid.txt]

## Task: task-limited — Wait
**Effort**: low
### Description
Wait.
### Acceptance Criteria
- [ ] it is there [file-exists: limited.txt]
-- ../replay --
#!/bin/sh
cat > /dev/null
[ -f paid.txt ] || { touch paid.txt; exec cat ../recorded/success.stdout; }
sed -E 's/"resetsAt":[0-9]+/"resetsAt":'$(($(date +%s) + 3600))/g ../recorded/429-usage-limit-subscription.stdout
exit 1
`)
	p.write(".tenaz/config.toml", fmt.Sprintf("[roles.executor]\nprovider = \"anthropic\"\n[providers.anthropic]\ncli = %q\n", filepath.Join(p.outside, "replay")))
	p.sh(fmt.Sprintf("chmod +x ../replay; ln -s %q ../recorded", recorded))
	run := p.start("run", "prd.md")
	_, link := p.dashboard("prd.md")
	b.open(link)
	b.sees("#side [data-key=waiting]", "task-limited", "usage limit", "Tries again at")
	b.sees("#cost", "$0.0010")
	b.sees("#tokens", "240 in, 60 out")
	b.click(".card[data-task=task-paid]")
	b.sees("#side .actions", "Write", "hello.txt")

	run.kill()
	b.sees("#outcome", "Cut off")
	b.sees(".card.stopped", "Wait")
	p.tenaz(0, "run", "prd.md", "--reset", "--only", "task-paid")
	b.sees("#side", "no agent needed")
	b.sees(".card.pending", "Wait")
	b.sees("#outcome", "1 task still to run")
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.sees("#side [data-key=advice]", "the other tasks with tenaz run prd.md")
}

func thousandTasks(chained bool) string {
	var prd strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&prd, "## Task: task-n%03d — Move the billing service to its new home, number %03[1]d\n**Effort**: low\n", i)
		if chained && i > 0 {
			fmt.Fprintf(&prd, "**Depends-on**: [task-n%03d]\n", i-1)
		}
		fmt.Fprintf(&prd, "### Description\nPart %03d.\n### Acceptance Criteria\n- [ ] it is there [file-exists: flat.md]\n\n", i)
	}
	return prd.String()
}

func TestDashboardAtAThousandTasks(t *testing.T) {
	t.Parallel()
	b, p := newBrowser(t), newProject(t, "-- flat.md --\n"+thousandTasks(false)+"-- chain.md --\n"+thousandTasks(true))
	p.tenaz(0, "run", "flat.md")
	_, link := p.dashboard()
	usable := func() {
		const small = `$$("body *").length < 1500`
		b.until(small + ` && $(".card[data-task=task-n000]") && !$(".card[data-task=task-n999]")`)
		b.until(`$$(".card b").every(b => b.scrollWidth <= b.clientWidth) && new Set($$(".card b").map(b => b.innerText)).size == $$(".card").length`)
		b.until(`$("#graph").scrollTop = 1e9`)
		b.click(".card[data-task=task-n999]")
		b.sees("#side h3", "number 999")
		b.press("k")
		b.sees("#side h3", "number 998")
		b.press("/" + kb.Backspace + "number 512") // unlike a keyboard, chromedp types a key that the page has taken
		b.until(`$$(".card").length == 1`)
		b.press(kb.Enter)
		b.sees("#side h3", "number 512")
		b.until(small + ` && $("#side").textContent.includes("Part 512.")`)
	}
	b.open(link)
	b.sees("#done", "1000 of 1000")
	usable()

	// A run that starts later is found, and the latest comes first.
	p.tenaz(0, "run", "chain.md", "--only", "task-n002")
	b.until(`$$("#prds option").length == 2 && $("#prds").value == "flat.md"`)
	b.open(link)
	b.sees("#done", "3 of 1000")
	b.until(`$(".card[data-task=task-n001]").offsetTop > $(".card[data-task=task-n000]").offsetTop && $("path").getAttribute("d")`)
	b.click("[data-filter=passed]")
	b.until(`$$(".card").length == 3`)
	b.click("[data-filter='']")
	usable()

	// The last run is never shown under the next one's name.
	b.until(`($("#prds").value = "flat.md") && $("#prds").dispatchEvent(new Event("change", {bubbles: true})) &&
		$("#main").hidden && $("#waiting").innerText == "Loading flat.md…"`)
	b.sees("#done", "1000 of 1000")
}

func TestDashboardIsPrivate(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "127.0.0.1", "localhost:http"} {
		mustContain(t, p.tenaz(2, "ui", "--listen", address), "only a loopback address")
	}
	_, link := p.dashboard("prd.md", "--listen", "localhost:0")
	address, _ := url.Parse(link)
	mustContain(t, p.tenaz(3, "ui", "--listen", address.Host), "choose another port")
	ask := func(method, host, path string, want int) string {
		t.Helper()
		request, _ := http.NewRequest(method, "http://"+address.Host+path, nil)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		if response.StatusCode != want {
			t.Errorf("%s %s%s gave %d, want %d", method, host, path, response.StatusCode, want)
		}
		mustContain(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'")
		return string(body)
	}
	for route, status := range map[string]int{"": 200, "state": 200, "task?prd=prd.md&id=task-a": 404, "diff": 404, "activity": 404} {
		ask(http.MethodGet, address.Host, address.Path+route, status)
		ask(http.MethodGet, "localhost:9000", address.Path+route, status)
		ask(http.MethodGet, address.Host, "/"+route, 403)
		ask(http.MethodGet, address.Host, strings.ToLower(address.Path)+route, 403)
		ask(http.MethodGet, "tenaz.invalid", address.Path+route, 403)
		ask(http.MethodPost, address.Host, address.Path+route, 405)
	}
	mustContain(t, ask(http.MethodGet, address.Host, address.Path+"state", 200), `"prd":"prd.md"`, `"run":null`)
	if status := p.sh("git status --porcelain --ignored"); status != "" {
		t.Errorf("looking changed the tree:\n%s", status)
	}
}

func TestJUnitReport(t *testing.T) {
	t.Parallel()
	task := func(id, needs, criteria string) string {
		return fmt.Sprintf("## Task: task-%s — %s\n**Effort**: low\n**Max-Attempts**: 1\n**Depends-on**: [%s]\n### Description\nDo it.\n### Acceptance Criteria\n- [ ] it holds %s\n\n", id, hostile, needs, criteria)
	}
	p := newProject(t, "-- ../agent.sh --\necho x > $TENAZ_TASK.txt\n[ $TENAZ_TASK != task-breaks ] || rm task-broken.txt\n")
	p.write(".tenaz/config.toml", standIn+"[verification]\ncompletion_command = \"echo gate is shut; exit 1\"\n")
	p.write("noise.txt", "]]></failure> \x1b[31mred\x1b[0m \x00\x01\xff\uffff &\n")
	p.write("failed.md", task("good", "", "[file-exists: task-good.txt]")+task("asks", "", "[file-exists: task-asks.txt] [manual]")+
		task("bad", "", "[shell: cat noise.txt; exit 1]")+task("after", "task-bad", "[file-exists: no.txt]"))
	p.write("gated.md", task("broken", "", "[shell: test -f task-broken.txt]")+task("breaks", "task-broken", "[file-exists: task-breaks.txt]"))
	p.tenaz(0, "run", "failed.md", "--only", "task-good")

	report := func(prd, counts string, cases ...string) {
		t.Helper()
		var suite struct {
			Cases []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
				Skipped struct {
					Message string `xml:"message,attr"`
				} `xml:"skipped"`
				Out string `xml:"system-out"`
			} `xml:"testsuite>testcase"`
		}
		text := p.tenaz(0, "report", prd, "--format", "junit")
		if err := xml.Unmarshal([]byte(text), &suite); err != nil || len(suite.Cases) != len(cases) {
			t.Fatalf("%v in:\n%s", err, text)
		}
		mustContain(t, text, strings.Fields(counts)...)
		for i, c := range suite.Cases {
			got := fmt.Sprintf("%s|%s|%s|%s", strings.TrimSuffix(c.Name, ": "+hostile), c.Failure, c.Skipped.Message, c.Out)
			if !regexp.MustCompile("(?s)^" + cases[i] + "$").MatchString(strings.ReplaceAll(got, "|", "~")) {
				t.Errorf("%q does not match %q", got, cases[i])
			}
		}
	}
	report("failed.md", `tests="4" failures="0" skipped="3"`, "task-good~~~", "task-asks~~pending~", "task-bad~~pending~", "task-after~~pending~")
	p.tenaz(5, "run", "failed.md")
	report("failed.md", `tests="4" failures="1" skipped="1"`, "task-good~~~", "task-asks~~~.*waits for review.*it holds",
		"task-bad~shell: cat noise.*non_zero_exit.*]]></failure> red .*&~~", "task-after~~blocked by task-bad~")
	p.tenaz(9, "run", "gated.md")
	report("gated.md", `tests="2" failures="1" skipped="0"`, "task-broken~shell: test -f.*~~", "task-breaks~~~")
	// The completion command runs only once every task holds.
	p.write("task-broken.txt", "x")
	p.tenaz(9, "run", "gated.md")
	report("gated.md", `tests="3" failures="1" skipped="0"`, "task-broken~~~", "task-breaks~~~", "completion gate~.*gate is shut~~")
}
