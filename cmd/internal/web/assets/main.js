// The page's state, the loading of its data, and the keyboard shortcuts.

// A saved report has its data in the page. Otherwise the server is asked.
const saved = JSON.parse($("data").textContent);

const view = {
  state: null, run: null, tasks: new Map(), byLook: new Map(), skew: 0, lost: 0, worked: 0, activity: saved?.activity,
  prd: "", task: "", attempt: null, filter: "", zoom: 1,
  detail: null, diffs: new Map(Object.entries(saved?.diffs ?? {})),
};

const now = () => saved ? saved.state.now : (view.lost || Date.now()) + view.skew;

// ranUntil returns the latest time at which the run is known to have been at work. A live run is trusted for a
// little longer than the time between two heartbeats.
function ranUntil() {
  const { run, activity } = view, alive = Math.max(activity?.alive ?? 0, run.active);
  return run.ended ? run.active : run.live ? Math.max(Math.min(now(), alive + 2500), run.active) : alive;
}

// While a task is selected, do not switch to another run that has just started.
const wanted = () => view.prd || (view.task && view.state?.prd) || "";

class NoAnswer extends Error {}

async function ask(route, query) {
  try {
    const response = await fetch(`${route}?${new URLSearchParams(query)}`);
    if (response.status === 204 || response.status === 404) return null;
    if (response.ok) return await response.json();
  } catch { /* the connection is lost */ }
  throw new NoAnswer();
}

function accept(state) {
  const run = state.run;
  if (view.run && view.run.id !== run?.id) Object.assign(view, { detail: null, attempt: null, filter: "", zoom: 1, worked: 0 });
  Object.assign(view, { state, run, skew: state.now - Date.now(), tasks: new Map(), byLook: new Map() });
  $("main").hidden = !run;
  $("waiting").hidden = !!run;
  if (state.loading) return show($("waiting"), h("h3", `Loading ${state.prd || "the latest run"}…`));
  if (!run) {
    show($("waiting"), h("h3", "Waiting for a run"), h("p.dim", "This page fills in as soon as one starts."), h("pre.command", `tenaz run ${quoted(state.prd || "prd.md")}`));
    return;
  }
  for (const task of run.tasks) {
    task.look = lookOf(task, run);
    view.tasks.set(task.id, task);
    view.byLook.set(task.look, having(task.look)).get(task.look).push(task);
  }
  for (const step of run.steps) if (!step.to && view.tasks.has(step.task)) view.tasks.get(step.task).step = step;
  drawFilters();
  chartSteps();
  layOut();
  loadTask();
}

function draw() {
  drawHead();
  if (view.state.loading && view.lost) show($("waiting"), unloaded(view.state.prd || "The run"));
  if (!view.run) return;
  drawGraph();
  drawTimeline();
  drawSide();
}

// A long diff is slow to draw, so redraw the task only when it has changed.
let sideShows = [];
function drawSide() {
  if (!view.run) return;
  const task = view.tasks.get(view.task), attempt = shownAttempt();
  const shows = task ? [task.id, standing(task), view.detail, attempt, view.diffs.get(attempt?.diff), view.lost, view.run.live && view.activity?.calls[task.id]] : [];
  if (!task || shows.some((item, i) => item !== sideShows[i])) show($("side"), task ? drawTask(task) : overview());
  sideShows = shows;
}

let loads = 0;
async function loadTask() {
  const query = { prd: view.state.prd, id: view.task }, load = ++loads;
  if (!view.tasks.has(query.id)) return;
  try {
    const detail = saved ? saved.tasks[query.id] : await ask("task", query);
    if (load !== loads) return;
    view.detail = detail;
    drawSide();
    const key = shownAttempt()?.diff;
    if (saved || !key || view.diffs.has(key)) return;
    if (view.diffs.size > 20) view.diffs.clear();
    view.diffs.set(key, null); // null marks a diff that is being loaded
    const diff = await ask("diff", { ...query, key }).catch(() => null);
    if (diff) view.diffs.set(key, diff);
    else view.diffs.delete(key);
    drawSide();
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error; // poll reports that
  }
}

