package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
)

// chatty is an agent whose first call on task-talk prints 70 steps and a secret, and whose calls then wait.
const chatty = `case $TENAZ_ROLE.$TENAZ_TASK in
review.*) echo '{"findings": [{"path": "task-talk", "line": 1, "problem": "too <b>terse</b>"}]}' ;;
*.task-crash) echo "cannot reach <the> model" >&2; exit 7 ;;
*.task-talk)
	if mkdir $OUT/first; then seq -f "step %g" 70; echo "the key is $SHOP_API_KEY"; gate; fi
	if mkdir $OUT/second; then echo "carrying on"; gate; fi
	echo x >task-talk ;;
esac`

func TestDashboardShowsOpenCalls(t *testing.T) {
	t.Parallel()
	const key = "k3y-0f-the-sh0p-1234567"
	prd := taskText("talk", "[file-exists: task-talk] [shell: sh unseen.sh held-out]") +
		taskText("crash", "[shell: seq 200; echo '--- FAIL: TestSum'; seq 30; exit 1]", "**Max-Attempts**: 1") +
		taskText("spare", "[file-exists: spare]", "**Depends-on**: task-talk")
	b, p := newBrowser(t), forWorkers(t, prd, "", "[roles.reviewer]\nprovider = \"command\"\n", chatty)
	p.write(".tenaz/held-out/task-talk/unseen.sh", "test -f task-talk\n")
	p.env = append(p.env, "SHOP_API_KEY="+key)
	f := newFleet(p)
	run := p.start("run", "prd.md", "--jobs", "3")
	f.next("task-talk")
	_, link := p.dashboard()
	b.open(link)

	b.click(".card[data-task=task-crash]")
	b.sees("#side .trouble", "exited with code 7", "cannot reach <the> model")
	b.until(`$(".cause").innerText.startsWith("--- FAIL: TestSum")`)
	b.sees("#side [data-key=advice]", "tenaz run prd.md --jobs 3 --retry task-crash")
	b.click(".card[data-task=task-talk]")
	b.sees(".call.open", "the key is ", "71 steps", "11 earlier steps not shown")
	b.until(`/quiet for [3-9]s|quiet for \d\d/.test($(".call.open").innerText) && !document.body.textContent.includes(%q)`, key)
	p.tenaz(0, "steer", "prd.md", "task-spare", "--skip")
	b.sees(".card.skipped", "skipped")

	// A crash takes nothing from the time worked, or from the length of the call.
	b.until(`window.seconds = text => [...text.matchAll(/(\d+)(m|s)(?!s)/g)].reduce((sum, [, n, unit]) => sum + n * (unit == "m" ? 60 : 1), 0)`)
	b.until(`window.before = seconds($("#worked").innerText)`)
	run.kill()
	b.sees(".call.cut", "cut off", "step 70")
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.sees("#side [data-key=advice]", "carry on with tenaz run prd.md --jobs 3")
	p.tenaz(0, "steer", "prd.md", "task-talk", "--note", "say <more>")

	run = f.run()
	run.await("waiting for a worker")
	w := f.worker("far", "prd.md")
	second := f.next("task-talk")
	b.sees("#side [data-key=workers]", string(w.id), "task-talk: agent")
	b.click(".card[data-task=task-talk]")
	b.sees(".call.open", "carrying on", "on "+string(w.id))
	b.sees(".call.cut", "cut off", "last 60 steps")
	b.sees("#side [data-key=notes]", "say <more>")
	b.until(`seconds($(".call.cut summary").innerText.split(" · ")[1]) >= 3 && $$(".step.cut").some(s => seconds(s.title.split(" · ")[4]) >= 3)`)
	b.until(`seconds($("#worked").innerText) >= before`)
	second.release()
	run.exits(5)
	b.sees("#side [data-key=reviewer]", "task-talk:1: too <b>terse</b>")
	b.sees("#side [data-key=review]", "finding")
	b.sees("#side [data-key=checks]", "held out")

	// On a phone the filters are in sight and large enough for a finger, and a task takes the graph's place.
	b.do(chromedp.EmulateViewport(375, 667))
	b.until(`!$("#tasks").offsetHeight`)
	b.click(".top button")
	b.until(`document.documentElement.scrollWidth <= 375 && $$("#filters button").map(el => el.getBoundingClientRect()).every(r => r.height >= 40 && r.bottom < 667)`)
}

func TestDashboardShowsRecordedAgents(t *testing.T) {
	t.Parallel()
	recorded, _ := filepath.Abs("../../activities/internal/provider/testdata")
	b, p := newBrowser(t), newProject(t, "")
	program := func(provider, script string) string {
		p.write("../"+provider, "#!/bin/sh\ncat >/dev/null\n"+script+"\n")
		p.sh("chmod +x ../" + provider)
		return fmt.Sprintf("[providers.%s]\ncli = %q\n", provider, filepath.Join(p.outside, provider))
	}
	limited := program("anthropic", `sed -E 's/"resetsAt":[0-9]+/"resetsAt":'$(($(date +%s) + 3600))/g `+recorded+"/claude/429-usage-limit-subscription.stdout; exit 1")
	for provider, shown := range map[string][]string{
		"codex":   {"hello.txt", "240 in, 60 out", "$0.0004"},
		"gemini":  {"write_file", "hello.txt", "240 in, 60 out", "$0.0004"},
		"copilot": {"hello.txt"},
	} {
		p.write(provider+".md", taskText("a", "[file-exists: "+provider+".txt]"))
		p.write(".tenaz/config.toml", limited+program(provider, fmt.Sprintf("touch %[1]s.txt; cat %[2]s/%[1]s/success.stdout", provider, recorded))+
			fmt.Sprintf("[roles.executor]\nprovider = \"anthropic\"\nfallback = [%[1]q]\n[effort_map.%[1]s]\nlow = \"m\"\n[pricing.m]\ninput = 1\ncache_read = 1\noutput = 3\n", provider))
		p.tenaz(0, "run", provider+".md")
		b.open(p.savedReport(provider + ".md"))
		b.click(".card")
		b.sees("#side [data-key=agent]", append(shown, "usage limit", provider+" m (fallback)")...)
	}
}

func TestDashboardAdvisesOnTheFinalTree(t *testing.T) {
	t.Parallel()
	prd := taskText("broken", "[shell: test -f task-broken]") + taskText("breaks", "[file-exists: task-breaks]", "**Depends-on**: task-broken")
	b, p := newBrowser(t), inWorkspaces(t, prd, "", "[verification]\ncompletion_command = \"echo gate is shut; exit 1\"\n", "rm -f task-broken; touch $TENAZ_TASK")
	p.tenaz(9, "run", "prd.md")
	b.open(p.savedReport("prd.md"))
	b.sees("#side [data-key=advice]", "what broke task-broken")
	b.click(".card.regressed")
	b.sees("#side [data-key=advice]", "tenaz run prd.md --retry task-broken", "**Supersedes**: task-broken:1")

	p.write("task-broken", "")
	p.tenaz(9, "run", "prd.md")
	b.open(p.savedReport("prd.md"))
	b.sees("#side", "what broke, then check again with tenaz run prd.md", "gate is shut")
}
