// The task graph: a band for each depth of dependency, wrapped to the width.
// Only the cards near the visible area are put in the document.

const card = { min: 160, max: 216, height: 48, gap: 10, between: 26, mostBetween: 64, margin: 16, padding: 56, letter: 8 };
const maxEdges = 300;
const narrow = matchMedia("(max-width: 860px)");
let layout = { rows: [], places: new Map(), width: 0, height: 0 };

function matches(task) {
  const text = `${task.id} ${task.title}`.toLowerCase();
  return (!view.filter || task.look === view.filter) && $("search").value.toLowerCase().split(/\s+/).every(word => text.includes(word));
}

// tellApart returns a label for each task, such that the labels differ in their first few characters. Titles that
// start alike lose what they share. Tasks that still read the same go by their ids.
function tellApart(tasks, visible) {
  const labels = new Map();
  const split = (all, textOf, from) => {
    for (const group of Map.groupBy(all, task => textOf(task).slice(from, from + visible)).values()) {
      const texts = group.map(textOf), [first] = texts;
      if (texts.every(text => text === first)) {
        for (const task of group) labels.set(task, (from ? "…" : "") + first.slice(from));
        continue;
      }
      let shared = from;
      while (texts.every(text => text[shared] === first[shared])) shared++;
      const near = Math.max(shared - Math.floor(visible / 2), from + 1);
      split(group, textOf, near + first.slice(near, shared).search(/(?<=[\s/-])|^(?!.*[\s/-])/)); // at the start of a word, if one is near
    }
  };
  split(tasks, task => task.title || task.id, 0);
  split([...Map.groupBy(tasks, task => labels.get(task)).values()].filter(same => same.length > 1).flat(), task => short(task.id), 0);
  return labels;
}

function layOut() {
  const depths = new Map(), bands = [];
  for (const task of view.run.tasks) { // tasks are in dependency order
    const depth = (task.needs ?? []).reduce((most, id) => Math.max(most, (depths.get(id) ?? 0) + 1), 0);
    depths.set(task.id, depth);
    if (matches(task)) (bands[depth] ??= []).push(task);
  }
  const room = $("graph").clientWidth - 2 * card.margin + card.gap;
  const widest = bands.reduce((most, band) => Math.max(most, band.length), 1);
  const columns = Math.max(1, Math.min(widest, Math.floor(room / (card.min + card.gap))));
  const pitch = Math.min(room / columns, (columns < 3 ? 1.6 : 1) * card.max + card.gap);
  // Spread a small graph out to fill the available height.
  const count = sizes => bands.reduce((n, band) => n + sizes(band), 0), rowCount = count(band => Math.ceil(band.length / columns));
  const spare = narrow.matches ? 0 : $("graph").clientHeight - 2 * card.margin - rowCount * (card.height + card.gap);
  const between = Math.min(Math.max(Math.floor(spare / count(() => 1)), card.between), card.mostBetween);
  const rows = [], places = new Map();
  let y = card.margin;
  bands.forEach(band => {
    const wraps = band.length > columns;
    if (!wraps) { // place tasks under their dependencies, so that fewer edges cross
      const pull = task => {
        const xs = (task.needs ?? []).filter(id => places.has(id)).map(id => places.get(id).x);
        return xs.reduce((a, b) => a + b, 0) / (xs.length || 1);
      };
      band.sort((a, b) => pull(a) - pull(b));
    }
    const left = card.margin + (room - pitch * Math.min(band.length, columns)) / 2;
    for (let i = 0; i < band.length; i += columns) {
      const row = band.slice(i, i + columns).map((task, column) => ({ task, x: left + column * pitch, y, row: rows.length, wraps }));
      for (const place of row) places.set(place.task.id, place);
      rows.push(row);
      y += card.height + card.gap;
    }
    y += between - card.gap;
  });
  layout = { rows, places, width: pitch - card.gap, height: y - between + card.margin, between,
    labels: tellApart(view.run.tasks, Math.max(Math.floor((pitch - card.gap - card.padding) / card.letter), 8)) };
}

function drawGraph() {
  const box = $("graph"), top = box.scrollTop - 200, bottom = box.scrollTop + box.clientHeight + 200;
  if (!layout.rows.length) return show(box, h("p.empty", "No task matches."));
  const near = layout.rows.filter(([first]) => first.y > top && first.y < bottom).flat();
  let edges = [];
  for (const to of layout.places.values()) {
    for (const id of to.task.needs ?? []) {
      const from = layout.places.get(id);
      if (from && to.y > top && from.y < bottom) edges.push({ from, to, chosen: id === view.task || to.task.id === view.task });
    }
  }
  // An edge that passes behind other cards is dashed, or it would seem to end at them.
  const far = e => e.to.row - e.from.row > 1;
  edges = edges.filter(e => e.chosen || !e.from.wraps && !e.to.wraps);
  if (edges.length > maxEdges) edges = edges.filter(e => e.chosen).slice(0, maxEdges);
  const paths = [false, true].map(chosen => [false, true].map(dashed => h(`path.${chosen ? "chosen" : ""}.${dashed ? "far" : ""}`,
    { d: edges.filter(e => e.chosen === chosen && far(e) === dashed).map(edgePath).join("") })));
  show(box, h("div.sheet", { style: `height:${layout.height}px` },
    h("svg", { "aria-hidden": "true" }, paths),
    near.map(({ task, x, y }) => h(`button.card.${task.look}`, {
      "data-key": task.id, "data-task": task.id, "aria-current": task.id === view.task && "true", title: `${task.id}: ${task.title}`,
      style: `left:${x}px;top:${y}px;width:${layout.width}px;height:${card.height}px`,
    }, mark(task.look), h("b", layout.labels.get(task)), h("small", task.look === "pending" ? short(task.id) : standing(task))))));
}

function edgePath({ from, to }) {
  const x1 = from.x + layout.width / 2, y1 = from.y + card.height, x2 = to.x + layout.width / 2, bend = layout.between * 0.6;
  return `M${x1} ${y1}C${x1} ${y1 + bend} ${x2} ${to.y - bend} ${x2} ${to.y}`;
}

function reveal(id) {
  const box = $("graph"), place = layout.places.get(id);
  if (!place) return;
  box.scrollTop = Math.min(Math.max(box.scrollTop, place.y + card.height + card.margin - box.clientHeight), place.y - card.margin);
  drawGraph();
}

// neighbour returns the task that is a given number of columns or rows away from the selected one.
function neighbour(along, down) {
  const all = layout.rows.flat(), here = layout.places.get(view.task);
  if (!here) return all[0]?.task.id;
  if (along) return all[all.indexOf(here) + along]?.task.id;
  const off = place => Math.abs(place.x - here.x);
  return layout.rows[here.row + down]?.reduce((a, b) => off(b) < off(a) ? b : a).task.id;
}

