// The timeline: each worker has a lane for each step that it runs at the same time. Steps too small to
// see are merged, and only the visible ones are drawn.

const lane = { height: 22, axis: 20 };
const longestPause = 60_000; // a longer gap between steps is cut from the timeline
const paid = new Set(["agent", "review", "diagnose", "learn"]);
const judging = new Set(["verify", "coverage", "guard", "recheck", "complete"]);
let chart = { lanes: [], origin: 0, skipped: 0, pauses: [] };

function chartSteps() {
  const run = view.run, spells = [], latest = new Map(), pauses = [];
  const steps = run.steps.toSorted((a, b) => a.from - b.from), origin = steps[0]?.from ?? run.started;
  let busy = origin, skipped = 0;
  for (const s of steps) {
    if (s.from - busy > longestPause) {
      pauses.push({ at: busy - origin - skipped, length: s.from - busy });
      skipped += s.from - busy;
    }
    const to = s.to ?? (run.live ? Infinity : ranUntil());
    busy = Math.max(busy, to);
    Object.assign(s, { start: s.from - origin - skipped, end: to - origin - skipped });
    // A task's steps keep to one lane while they follow each other closely.
    const key = `${s.worker} ${s.task}`;
    let spell = latest.get(key);
    if (!spell || s.start < spell.end || s.start > spell.end + 2000) {
      spells.push(spell = { worker: s.worker, start: s.start, steps: [] });
      latest.set(key, spell);
    }
    spell.steps.push(s);
    spell.end = s.end;
  }
  const lanes = [];
  for (const spell of spells) {
    let free = lanes.find(l => l.worker === spell.worker && l.end <= spell.start);
    if (!free) lanes.push(free = { worker: spell.worker, steps: [] });
    free.steps.push(...spell.steps);
    free.end = spell.end;
  }
  lanes.sort((a, b) => !a.worker - !b.worker || a.worker.localeCompare(b.worker));
  chart = { lanes, origin, skipped, pauses, last: busy - origin - skipped };
}

function drawTimeline() {
  const box = $("timeline"), sofar = now() - chart.origin - chart.skipped;
  const length = Math.max(view.run.live ? sofar : chart.last, 1000);
  const width = box.clientWidth * view.zoom, scale = (width - 16) / length;
  const left = box.scrollLeft - 50, right = box.scrollLeft + box.clientWidth + 50;
  const parts = [];
  const every = [0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400].map(s => s * 1000).find(ms => ms * scale > 70) ?? length;
  for (let t = Math.max(Math.floor(left / scale / every), 0) * every; t * scale < Math.min(right, width - 40); t += every) {
    parts.push(h("span.tick", { style: `left:${t * scale}px` }, !t ? "0" : every < 1000 ? `${t / 1000}s` : elapsed(t)));
  }
  for (const p of chart.pauses) parts.push(h("span.pause", { style: `left:${p.at * scale}px`, title: `${elapsed(p.length)} with no step` }));
  chart.lanes.forEach((l, row) => {
    const bars = [];
    for (const step of l.steps) {
      const x = step.start * scale, end = (step.end === Infinity ? sofar : step.end) * scale, last = bars.at(-1);
      if (end < left || x > right) continue;
      if (last && step.to && end - last.x < 6) {
        Object.assign(last, { end, count: last.count + 1, step: weight(step) > weight(last.step) ? step : last.step });
      } else bars.push({ x, end, step, count: 1 });
    }
    parts.push(bars.map(bar => drawBar(bar, row)));
  });
  show(box, h("div.sheet", { style: `width:${width}px;height:${lane.axis + chart.lanes.length * lane.height + 6}px` }, parts));
  show($("workers"), chart.lanes.map((l, i) =>
    h("div", { title: l.worker }, l.worker !== chart.lanes[i - 1]?.worker && (l.worker || "no worker yet"))));
  show($("earlier"), view.run.earlier > 0 && `without the first ${plural(view.run.earlier, "step")}`);
}

// Checks that fail before any work are expected, so do not show them as a failure.
const isRed = step => step.outcome === "red" && step.kind !== "preflight";
const weight = step => isRed(step) ? Infinity : step.end - step.start;

function drawBar({ x, end, step, count }, row) {
  const open = step.end === Infinity, outcome = step.outcome === "open" && !open ? "cut" : step.outcome;
  const classes = [paid.has(step.kind) && "agent", judging.has(step.kind) && "check", isRed(step) ? "red" : outcome !== "red" && outcome,
    view.task && step.task !== view.task && "faint"];
  const title = dotted(step.task, step.kind, step.attempt && `attempt ${step.attempt}`, outcome === "cut" ? "cut off" : outcome,
    elapsed((open ? now() : step.to ?? ranUntil()) - step.from), clock(step.from), count > 1 && `and ${plural(count - 1, "short step")}`);
  const label = paid.has(step.kind) && step.task ? short(step.task) + (step.attempt > 1 ? ` #${step.attempt}` : "") : step.kind;
  return h(`span.step.${present(classes).join(".")}`, {
    "data-task": step.task, "data-attempt": step.attempt, title,
    style: `left:${x}px;width:${Math.max(end - x - 1, 2)}px;top:${lane.axis + row * lane.height}px`,
  }, end - x > label.length * 4 + 16 && label);
}

// zoom keeps the middle of the visible area in place, or the end of the run if that is visible.
function zoom(factor) {
  const box = $("timeline"), before = view.zoom, half = box.clientWidth / 2;
  const atEnd = box.scrollLeft + box.clientWidth >= box.scrollWidth - 2, middle = box.scrollLeft + half;
  view.zoom = Math.min(Math.max(before * factor, 1), 4096);
  drawTimeline();
  box.scrollLeft = atEnd ? box.scrollWidth : middle * view.zoom / before - half;
  drawTimeline();
}

