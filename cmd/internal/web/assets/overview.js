// The run as a whole: its heading, its filters, and what needs a person.

const maxListed = 30;
const outcomes = {
  passed: ["passed", "Passed"], failed: ["failed", "Failed"], gate_failed: ["failed", "Failed on the final tree"],
  open_findings: ["review", "Open findings"], iteration_cap: ["stopped", "Iteration cap reached"], cost_cap: ["stopped", "Cost cap reached"], time_cap: ["stopped", "Time limit reached"],
  paused: ["waiting", "Paused"],
  model_refused: ["failed", "Model refused"], cannot_start: ["failed", "Could not start"], interrupted: ["stopped", "Interrupted"],
};

const having = look => view.byLook.get(look) ?? [];

function runStanding(run) {
  if (run.live) return saved ? ["running", "Running when saved"] : view.lost ? ["stopped", "Out of touch"] : ["running", "Running"];
  if (!run.ended) return ["stopped", "Cut off"];
  const left = run.tasks.length - having("passed").length - having("review").length;
  if (run.ended.outcome === "passed" && left) return ["stopped", `${plural(left, "task")} still to run`];
  if (run.ended.outcome === "passed" && having("review").length) return ["review", "Passed, pending review"];
  return outcomes[run.ended.outcome] ?? ["stopped", spaced(run.ended.outcome)];
}

// timeWorked never falls, although the clock may have run on for a moment before a crash was noticed.
function timeWorked() {
  view.worked = Math.max(view.worked, view.run.worked + ranUntil() - view.run.active);
  return view.worked;
}

function drawHead() {
  const { run, state } = view, name = run?.title || state.prd || "Tenaz";
  const figure = (id, label, value) => h("div", h("dt", label), h("dd", { id }, value));
  const picker = state.prds?.length > 1 && h("select", { id: "prds", "data-key": "prds", "aria-label": "Run" }, state.prds.map(p => h("option", { value: p, "data-key": p }, p)));
  const [look, words] = run ? runStanding(run) : ["pending", state.loading ? "Loading…" : "Not started"];
  const done = run && `${having("passed").length + having("review").length} of ${run.tasks.length}`;
  show($("head"),
    h("div.name", h("h1", name), h("p.dim", dotted(!picker && state.prd, run && `started ${clock(run.started)}`, saved && `saved ${clock(state.now)}`))),
    h(`span.pill.${look}`, { id: "outcome" }, mark(look), words),
    picker,
    run && h("dl",
      figure("done", "Tasks green", done),
      figure("worked", "Time", elapsed(timeWorked())),
      figure("cost", run.costCap ? `Cost, cap $${run.costCap}` : "Cost", cost(run.spend)),
      figure("tokens", "Tokens", tokens(run.spend))));
  if ($("prds") && document.activeElement !== $("prds")) $("prds").value = state.prd;
  document.title = dotted(`${looks[look][0]} ${done ?? ""}`.trim(), name);
  show($("progress"), Object.keys(looks).toSorted((a, b) => (b === "passed") - (a === "passed")).map(l =>
    having(l).length > 0 && h(`i.${l}`, { style: `flex:${having(l).length}` })));
  show($("notices"),
    view.lost && h("p.notice.failed", "The dashboard has stopped answering, so this is the last that it said. Start tenaz ui again, and open its new link."),
    state.problem && h("p.notice.failed", state.problem),
    run?.unavailable?.filter(u => Date.parse(u.until) > now()).map(u => h("p.notice.waiting",
      `${u.provider} is passed over for a fallback until ${clock(Date.parse(u.until))}. ${spaced(u.fault.kind)}: ${u.fault.message}`)),
    run?.ended?.fault && h("p.notice.waiting", `${spaced(run.ended.fault.kind)}: ${run.ended.fault.message}`));
}

function drawFilters() {
  const chip = (look, ...label) => h("button.chip", { "data-key": look || "all", "data-filter": look, "aria-pressed": String(view.filter === look) }, label);
  show($("filters"), chip("", `All ${view.run.tasks.length}`), Object.keys(looks).map(look =>
    (having(look).length > 0 || view.filter === look) && chip(look, mark(look), `${having(look).length} ${looks[look][1]}`)));
}

function overview() {
  const list = (look, title, more = () => null, tasks = having(look)) => tasks.length > 0 && h("section", { "data-key": look },
    h("h2", title),
    tasks.slice(0, maxListed).map(task => h("button.item", { "data-key": task.id, "data-task": task.id },
      mark(task.look), h("b", task.title || task.id), h("small", dotted(task.id, standing(task))), more(task))),
    having(look).length > maxListed && h("button.chip", { "data-filter": look }, `Show all ${having(look).length}`));
  const run = view.run, asks = items => items?.map(item => h("small.ask", item));
  const lastAction = task => view.activity?.calls[task.id]?.actions.slice(-1).map(a => h("small.ask.brief-line", present([a.tool, a.detail]).join(" ")));
  const sections = present([
    part("advice", "Next", run.advice?.map(drawAdvice)),
    list("waiting", "Waiting", t => h("small", whyWaiting(t))),
    list("running", "Running", lastAction),
    list("stopped", "Stopped part-way"),
    list("failed", "Failed"),
    list("regressed", "Failed: broken by later work"),
    part("gate", "Completion gate", run.gates?.map((c, i) => drawCheck(c, i))),
    list("review", "Waiting for review", t => asks(t.toReview)),
    list("findings", "Other open findings", t => asks(t.findings), run.tasks.filter(t => t.findings && t.look !== "review")),
    list("skipped", "Skipped"),
    !run.live && list("pending", "Still to run"),
    drawWorkers(),
  ]);
  const key = (keys, what) => h("span", keys.map(k => h("kbd", k)), what);
  return h("div", { "data-key": "overview" }, sections, !sections.length && h("p.empty", "Nothing needs you."),
    h("p.keys", key(["↑", "↓", "←", "→"], "task"), key(["[", "]"], "attempt"), key(["/"], "find"), key(["+", "−"], "zoom"), key(["Esc"], "back")));
}

// drawWorkers says what each worker has in hand, unless the run's own process has done everything.
function drawWorkers() {
  const workers = [...Map.groupBy(view.run.steps.filter(s => s.worker), s => s.worker)];
  return workers.some(([name]) => onWorker(name)) && part("workers", "Workers", workers.map(([name, steps]) => {
    const open = view.run.live ? steps.filter(s => !s.to) : [], silent = open.some(s => view.tasks.get(s.task)?.silent);
    return line(silent ? "waiting" : open.length ? "running" : "pending", name,
      h("small", dotted(silent && "silent", open.map(s => present([s.task, s.kind]).join(": ")), `${plural(steps.filter(s => s.to).length, "step")} done`)));
  }));
}

// drawAdvice shows a line of the terminal's advice, with what is in backticks as code.
const drawAdvice = text => h("p.advice", text.split("`").map((piece, i) => i % 2 ? h("code", piece) : piece));

const command = (name, ...rest) => h("pre.command", ["tenaz", name, quoted(view.state.prd), ...rest].join(" "));

