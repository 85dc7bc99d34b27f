// The table of jobs, with why each waits.

import { byId, jobLink, make, offer, open, pill, update } from "./dom.js";
import { count, duration, now } from "./format.js";

const MOST_ROWS = 200;
const BARE_FIGURES = /^Insufficient amount of [^;]*; /; // what follows says the same in words
const LATE = Number.MAX_SAFE_INTEGER;
const TABS = {
  All: () => true,
  Waiting: (job) => job.state === "pending",
  Running: (job) => job.state !== "pending",
  Finished: () => true,
};
const filter = byId("job-filter");

let tab = "All";
let unfinished = [];
let finished = [];

export const wantsFinished = () => tab === "Finished";

function when(job) {
  if (job.state === "finished") return `${duration(now() - job.end)} ago`;
  if (job.state === "pending") return job.start ? `in ${duration(job.start - now())}` : "";
  return job.end ? `${duration(job.end - now())} left` : `for ${duration(now() - job.start)}`;
}

function row(job) {
  const why = make("td", job.reason_text?.replace(BARE_FIGURES, "") ?? job.hosts);
  why.title = why.textContent;
  const element = make(
    "tr",
    make("td", jobLink(job.id, job.label)),
    make("td", job.name),
    make("td", job.user),
    make("td", job.queue),
    make("td.number", count(job.cpus)),
    make("td", pill(job.status)),
    make("td", when(job)),
    why,
  );
  element.addEventListener("click", () => open("job", job.id));
  return element;
}

// Those that wait come first, in the order that they should start.
function inOrder(a, b) {
  if (tab === "Finished") return b.end - a.end || b.id - a.id;
  const key = (job) => (job.state === "pending" ? (job.start ?? LATE - 1) : LATE);
  return key(a) - key(b) || a.id - b.id;
}

function draw() {
  const jobs = tab === "Finished" ? finished : unfinished;
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (job) => {
    const text = [job.label, job.name, job.user, job.account, job.queue, job.status].join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  };
  // An array that has begun is shown by its tasks.
  const listed = jobs.filter((job) => job.status !== "begun");
  const chosen = listed.filter(TABS[tab]).filter(matches).sort(inOrder);
  update(byId("queue"), chosen.slice(0, MOST_ROWS).map(row));
  byId("queue-note").textContent = [
    !chosen.length && "No jobs.",
    chosen.length > MOST_ROWS && `Showing ${MOST_ROWS} of ${count(chosen.length)}.`,
    tab === "Finished" && "These are of the last hour; any other opens by its id.",
    jobs.next &&
      `There are more than the ${count(jobs.length)} that this page reads; any opens by its id.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function showQueue(latest, ended) {
  [unfinished, finished] = [latest, ended];
  draw();
}

export function onTab(refresh) {
  offer(byId("tabs"), Object.keys(TABS), tab, (label) => {
    tab = label;
    draw();
    refresh();
  });
}

filter.addEventListener("input", draw);
filter.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" && /^\d+$/.test(filter.value.trim())) open("job", filter.value.trim());
});
