// The chosen task: its attempts, and for each the checks, the agent's steps and the diff.

const part = (key, title, ...body) => present(body).length > 0 && h("section", { "data-key": key }, h("h2", title), body);
const line = (look, ...text) => h("div.item", mark(look), h("span", text));
const tag = (look, text) => h(`span.tag.${look}`, text);
const unloaded = what => h("p.dim", view.lost ? `${what} cannot be loaded, because the dashboard has stopped.` : "Loading…");
const taskLink = id => h("button.chip", { "data-task": id }, mark(view.tasks.get(id).look), short(id));

function shownAttempt() {
  const all = view.detail?.id === view.task ? view.detail.attempts : [];
  return all.find(a => a.number === view.attempt) ?? all.at(-1);
}

function drawTask(task) {
  const d = view.detail?.id === task.id && view.detail, attempt = shownAttempt();
  const needs = (task.needs ?? []).filter(id => view.tasks.has(id));
  return h("div", { "data-key": `${view.run.id} ${task.id}` },
    h("div.top", mark(task.look), h("h3", task.title || task.id), h("button", { "data-task": "", title: "Back to the overview (Esc)" }, "← Back")),
    h("p.dim", dotted(task.id, standing(task), d && task.attempts > 0 && spending(d.spend))),
    needs.length > 0 && h("p.needs", h("span.dim", "Needs"), needs.slice(0, maxListed).map(taskLink), needs.length > maxListed && `and ${needs.length - maxListed} more`),
    task.look === "waiting" && h("p.notice.waiting", whyWaiting(task)),
    !d ? unloaded("This task") : [
      task.look === "failed" && part("problems", "Why it failed", d.problems?.slice(0, maxListed).map(p => line("failed", h("code", p.what), h("small", p.why))),
        d.shelved && d.attempts.some(a => a.diff) && h("p.dim", "Its edits are not in your tree. They come back with --retry.")),
      task.look === "skipped" && h("p.notice.skipped", "A person set this task aside."),
      part("lapses", "On the final tree", d.lapses?.map((c, i) => drawCheck(c, i))),
      part("advice", view.run.live ? "Next, once the run has stopped" : "Next", d.advice?.map(drawAdvice)),
      part("notes", "Notes for the agent", d.notes?.map(note => h("p.prose.note", note))),
      part("review", "Review", d.review.map(item => line(item.signed_off ? "passed" : "review", item.finding && tag("review", "finding"), `${item.number}. ${item.text}`,
        item.signed_off && h("small", dotted(`signed off by ${item.signed_off.by}`, clock(Date.parse(item.signed_off.at)), item.signed_off.note)))),
        task.look === "review" && command("review")),
      h("details.brief", { "data-key": `brief ${!attempt}`, open: !attempt }, h("summary", "Description and criteria"),
        h("p.prose", d.description.trim()), d.criteria.map(c => line("pending", c.text, c.hints.map(hint => h("code.dim", hint))))),
      attempt && h("nav.tabs", { "data-key": "tabs", "aria-label": "Attempts" }, d.attempts.map(a =>
        h("button", { "data-attempt": a.number, "aria-pressed": String(a === attempt) },
          a.number ? [mark(attemptLook(a)), `Attempt ${a.number}`] : "Pre-flight"))),
      attempt && drawAttempt(attempt, d),
    ]);
}

const attemptLook = a => a.open ? (view.run.live && view.tasks.get(view.task).status === "in-progress" ? "running" : "stopped") : a.reason ? "failed" : "passed";

