package main

import (
	"net"
	"strings"
	"testing"

	"github.com/tenaz/tenaz/workflow"
)

// The new test can go red only if the service is started from the earlier code.
func TestGuardsReachCodeBehindAService(t *testing.T) {
	t.Parallel()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	free.Close()
	p := corpusProject(t, usualMode(), "python", strings.ReplaceAll(`hint='SITE=http://127.0.0.1:PORT/ python3 -m unittest test_site'
before() {
	printf '[coverage]\nenabled = false\n[[services]]\nname = "site"\ncommand = "python3 serve.py"\nready = "http://127.0.0.1:PORT/"\n' >>.tenaz/config.toml
	cat >serve.py <<END
import calc, http.server as h
page = str(calc.add(2, 2)).encode()
class Handler(h.BaseHTTPRequestHandler):
    do_GET = lambda self: (self.send_response(200), self.end_headers(), self.wfile.write(page))
h.HTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
END
}
agent() {
	fix
	cat >test_site.py <<END
import os, unittest, urllib.request
class SiteTest(unittest.TestCase):
    def test_page(self):
        self.assertEqual(urllib.request.urlopen(os.environ["SITE"]).read(), b"4")
END
}`, "PORT", port))
	if task, output := p.runCorpus(); task.Status != workflow.Passed {
		t.Fatalf("%s:\n%s", task.Status, output)
	}
	if report := p.view("reports/report.md"); strings.Contains(report, "Could Not Apply") {
		t.Error(report)
	}
}
