// The figures across the top.

import { bar, byId, make } from "./dom.js";
import { count, size } from "./format.js";

function tile(title, figure, note, fraction) {
  return make(
    "div.card",
    make("div.quiet", title),
    make("div.figure", make("b", figure), make("span.quiet", note)),
    fraction !== undefined && bar(fraction),
  );
}

function share(title, used, all, format) {
  const fraction = all ? used / all : 0;
  return tile(
    title,
    `${Math.round(100 * fraction)}%`,
    `${format(used)} of ${format(all)}`,
    fraction,
  );
}

const note = (pairs) =>
  pairs
    .filter(([many]) => many)
    .map(([many, what]) => `${count(many)} ${what}`)
    .join(", ");

export function showSummary({ server }, nodes) {
  const { queued, held, waiting, running, ending, suspended } = server.tally;
  const total = (field) => nodes.reduce((sum, node) => sum + node[field], 0);
  const inState = (...states) => nodes.filter((node) => states.includes(node.state)).length;
  const out = note(["down", "offline", "maintenance"].map((state) => [inState(state), state]));
  byId("summary").replaceChildren(
    share("CPUs in use", total("used_cpus"), total("cpus"), count),
    share("Memory in use", total("used_mem"), total("mem"), size),
    tile("Nodes in service", count(inState("idle", "mixed", "full")), out),
    tile("Running", count(running + ending - suspended), note([[suspended, "more suspended"]])),
    tile(
      "Waiting",
      count(queued + held + waiting),
      note([
        [held, "held"],
        [waiting, "deferred"],
      ]),
    ),
  );
  byId("cluster").textContent = `${server.name} · ${server.version}`;
  document.title = `${server.name} · Berth`;
  byId("warning").hidden = server.scheduling && !server.closing;
  byId("warning").textContent = "Scheduling is off";
}
