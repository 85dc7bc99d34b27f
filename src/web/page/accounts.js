// Each account's use, against its limits.

import { bar, byId, make } from "./dom.js";
import { count, duration, size } from "./format.js";

const MOST_ROWS = 200;
const MIB = 2 ** 20;
const NOUNS = { ncpus: "CPUs", ngpus: "GPUs", nodect: "nodes" };

const amountOf = (figures, name) => figures.find((figure) => figure.name === name)?.amount ?? 0;

function gauge(used, limit, noun, format = count) {
  const fraction = limit ? used / limit : 1;
  return { fraction, text: `${format(used)} of ${format(limit)} ${noun}` };
}

const resourceGauge = (name, used, limit, suffix = "") =>
  name === "mem"
    ? gauge(used, limit, suffix, size)
    : gauge(used, limit, `${NOUNS[name] ?? name} ${suffix}`);

// Memory is multiplied by time in megabytes.
const minuteGauges = (limits, seconds, suffix) =>
  Object.entries(limits).map(([name, limit]) => {
    const minutes = Math.round(amountOf(seconds, name) / 60);
    return resourceGauge(name, name === "mem" ? minutes * MIB : minutes, limit, suffix);
  });

function gaugesOf(account) {
  const { load } = account;
  const counts = [
    [load.jobs, account.grp_jobs, "running"],
    [load.submitted, account.grp_submit_jobs, "submitted"],
    [amountOf(load.used_seconds, "walltime"), account.grp_wall, "", duration],
    [load.jobs, account.user && account.max_jobs, "running"],
    [load.submitted, account.user && account.max_submit_jobs, "submitted"],
  ];
  return [
    ...Object.entries(account.grp_tres).map(([name, limit]) =>
      resourceGauge(name, amountOf(load.tres, name), limit),
    ),
    ...counts.filter(([, limit]) => limit !== null).map((figures) => gauge(...figures)),
    ...minuteGauges(account.grp_tres_mins, load.used_seconds, "× min"),
    ...minuteGauges(account.grp_tres_run_mins, load.run_seconds, "× min left"),
  ];
}

function rowsOf({ account, gauges }) {
  const cpus = amountOf(account.load.tres, "ncpus");
  const name = (i) => make("span", !i && account.name);
  if (!gauges.length)
    return make(
      "div.account",
      name(0),
      make("span"),
      make("span.quiet", `${count(cpus)} CPUs, no limit`),
    );
  return gauges.map(({ fraction, text }, i) => {
    const tone = fraction >= 1 ? "bad" : fraction >= 0.85 ? "warn" : "";
    return make("div.account", name(i), bar(fraction, tone), make("span.quiet", text));
  });
}

// The nearest to a limit come first. A user's association is shown only if it has one.
export function showAccounts(accounts) {
  const fullest = ({ gauges }) => Math.max(-1, ...gauges.map(({ fraction }) => fraction));
  const shown = accounts
    .map((account) => ({ account, gauges: gaugesOf(account) }))
    .filter(({ account, gauges }) => gauges.length || (account.parent && !account.user))
    .sort((a, b) => fullest(b) - fullest(a));
  const note = !shown.length
    ? "No accounts have been set up."
    : shown.length > MOST_ROWS || accounts.next
      ? "There are more: see sshare."
      : "";
  byId("accounts").replaceChildren(
    ...shown.slice(0, MOST_ROWS).flatMap(rowsOf),
    make("div.quiet", note),
  );
}
