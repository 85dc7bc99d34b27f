// Running and planned jobs, reservations and maintenance. Nodes go down and time goes across; on a
// node, each has a band as high as its share of the CPUs.

import { attach, color, prepare } from "./canvas.js";
import { byId, make, offer, open } from "./dom.js";
import { day, minute, moment, now, plural } from "./format.js";

const SPANS = { "1h": 3600, "6h": 21600, "24h": 86400, "7d": 604800 };
const TICKS = [600, 3600, 4 * 3600, 86400];
const USER_COLORS = ["#2f6fd0", "#17877d", "#56628f", "#c2562f", "#2186ad", "#5d8a35", "#a84a7c"];
const [LEFT, TOP, PAST] = [66, 18, 1 / 8];
const canvas = byId("timeline");

let span = SPANS["6h"];
let nodes = [];
let blocks = [];
let drawn = [];
const userColors = new Map();

function colorOf(user) {
  if (!userColors.has(user))
    userColors.set(user, USER_COLORS[userColors.size % USER_COLORS.length]);
  return userColors.get(user);
}

const period = (start, end) => `${moment(start)} to ${end ? moment(end) : "no set end"}`;

const jobStay = (job) => ({
  kind: job.state === "pending" ? "planned" : job.status === "suspended" ? "suspended" : "running",
  start: job.start,
  end: job.end ?? Infinity,
  placement: job.placement,
  color: colorOf(job.user),
  label: `${job.label} ${job.name}`,
  lines: () => [
    `${job.label} ${job.name}`,
    `${job.user}, ${plural(job.cpus, "CPU")}, ${job.status}`,
    period(job.start, job.end),
  ],
  open: () => open("job", job.id),
});

function reservationStays(reservation) {
  const { start, end, later, later_duration, placement, label, comment } = reservation;
  const kind = reservation.maintenance ? "maintenance" : "reservation";
  const periods = [
    [start, end],
    ...later.slice(0, 50).map((time) => [time, time + later_duration]),
  ];
  return periods.map(([from, until]) => ({
    kind,
    start: from,
    end: until,
    placement,
    label: comment ? `${label}: ${comment}` : label,
    lines: () => [`${label}: ${kind}`, comment, period(from, until)],
  }));
}

// The lowest place on a node that is clear for the whole stay, or else its top.
function findRoom(taken, stay, cpus, capacity) {
  const rivals = taken.filter((other) => other.start < stay.end && stay.start < other.end);
  let first = 0;
  for (const rival of rivals.sort((a, b) => a.first - b.first))
    if (rival.first < first + cpus) first = Math.max(first, rival.first + rival.cpus);
  first = Math.max(0, Math.min(first, capacity - cpus));
  taken.push({ start: stay.start, end: stay.end, first, cpus });
  return first;
}

// Bands are in rows: 2.5 is halfway down the third node. Those that touch are joined.
function bandsOf(stay, rows, takenOn) {
  const shares = Object.entries(stay.placement).filter(([name]) => rows.has(name));
  const bands = [];
  for (const [row, cpus] of shares
    .map(([name, n]) => [rows.get(name), n])
    .sort((a, b) => a[0] - b[0])) {
    const capacity = nodes[row].cpus || 1;
    const share = stay.kind === "maintenance" ? capacity : Math.min(cpus, capacity);
    const first = findRoom((takenOn[row] ??= []), stay, share, capacity);
    const [top, bottom] = [row + first / capacity, row + (first + share) / capacity];
    if (bands.at(-1)?.bottom === top) bands.at(-1).bottom = bottom;
    else bands.push({ stay, top, bottom });
  }
  return bands;
}

function arrange(stays, rows) {
  const takenOn = [];
  return stays.sort((a, b) => a.start - b.start).flatMap((stay) => bandsOf(stay, rows, takenOn));
}

function hatch(pen, stroke) {
  const tile = Object.assign(make("canvas"), { width: 7, height: 7 }).getContext("2d");
  tile.strokeStyle = stroke;
  tile.moveTo(0, 7);
  tile.lineTo(7, 0);
  tile.stroke();
  return pen.createPattern(tile.canvas, "repeat");
}

