// A square for each node, coloured by its state and filled by its use.

import { attach, color, prepare } from "./canvas.js";
import { byId, make, open } from "./dom.js";
import { count, size } from "./format.js";

const STATES = ["full", "mixed", "idle", "maintenance", "offline", "down", "login"];
const LARGEST = 84;
const canvas = byId("map");
const filter = byId("node-filter");

let nodes = [];
let grid = { step: 1, columns: 1 };

// The largest squares that fit, in whole device pixels so that their edges are sharp.
function layOut(width, height) {
  for (let pixels = Math.floor(LARGEST * devicePixelRatio); ; pixels--) {
    const step = pixels / devicePixelRatio;
    const columns = Math.max(1, Math.floor(width / step));
    if (pixels === 1 || columns * Math.floor(height / step) >= nodes.length)
      return { step, columns };
  }
}

function drawNode(pen, node, x, y, colors) {
  const gap = grid.step >= 24 ? 4 : grid.step >= 9 ? 2 : grid.step >= 5 ? 1 : 0;
  const side = grid.step - gap;
  const showsUse = node.state === "mixed" && side >= 7;
  pen.fillStyle = colors[showsUse ? "idle" : node.state];
  pen.fillRect(x, y, side, side);
  if (showsUse) {
    const used = Math.max(1, Math.round((side * node.used_cpus) / node.cpus));
    pen.fillStyle = colors.mixed;
    pen.fillRect(x, y + side - used, side, used);
  }
  if (side < 50) return;
  pen.fillStyle = ["idle", "mixed", "login"].includes(node.state) ? colors.text : "#fff";
  pen.fillText(node.name, x + 5, y + 12, side - 10);
  pen.fillText(`${node.used_cpus}/${node.cpus}`, x + 5, y + side - 10, side - 10);
}

function draw() {
  const { pen, width, height } = prepare(canvas);
  const colors = Object.fromEntries([...STATES, "text"].map((name) => [name, color(name)]));
  const wanted = filter.value.trim();
  grid = layOut(width, height);
  nodes.forEach((node, i) => {
    pen.globalAlpha = node.name.includes(wanted) || node.state === wanted ? 1 : 0.12;
    const [column, row] = [i % grid.columns, Math.floor(i / grid.columns)];
    drawNode(pen, node, column * grid.step, row * grid.step, colors);
  });
}

function find(x, y) {
  const column = Math.floor(x / grid.step);
  const node = column < grid.columns && nodes[Math.floor(y / grid.step) * grid.columns + column];
  if (!node) return null;
  const use = `${node.used_cpus} of ${node.cpus} CPUs, ${size(node.used_mem)} of ${size(node.mem)}`;
  return {
    lines: [`${node.name}: ${node.state}`, use, node.comment],
    open: () => open("node", node.name),
  };
}

function legend() {
  return STATES.flatMap((state) => {
    const many = nodes.filter((node) => node.state === state).length;
    const key = make("i.key");
    key.style.background = `var(--${state})`;
    return many ? make("span", key, `${count(many)} ${state}`) : [];
  });
}

export function showMap(latest) {
  nodes = latest;
  draw();
  byId("map-legend").replaceChildren(...legend());
}

attach(canvas, draw, find);
filter.addEventListener("input", draw);
filter.addEventListener("keydown", ({ key }) => {
  const node = key === "Enter" && nodes.find(({ name }) => name === filter.value.trim());
  if (node) open("node", node.name);
});
