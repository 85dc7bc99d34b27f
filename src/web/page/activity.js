// The latest events, in words.

import { byId, jobLink, make, nodeLink } from "./dom.js";
import { second } from "./format.js";

const MOST = 60;
const list = byId("activity");

function ofJob(event, verb) {
  const label = event.array_id ? `${event.array_id}_${event.array_index}` : `${event.job}`;
  const what = {
    finished: event.outcome.replaceAll("_", " "),
    cancelling: "is being cancelled",
    preempted: [
      make("span.warn", `yielded by ${event.method}`),
      event.for_job ? [" to ", jobLink(event.for_job)] : [],
    ],
  };
  return [jobLink(event.job, label), " ", make("bdi", event.name), " ", what[verb] ?? verb].flat(2);
}

function words(event) {
  const [subject, verb] = event.kind.split("_");
  if (subject === "job") return ofJob(event, verb);
  if (subject === "node") return [nodeLink(event.name), ` is ${event.state ?? verb}`];
  if (subject === "missed") return [make("span.quiet", "Some events were missed")];
  return [`${event.maintenance ? "Maintenance" : "Reservation"} ${event.name} ${verb}`];
}

export function addActivity(events) {
  const item = (event) => make("li", make("time", second(event.time)), words(event));
  list.prepend(...events.slice(-MOST).reverse().map(item));
  while (list.children.length > MOST) list.lastChild.remove();
}
