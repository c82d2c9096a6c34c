// An agent's calls: those that have ended, and the one that is open.

const foldedAbove = 12; // an ended call with more steps starts folded

const drawActions = (actions, first = 0) => h("ol.actions", actions.map((a, i) =>
  h("li", { "data-key": `${first + i}` }, h("span.dim", a.tool ?? "said"), h(a.tool ? "code" : "span", a.detail))));

function drawCall(call, i) {
  const steps = call.full ? `last ${call.actions.length} steps` : plural(call.actions.length, "step");
  return h(`details.call.${call.cutOff ? "cut" : ""}`, { "data-key": `${i}`, open: !call.cutOff && call.actions.length <= foldedAbove },
    h("summary", call.cutOff && tag("stopped", "cut off"), dotted(call.model, elapsed(call.took), onWorker(call.worker), steps, spending(call.spend)),
      call.trouble && h("small.why", call.trouble)),
    call.full && h("p.dim.omitted", "… earlier steps are only in the transcript"),
    drawActions(call.actions));
}

// drawOpenCall lists the latest steps in a box that stays scrolled to its end. The run may have been cut off since.
function drawOpenCall(call) {
  const live = view.run.live;
  return h(`div.call.${live ? "open" : "cut"}`, { "data-key": "open" },
    h("p", live ? tag("running", "live") : tag("stopped", "cut off"),
      dotted(call.model, elapsed(ranUntil() - call.from), onWorker(call.worker), plural(call.earlier + call.actions.length, "step"),
        live && `quiet for ${elapsed(now() - call.heard).replace(/^\d+ms$/, "0s")}`)),
    call.earlier > 0 && h("p.dim.omitted", `… ${plural(call.earlier, "earlier step")} not shown`),
    h("div.latest", { tabindex: 0 }, drawActions(call.actions, call.earlier)));
}

// drawTrouble says why an attempt's last call did not end well.
const drawTrouble = call => call?.trouble && h("div.trouble", { "data-key": "trouble" }, line("failed", call.trouble), call.error && h("pre", { tabindex: 0 }, call.error));

