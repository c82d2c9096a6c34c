// Formatting of statuses, times and costs.

const looks = {
  running: ["●", "running"],
  waiting: ["‖", "waiting"],
  stopped: ["■", "stopped"],
  failed: ["✕", "failed"],
  regressed: ["↓", "regressed"],
  skipped: ["»", "skipped"],
  review: ["?", "to review"],
  blocked: ["–", "blocked"],
  pending: ["", "pending"],
  passed: ["✓", "passed"],
};

function lookOf(task, run) {
  if (task.regressed) return "regressed";
  if (task.reason === "skipped") return "skipped";
  if (task.status === "in-progress") return !run.live ? "stopped" : task.waiting || task.silent ? "waiting" : "running";
  return { "passed-pending-review": "review", "blocked-by-dependency": "blocked" }[task.status] ?? task.status;
}

const mark = look => h(`span.mark.${look}`, { role: "img", "aria-label": looks[look][1] }, looks[look][0]);
const spaced = word => word.replaceAll("_", " ");
const short = id => id.replace(/^task-/, "");
const dotted = (...parts) => present(parts).join(" · ");
const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const clock = ms => new Date(ms).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
const onWorker = worker => worker && worker !== "local" && `on ${worker}`;
const quoted = word => /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function elapsed(ms) {
  const s = Math.floor(Math.max(ms, 0) / 1000), two = n => String(n).padStart(2, "0");
  if (s < 1) return `${Math.max(Math.round(ms), 0)}ms`;
  if (s < 60) return `${s}s`;
  return s < 3600 ? `${Math.floor(s / 60)}m${two(s % 60)}s` : `${Math.floor(s / 3600)}h${two(Math.floor(s / 60) % 60)}m`;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const cost = spend => spend.cost.replace("at least ", "≥ ");

function tokens(spend) {
  if (spend.tokens_in === null || spend.tokens_out === null) return "unknown";
  return `${spend.tokens_partial ? "≥ " : ""}${compact.format(spend.tokens_in)} in, ${compact.format(spend.tokens_out)} out`;
}

const spending = spend => dotted(
  spend.cost_usd_est === null ? "cost unknown" : cost(spend),
  spend.tokens_in === null ? "tokens unknown" : tokens(spend));

// quietFor returns how long ago a task's agent last printed anything, or 0 if it has no call open.
const quietFor = task => view.activity?.calls[task.id] ? now() - view.activity.calls[task.id].heard : 0;
const noticeableQuiet = 30_000;

const whyWaiting = task => task.silent
  ? `Worker ${task.silent.name} has the call and is silent. The call is made again at ${clock(task.silent.until)}.`
  : `${task.waiting.fault.message} Tries again at ${clock(Date.parse(task.waiting.until))}.`;

// standing describes a task's status in a few words.
function standing(task) {
  const attempt = task.attempts > 0 && `attempt ${task.attempts}/${task.budget}`;
  switch (task.look) {
    case "running": return task.step ? dotted(`${task.step.worker ? task.step.kind : "no worker for"} ${elapsed(now() - task.step.from)}`,
      quietFor(task) >= noticeableQuiet && `quiet ${elapsed(quietFor(task))}`, task.attempts > 1 && attempt, onWorker(task.step.worker)) : dotted("running", attempt);
    case "waiting": return task.silent ? `${task.silent.name} is silent` : dotted(spaced(task.waiting.fault.kind), `${elapsed(Date.parse(task.waiting.until) - now())} left`);
    case "stopped": return dotted("stopped", attempt);
    case "failed": return spaced(task.reason ?? "failed");
    case "regressed": return "failed: regressed";
    case "blocked": return `blocked by ${short(task.blockedBy ?? "")}`;
    case "review": return `${task.toReview?.length ?? 0} to review`;
    case "passed": return dotted(task.attempts ? plural(task.attempts, "attempt") : "no agent needed", elapsed(task.worked));
  }
  return task.look;
}

