// The panel for one job or node, which the address names: #job=12, #node=node3.

import { get, Refusal } from "./api.js";
import { byId, jobLink, make, pill, update } from "./dom.js";
import { count, duration, moment, plural, size } from "./format.js";

const JOB_FIELDS =
  "label,name,user,status,state,queue,account,qos,cpus,hosts,start,end,walltime," +
  "submitted,run,earlier_runs,comment";

const facts = (pairs) =>
  make(
    "dl",
    pairs
      .filter(([, value]) => value)
      .map(([term, value]) => [make("dt", term), make("dd", value)]),
  );

const section = (title, ...children) =>
  children.flat().some(Boolean) ? [make("h3", title), ...children.flat()] : [];

const other = (id) => (id ? jobLink(id) : "other work");
const loss = (hours) => (hours >= 0.05 ? `, losing ${plural(hours, "core-hour")}` : "");

const INCIDENTS = {
  yielded: ({ job, method, lost }) => [
    "Yielded to ",
    other(job),
    ` by ${method}${loss(lost / 3600)}`,
  ],
  displaced: ({ job, method, lost }) => [
    "Preempted ",
    other(job),
    ` by ${method}${loss(lost / 3600)}`,
  ],
  notice: ({ job, method }) => [`Got notice of ${method}, for `, other(job)],
  failed: ({ method, text }) => [`Yielding by ${method} failed: ${text}`],
  spared: () => ["Was spared: its notice was withdrawn"],
  restored: ({ method }) => [`Went on as before, after ${method}`],
  claim_lost: ({ text }) => [`Gave up its claim: ${text}`],
  suspended: ({ text }) => [`Was suspended by ${text}`],
  of_victim: ({ job, text, method }) => ["Saw ", other(job), ` ${text} ${method}`],
  shrunk: ({ text }) => [`Gave up ${text}`],
};

// An array's own run has no nodes.
function beginning({ parts }) {
  if (!parts.length) return "Its first task started";
  return `Started on ${parts.length === 1 ? parts[0].node : plural(parts.length, "node")}`;
}

function ending(run) {
  const status = !run.has_status
    ? ""
    : run.exit_signal
      ? `, signal ${run.exit_signal}`
      : `, exit ${run.exit_code}`;
  const by = run.outcome === "preempted" && [" for ", other(run.yielding.job)];
  return [
    `Ended as ${run.outcome.replaceAll("_", " ")}`,
    by || [status, run.note && `: ${run.note}`],
  ].flat();
}

// Within one second, a job is submitted, displaces others, starts, yields and ends, in that order.
function history(job, why) {
  const steps = [{ time: job.submitted, order: 0, words: ["Submitted"] }];
  for (const run of [...job.earlier_runs, job.run]) {
    if (run.started) steps.push({ time: run.started, order: 2, words: [beginning(run)] });
    if (run.ended) steps.push({ time: run.ended, order: 4, words: ending(run) });
  }
  for (const incident of why.history) {
    const words = INCIDENTS[incident.kind]?.(incident) ?? [incident.text];
    steps.push({
      time: incident.time,
      order: ["displaced", "of_victim"].includes(incident.kind) ? 1 : 3,
      words,
    });
  }
  steps.sort((a, b) => a.time - b.time || a.order - b.order);
  return make(
    "ol.history",
    steps.map(({ time, words }) => make("li", make("time", moment(time)), words)),
  );
}

const binding = ({ owner, word, limit, used, asked }) =>
  `${owner}: ${word.replace(/^\w+\./, "")} is ${limit}${used ? `, with ${used} in use` : ""}${asked ? `; it asks for ${asked}` : ""}`;

function waiting(why) {
  const lines = (list, words) => list.map((item) => make("p", words(item)));
  const untold = why.blockages.filter(({ text }) => !why.reason_text.includes(text));
  const ahead = why.first_ahead.flatMap((id) => [" ", jobLink(id, `${id}`)]);
  return [
    section(
      "Why it waits",
      make("p", why.reason_text),
      why.never && make("p.bad", why.never_text),
      lines(why.bindings, binding),
      lines(untold, ({ text }) => text),
      why.ahead > 0 && make("p", `${plural(why.ahead, "job")} ahead:`, ahead),
    ),
    section(
      "What would start it now",
      lines(why.remedies, ({ text }) => text),
    ),
    section(
      "Who makes room",
      lines(why.victims, (victim) => [
        jobLink(victim.job),
        ` by ${victim.method}${loss(victim.core_hours_lost)}`,
      ]),
    ),
  ];
}

async function ofJob(id) {
  const [job, why] = await Promise.all([
    get(`jobs/${id}`, { fields: JOB_FIELDS }),
    get(`jobs/${id}/why`),
  ]);
  const { displaced } = why;
  const start = job.state === "pending" ? why.estimate.start : job.start;
  return [
    make("h2", `${job.label} ${job.name}`),
    pill(job.status),
    job.state === "pending" && waiting(why),
    section(
      "Displaced",
      displaced &&
        make(
          "p",
          "For ",
          other(displaced.by),
          `, by ${displaced.method}`,
          displaced.returns && `. It should return by ${moment(displaced.returns)}`,
        ),
    ),
    section(
      "Job",
      facts([
        ["User", job.user],
        ["Account", job.account],
        ["Queue", job.queue],
        ["QoS", job.qos],
        ["CPUs", count(job.cpus)],
        ["Walltime", job.walltime && duration(job.walltime)],
        ["Nodes", job.hosts],
        [job.state === "pending" ? "Should start" : "Started", start && moment(start)],
        [job.state === "finished" ? "Ended" : "Ends by", job.end && moment(job.end)],
        ["Comment", job.comment],
      ]),
    ),
    section("History", history(job, why)),
  ];
}

async function ofNode(name) {
  const node = await get(`nodes/${name}`);
  const tenant = ({ job, run, asked_cpus, restraint }) =>
    make(
      "p",
      other(job),
      `: ${plural(asked_cpus, "CPU")}`,
      !run && ", claimed",
      restraint !== "none" && `, yielding by ${restraint}`,
    );
  return [
    make("h2", node.name),
    pill(node.state),
    section(
      "Node",
      facts([
        ["CPUs", `${node.used_cpus} of ${node.cpus} in use`],
        ["Memory", `${size(node.used_mem)} of ${size(node.mem)} in use`],
        ["GPUs", node.devices.length],
        ["Load", node.connected && count(node.load_percent / 100)],
        ["Queues", node.queues.join(", ")],
        ["Reservations", node.reservations.join(", ")],
        ["Comment", node.comment ?? node.reserved_note],
        ["Changed by", node.changed_by],
        ["System", node.facts.os],
      ]),
    ),
    section("Jobs", node.tenants.map(tenant)),
  ];
}

export async function showDetails() {
  const { hash } = location;
  const [, kind, name] = /^#(job|node)=(\w[\w.-]*)$/.exec(hash) ?? [];
  const content =
    kind &&
    (await (kind === "job" ? ofJob : ofNode)(name).catch((error) => {
      if (!(error instanceof Refusal && [400, 404].includes(error.status))) throw error;
      return [make("h2", name), make("p", error.message)];
    }));
  if (hash !== location.hash) return;
  byId("details").hidden = !content;
  update(byId("details-body"), content ? content.flat(3).filter(Boolean) : []);
}

const close = () => (location.hash = "");
byId("close").addEventListener("click", close);
addEventListener("keydown", ({ key }) => key === "Escape" && location.hash && close());
