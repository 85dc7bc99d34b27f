// Signing in, and keeping the page up to date. An event only says that it is time to read again,
// so a missed one leaves nothing wrong.

import { showAccounts } from "./accounts.js";
import { addActivity } from "./activity.js";
import { forgetToken, get, list, savedToken, saveToken, sleep, stream } from "./api.js";
import { showDetails } from "./details.js";
import { byId } from "./dom.js";
import { moment, now, setServerTime } from "./format.js";
import { showMap } from "./map.js";
import { onTab, showQueue, wantsFinished } from "./queue.js";
import { showSummary } from "./summary.js";
import { showTimeline } from "./timeline.js";

const MOST_JOBS = 5000;
const NODE_FIELDS = "name,state,cpus,used_cpus,mem,used_mem,comment";
const JOB_FIELDS = "id,label,name,user,account,queue,state,status,cpus,hosts,start,end,reason_text";

function signOut(message = "") {
  forgetToken();
  sessionStorage.setItem("refusal", message);
  location.reload();
}

function showLink(isLive) {
  byId("link").className = `pill ${isLive ? "good" : "bad"}`;
  byId("link").textContent = isLive ? "Live" : "Reconnecting";
}

function onFailure(error) {
  if (error.status === 401) signOut(error.message);
  showLink(false);
  console.warn(error);
}

// Runs `work` when asked to, and in any case twice a minute. It then rests for five times as long
// as that took, so that an open page takes little of a large cluster's server. A hidden one takes
// nothing.
function pace(work, shortestRest) {
  let wake = () => {};
  let isWanted = true;
  const ask = () => {
    isWanted = true;
    wake();
  };
  setInterval(ask, 30000);
  document.addEventListener("visibilitychange", ask);
  (async () => {
    for (;;) {
      while (!isWanted || document.hidden) await new Promise((resolve) => (wake = resolve));
      isWanted = false;
      const began = performance.now();
      await work().catch((error) => {
        isWanted = true;
        onFailure(error);
      });
      await sleep(Math.max(shortestRest, Math.min(5 * (performance.now() - began), 30000)));
    }
  })();
  return ask;
}

const jobsOf = (choice) => list("jobs", { limit: MOST_JOBS, ...choice }, MOST_JOBS);

// The first jobs of a long queue may all be running, or all waiting, so look further for the others.
async function unfinishedJobs() {
  const choice = { fields: `${JOB_FIELDS},placement`, estimates: true };
  const jobs = await jobsOf(choice);
  if (!jobs.next) return jobs;
  const waiting = jobs.filter((job) => job.state === "pending").length;
  const state = 2 * waiting < jobs.length ? "pending" : "running,ending";
  const more = await get("jobs", { ...choice, state, after: jobs.next, limit: MOST_JOBS / 2 });
  jobs.push(...more.jobs);
  return jobs;
}

async function refreshBoard() {
  const [cluster, { nodes }, { reservations }, jobs, finished] = await Promise.all([
    get("cluster"),
    get("nodes", { fields: NODE_FIELDS }),
    get("reservations", {
      fields: "label,comment,maintenance,start,end,later,later_duration,placement",
    }),
    unfinishedJobs(),
    wantsFinished()
      ? jobsOf({ fields: JOB_FIELDS, state: "finished", finished_since: Math.floor(now()) - 3600 })
      : [],
  ]);
  setServerTime(cluster.now);
  showSummary(cluster, nodes);
  showMap(nodes);
  showTimeline(nodes, jobs, reservations);
  showQueue(jobs, finished);
  await showDetails();
}

const refreshAccounts = async () => showAccounts(await list("accounts", {}, 3000));

// It starts a little way back, if the server remembers that far, so that Activity is not empty.
async function firstEvent() {
  for await (const { id } of stream(null)) {
    const { events, next } = await get("events", { after: id - 50 });
    addActivity(events.filter(({ kind }) => kind !== "missed"));
    return next;
  }
  return null;
}

async function follow(onNews) {
  let after = null;
  for (; ; await sleep(1000)) {
    try {
      after ??= await firstEvent();
      onNews();
      showLink(true);
      for await (const { id, events } of stream(after)) {
        after = id;
        showLink(true);
        addActivity(events);
        if (events.length) onNews();
      }
      showLink(false);
    } catch (error) {
      onFailure(error);
    }
  }
}

async function start() {
  byId("board").hidden = byId("session").hidden = false;
  const board = pace(refreshBoard, 500);
  const accounts = pace(refreshAccounts, 3000);
  onTab(board);
  addEventListener("hashchange", () => showDetails().catch(onFailure));
  byId("sign-out").addEventListener("click", () => signOut());
  follow(() => [board(), accounts()]);
  const token = await get("token");
  byId("user").textContent = token.owner.user;
  byId("user").title = `The token expires on ${moment(token.expires)}`;
}

function askForToken() {
  byId("sign-in").hidden = false;
  byId("refusal").textContent = sessionStorage.getItem("refusal");
  byId("token").focus();
  byId("sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    saveToken(byId("token").value.replace(/[^!-~]/g, ""), byId("remember").checked);
    byId("sign-in").hidden = true;
    start().catch(onFailure);
  });
}

if (savedToken()) start().catch(onFailure);
else askForToken();
