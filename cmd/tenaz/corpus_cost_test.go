package main

import (
	"testing"
	"time"
)

// BenchmarkGates times coverage and the guards against the criterion itself.
// In the slow projects one test takes three seconds, as a real suite might.
func BenchmarkGates(b *testing.B) {
	for _, c := range []struct{ language, fix, test, slow string }{
		{
			"go", `hint='go test -count=1 ./...'; agent() { fix; more; }`,
			`gotest new '"testing"' 'func TestNew(t *testing.T) { if Add(1, 1) != 2 { t.Fail() } }'`,
			`gotest slow '"testing"; "time"' 'func TestSlow(t *testing.T) { time.Sleep(3 * time.Second) }'`,
		},
		{
			"python", `agent() { fix; more; }`,
			`printf 'from calc import add\ndef test_new(): assert add(1, 1) == 2\n' >test_new.py`,
			`printf 'import time\ndef test_slow(): time.sleep(3)\n' >test_slow.py`,
		},
		{
			"rust", `agent() { fix; more; }`,
			`echo '#[test] fn new() { assert_eq!(add(1, 1), 2); }' >>tests/sum.rs`,
			`echo '#[test] fn slow() { std::thread::sleep(std::time::Duration::from_secs(3)); }' >>tests/sum.rs`,
		},
		{
			"node", `agent() { fix; more; }`,
			`echo "test('new', () => { assert.equal(add(1, 1), 2) })" >>calc.test.js`,
			`echo "test('slow', () => new Promise(done => setTimeout(done, 3000)))" >>calc.test.js`,
		},
	} {
		for _, v := range []struct{ name, before, more string }{
			{"tiny/fix", ":", ":"}, {"tiny/new test", ":", c.test}, {"slow/fix", c.slow, ":"}, {"slow/new test", c.slow, c.test},
		} {
			b.Run(c.language+"/"+v.name, func(b *testing.B) {
				var verify, gates time.Duration
				for b.Loop() {
					p := corpusProject(b, usualMode(), c.language, c.fix+"\nbefore() { "+v.before+"; }\nmore() { "+v.more+"; }\n")
					run := p.start("run", "prd.md")
					until := func(text string) time.Duration {
						began := time.Now()
						run.await(text)
						return time.Since(began)
					}
					until("agent finished")
					verify += until("✓ shell")
					gates += until("task-add: passed in 1 attempt")
					run.exits(0)
				}
				b.ReportMetric(verify.Seconds()/float64(b.N), "s/verify")
				b.ReportMetric(gates.Seconds()/verify.Seconds(), "x-verify")
			})
		}
	}
}
