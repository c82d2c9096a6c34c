// The run as a whole: its heading, its filters, and what needs a person.

const maxListed = 30;
const outcomes = {
  passed: ["passed", "Passed"], failed: ["failed", "Failed"], gate_failed: ["failed", "Failed on the final tree"],
  open_findings: ["review", "Open findings"], iteration_cap: ["stopped", "Iteration cap reached"], cost_cap: ["stopped", "Cost cap reached"], paused: ["waiting", "Paused"],
  model_refused: ["failed", "Model refused"], cannot_start: ["failed", "Could not start"], interrupted: ["stopped", "Interrupted"],
};

const having = look => view.byLook.get(look) ?? [];

function runStanding(run) {
  if (run.live) return saved ? ["running", "Running when saved"] : view.lost ? ["stopped", "Out of touch"] : ["running", "Running"];
  if (!run.ended) return ["stopped", "Cut off"];
  if (run.ended.outcome === "passed" && having("review").length) return ["review", "Passed, pending review"];
  return outcomes[run.ended.outcome] ?? ["stopped", spaced(run.ended.outcome)];
}

function drawHead() {
  const { run, state } = view, name = run?.title || state.prd || "Tenaz";
  const figure = (id, label, value) => h("div", h("dt", label), h("dd", { id }, value));
  const prd = state.prds?.length > 1
    ? h("select", { id: "prds", "aria-label": "Run" }, state.prds.map(p => h("option", { value: p, "data-key": p }, p)))
    : h("span", state.prd);
  const [look, words] = run ? runStanding(run) : ["pending", "Not started"];
  const done = run && `${having("passed").length + having("review").length} of ${run.tasks.length}`;
  show($("head"),
    h("div.name", h("h1", name), h("p.dim", prd, run && ` · started ${clock(run.started)}`, saved && ` · saved ${clock(state.now)}`)),
    h(`span.pill.${look}`, { id: "outcome" }, mark(look), words),
    run && h("dl",
      figure("done", "Tasks green", done),
      figure("worked", "Time", elapsed(run.worked + (run.live ? now() - run.updated : 0))),
      figure("cost", run.costCap ? `Cost, cap $${run.costCap}` : "Cost", cost(run.spend)),
      figure("tokens", "Tokens", tokens(run.spend))));
  if ($("prds") && document.activeElement !== $("prds")) $("prds").value = state.prd;
  document.title = dotted(`${looks[look][0]} ${done ?? ""}`.trim(), name);
  show($("progress"), Object.keys(looks).toSorted((a, b) => (b === "passed") - (a === "passed")).map(l =>
    having(l).length > 0 && h(`i.${l}`, { style: `flex:${having(l).length}` })));
  show($("notices"),
    view.lost && h("p.notice.failed", "The dashboard has stopped answering, so this is the last that it said. Start tenaz ui again, and open its new link."),
    state.problem && h("p.notice.failed", state.problem),
    run?.ended?.fault && h("p.notice.waiting", `${spaced(run.ended.fault.kind)}: ${run.ended.fault.message}`));
}

function drawFilters() {
  const chip = (look, ...label) => h("button.chip", { "data-key": look || "all", "data-filter": look, "aria-pressed": String(view.filter === look) }, label);
  show($("filters"), chip("", `All ${view.run.tasks.length}`), Object.keys(looks).map(look =>
    (having(look).length > 0 || view.filter === look) && chip(look, mark(look), `${having(look).length} ${looks[look][1]}`)));
}

function overview() {
  const list = (look, title, more = () => null) => having(look).length > 0 && h("section", { "data-key": look },
    h("h2", title),
    having(look).slice(0, maxListed).map(task => h("button.item", { "data-key": task.id, "data-task": task.id },
      mark(look), h("b", task.title || task.id), h("small", dotted(task.id, standing(task))), more(task))),
    having(look).length > maxListed && h("button.chip", { "data-filter": look }, `Show all ${having(look).length}`));
  const run = view.run, unfinished = !run.live && !["passed", "open_findings", "failed", "gate_failed"].includes(run.ended?.outcome);
  const sections = present([
    list("waiting", "Waiting for the provider", t => h("small", `${t.waiting.fault.message} Tries again at ${clock(Date.parse(t.waiting.until))}.`)),
    list("running", "Running"),
    list("stopped", "Stopped part-way"),
    unfinished && h("section", { "data-key": "resume" }, h("h2", "To carry on"), command("run")),
    list("failed", "Failed"),
    list("regressed", "Failed: broken by later work"),
    list("review", "Waiting for review", t => t.toReview?.map(item => h("small.ask", item))),
    run.gates?.length > 0 && h("section", { "data-key": "gate" }, h("h2", "Completion gate"), run.gates.map((c, i) => drawCheck(c, i))),
  ]);
  const key = (keys, what) => h("span", keys.map(k => h("kbd", k)), what);
  return h("div", { "data-key": "overview" }, sections, !sections.length && h("p.empty", "Nothing needs you."),
    h("p.keys", key(["↑", "↓", "←", "→"], "task"), key(["[", "]"], "attempt"), key(["/"], "find"), key(["+", "−"], "zoom"), key(["Esc"], "back")));
}

const command = (name, ...rest) => h("pre.command", ["tenaz", name, quoted(view.state.prd), ...rest].join(" "));