// poll sleeps five times as long as each update took, so that watching a large run does not slow it.
let polls = 0, nextPoll;
async function poll() {
  clearTimeout(nextPoll);
  const began = performance.now(), prd = wanted(), mine = ++polls;
  let state, activity, lost = 0;
  try {
    state = await ask("state", { prd, seen: view.lost ? "" : view.state.version ?? "" });
    const { run, prd: shown } = state ?? view.state;
    if (run && !run.ended) activity = await ask("activity", { prd: shown });
  } catch {
    lost = view.lost || Date.now();
  }
  if (mine !== polls) return;
  view.lost = lost;
  nextPoll = setTimeout(poll, Math.min(Math.max(document.hidden || lost ? 3000 : 500, 5 * (performance.now() - began)), 5000));
  if (!lost && prd === wanted()) {
    view.activity = activity;
    if (state) accept(state);
  }
  draw();
}

// remember puts what is shown in the address. With isNew, the browser's Back returns to what was shown before.
function remember(isNew) {
  const hash = "#" + new URLSearchParams(Object.entries({ prd: wanted(), task: view.task }).filter(([, value]) => value));
  history[isNew ? "pushState" : "replaceState"](null, "", hash);
}

// follow shows what the address names.
async function follow() {
  const place = new URLSearchParams(location.hash.slice(1));
  Object.assign(view, { prd: place.get("prd") ?? "", task: place.get("task") ?? "", attempt: null });
  if (saved) accept(saved.state);
  else if (view.run && (!view.prd || view.prd === view.state.prd)) loadTask();
  else accept({ loading: true, prd: view.prd, prds: view.state?.prds, now: Date.now() + view.skew });
  draw();
  if (!saved) await poll();
  if (view.run) reveal(view.task);
}

function choose(task, attempt = null) {
  const fromOverview = task && !view.task;
  if (task !== view.task) $("side").scrollTop = 0;
  Object.assign(view, { task, attempt });
  remember(fromOverview);
  loadTask();
  draw();
  reveal(task);
}

function filter(look) {
  view.filter = look;
  $("graph").scrollTop = 0;
  drawFilters();
  layOut();
  drawGraph();
}

function move(along, down) {
  const id = neighbour(along, down);
  if (!id) return;
  choose(id);
  $("graph").querySelector("[aria-current]")?.focus({ preventScroll: true });
}

function turn(by) {
  const all = view.detail?.attempts ?? [], here = all.indexOf(shownAttempt());
  if (here >= 0 && all[here + by]) choose(view.task, all[here + by].number);
}

const keys = {
  ArrowLeft: () => move(-1, 0), ArrowRight: () => move(1, 0), ArrowUp: () => move(0, -1), ArrowDown: () => move(0, 1),
  k: () => move(-1, 0), j: () => move(1, 0), "[": () => turn(-1), "]": () => turn(1),
  "+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(0.5), "/": () => $("search").select(),
  Escape() {
    if (view.task && document.activeElement !== $("search")) return choose("");
    $("search").value = "";
    $("search").blur();
    filter("");
  },
};

document.addEventListener("keydown", e => {
  if (!view.run || e.ctrlKey || e.metaKey || e.altKey || e.target === $("prds")) return;
  let action = keys[e.key];
  if (e.target === $("search") && e.key !== "Escape") {
    action = (e.key === "Enter" || e.key === "ArrowDown") && (() => { view.task = ""; move(1, 0); });
  } else if (e.key.startsWith("Arrow") && $("side").contains(e.target)) return; // let the arrows scroll the side panel
  if (!action) return;
  e.preventDefault();
  action();
});

document.addEventListener("click", e => {
  const data = e.target.closest("[data-task], [data-attempt], [data-filter], [data-zoom]")?.dataset;
  if (!data) return;
  if (data.zoom) zoom(Number(data.zoom));
  else if ("filter" in data) filter(data.filter === view.filter ? "" : data.filter);
  else {
    choose(data.task ?? view.task, data.attempt ? Number(data.attempt) : null);
    if (data.task) scrollTo(0, 0); // in a narrow window the task takes the place of the graph
  }
});

document.addEventListener("change", e => {
  if (e.target !== $("prds")) return;
  Object.assign(view, { prd: e.target.value, task: "" });
  remember(true);
  follow();
});

addEventListener("popstate", follow);

$("search").addEventListener("input", () => filter(view.filter));
$("graph").addEventListener("scroll", drawGraph);
$("timeline").addEventListener("scroll", drawTimeline);
new ResizeObserver(() => requestAnimationFrame(() => {
  if (view.run) layOut();
  draw();
})).observe($("graph"));

follow();