function drawAttempt(a, d) {
  const c = a.coverage, calls = a.calls ?? [], open = view.activity?.calls[d.id]?.attempt === a.number && view.activity.calls[d.id];
  const agent = part("agent", "Agent", calls.map(drawCall), open && drawOpenCall(open));
  return h("div", { "data-key": `attempt ${a.number}` },
    h("p.dim", a.number ? dotted(a.reason && spaced(a.reason), clock(a.from), a.to > 0 && elapsed(a.to - a.from), onWorker(a.worker)) : "The checks before any agent worked on it."),
    open ? agent : drawTrouble(calls.at(-1)),
    part("checks", "Checks", a.checks.map((k, i) => drawCheck(k, i, d.criteria[k.criterion])),
      c && line(c.red ? "failed" : c.status === "passed" ? "passed" : "blocked", `Coverage: ${c.words}`, c.details?.slice(0, maxListed).map(text => h("small", text)))),
    part("findings", "Findings", a.faults?.map(f => line("failed", f)), a.findings?.map(f => line("review", f)), a.notes?.map(n => line("blocked", h("small", n))),
      calls.flatMap(call => call.outside ?? []).map(path => line("blocked", h("small", `The agent named a path outside the tree: ${path}`)))),
    part("diagnosis", "Diagnosis", a.diagnosis && h("p.prose", a.diagnosis)),
    part("reviewer", "Reviewer", a.reviews?.map(drawReview)),
    !open && agent,
    part("diff", "Diff since the task began", a.diff ? drawDiff(view.diffs.get(a.diff), c) : a.number > 0 && !a.open && h("p.dim", "Nothing changed.")));
}

function drawReview({ model, objections, failure }, i) {
  const who = h("small", dotted(model, i > 0 && `reading ${i + 1}`));
  if (failure) return line("blocked", `No verdict: ${failure}`, who);
  return objections.length ? objections.map(text => line("review", text, who)) : line("passed", "No objections", who);
}

function drawCheck(c, i, criterion) {
  // An amended task's criteria may not be those that were checked.
  const text = criterion?.hints.includes(c.hint) && criterion.text;
  const head = [mark(c.passed ? "passed" : "failed"), h("span", c.heldOut && tag("review", "held out"), text, h(text ? "code.dim" : "code", c.hint),
    !c.passed && h("small.why", present([c.reason && spaced(c.reason), c.message]).join(": "))), h("time", elapsed(c.duration))];
  if (!c.output) return h("div.item", { "data-key": `${i}` }, head);
  const output = h("pre", { tabindex: 0 }, c.output);
  return h("details.check", { "data-key": `${i} ${c.passed}`, open: !c.passed }, h("summary.item", head),
    c.cause ? [h("pre.cause", c.cause), h("details.more", h("summary", "More of the output"), output)] : output);
}

function drawDiff(diff, coverage) {
  const whole = what => h("p.dim", `${what} `, h("code", `tenaz diff ${quoted(view.state.prd)} ${view.task}`), " prints the task's whole change.");
  if (!diff) return saved ? whole("This diff was left out to keep the file small.") : unloaded("The diff");
  const uncovered = new Map(coverage?.uncovered?.map(f => [f.path, new Set(f.lines)]));
  return [diff.problem && h("p.notice.failed", diff.problem), diff.files.map((file, i) => {
    const missed = uncovered.get(file.path) ?? new Set();
    return h("details.file", { "data-key": `${i} ${file.path}`, open: missed.size > 0 || diff.files.length <= 10 && !file.more },
      h("summary", h("code", file.path), h("span.dim", file.note), missed.size > 0 && h("span.missed", `▲ ${missed.size} uncovered`),
        h("span.plus", `+${file.added}`), h("span.minus", `−${file.removed}`)),
      h("div.lines", { tabindex: 0 }, file.lines.map(({ n, t }) => {
        const kind = missed.has(n) ? "uncovered" : { "+": "added", "-": "removed", "@": "hunk" }[t[0]] ?? "";
        return h(`div.${kind}`, { "data-n": n, title: missed.has(n) && "No test runs this line" }, t);
      })),
      file.more > 0 && whole(`${plural(file.more, "more line")}.`));
  }), diff.cut && whole("There are more files.")];
}