function drawBlock(pen, { stay, x, y, w, h }, inks) {
  const own = inks[stay.kind];
  const ink = own?.solid ?? stay.color;
  const isSolid = stay.kind === "running";
  pen.fillStyle = pen.strokeStyle = ink;
  pen.globalAlpha = isSolid ? 1 : own ? 0.14 : 0.25;
  pen.fillRect(x, y, w, h);
  pen.globalAlpha = own ? 0.55 : 1;
  pen.fillStyle = own?.pattern ?? ink;
  if (own) pen.fillRect(x, y, w, h);
  pen.globalAlpha = 1;
  pen.setLineDash(stay.kind === "planned" ? [3, 2] : []);
  if (!isSolid && h >= 3) pen.strokeRect(x + 0.5, y + 0.5, w - 1, h - 1);
  if (h < 12 || w < 30) return;
  pen.save();
  pen.beginPath();
  pen.rect(x, y, w - 3, h);
  pen.clip();
  pen.fillStyle = isSolid ? "#fff" : inks.text;
  pen.fillText(stay.label, x + 5, y + Math.min(h / 2 + 0.5, 11));
  pen.restore();
}

function drawAxes(pen, xOf, from, height, rowHeight) {
  const tick = TICKS.find((step) => span / step <= 8);
  const zone = -60 * new Date(1000 * from).getTimezoneOffset();
  const [line, quiet] = [color("line"), color("quiet")];
  pen.textAlign = "center";
  for (let time = Math.ceil((from + zone) / tick) * tick - zone; time < from + span; time += tick) {
    pen.fillStyle = line;
    pen.fillRect(Math.round(xOf(time)), TOP - 2, 1, height);
    pen.fillStyle = quiet;
    if (time < from + 0.98 * span)
      pen.fillText((time + zone) % 86400 ? minute(time) : day(time), xOf(time), 7);
  }
  pen.textAlign = "right";
  const every = Math.ceil(30 / rowHeight);
  for (let row = 0; row < nodes.length && TOP + row * rowHeight < height - 12; row += every)
    pen.fillText(
      nodes[row].name,
      LEFT - 6,
      TOP + row * rowHeight + Math.max(6, rowHeight / 2),
      LEFT - 6,
    );
  pen.textAlign = "left";
}

// Bands of one stay that are less than a pixel apart are drawn as one. Else they would overlap, and
// a planned job would look as solid as a running one.
function joinNear(bands, rowHeight) {
  const joined = [];
  for (const band of bands) {
    const last = joined.at(-1);
    if (last?.stay === band.stay && (band.top - last.bottom) * rowHeight < 1)
      last.bottom = band.bottom;
    else joined.push({ ...band });
  }
  return joined;
}

function draw() {
  const { pen, width, height } = prepare(canvas);
  const from = now() - PAST * span;
  const xOf = (time) => LEFT + (width - LEFT) * Math.max(0, Math.min(1, (time - from) / span));
  const rowHeight = (height - TOP) / Math.max(1, nodes.length);
  const inks = { text: color("text") };
  for (const kind of ["reservation", "maintenance"])
    inks[kind] = { solid: color(kind), pattern: hatch(pen, color(kind)) };
  drawAxes(pen, xOf, from, height, rowHeight);
  drawn = joinNear(blocks, rowHeight)
    .filter(({ stay }) => stay.end > from && stay.start < from + span)
    .map(({ stay, top, bottom }) => {
      const [x, h] = [xOf(stay.start), (bottom - top) * rowHeight];
      const w = Math.max(2, xOf(stay.end) - x - 1);
      return { stay, x, y: TOP + top * rowHeight, w, h: h >= 4 ? h - 1 : Math.max(h, 0.3) };
    });
  for (const block of drawn) drawBlock(pen, block, inks);
  pen.fillStyle = inks.text;
  pen.fillRect(Math.round(xOf(now())) - 1, TOP - 4, 1.5, height);
}

function find(x, y) {
  const found = drawn.findLast((b) => x >= b.x && x <= b.x + b.w && y >= b.y && y <= b.y + b.h + 1);
  return found && { lines: found.stay.lines(), open: found.stay.open };
}

export function showTimeline(latest, jobs, reservations) {
  nodes = latest.filter((node) => node.state !== "login");
  const rows = new Map(nodes.map((node, row) => [node.name, row]));
  blocks = [
    ...arrange(reservations.flatMap(reservationStays), rows),
    ...arrange(jobs.filter((job) => job.start).map(jobStay), rows),
  ];
  const planned = jobs.filter((job) => job.start && job.state === "pending").length;
  byId("timeline-note").textContent =
    `${plural(planned, "job")} planned, ${plural(reservations.length, "reservation")}`;
  draw();
}

attach(canvas, draw, find);
offer(byId("spans"), Object.keys(SPANS), "6h", (label) => {
  span = SPANS[label];
  draw();
});
