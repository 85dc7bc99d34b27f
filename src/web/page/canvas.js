// What the map and the timeline share: a sharp surface, the scheme's colours, and pointing.

import { byId, make } from "./dom.js";

export const color = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// Clears it, and returns a pen that counts in CSS pixels.
export function prepare(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(make("b", lines[0]), ...lines.slice(1).map((line) => make("div", line)));
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8);
  tip.style.left = `${left}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

// `find(x, y)` gives the { lines, open } of whatever is drawn there.
export function attach(canvas, draw, find) {
  const at = (event) => find(event.offsetX, event.offsetY);
  canvas.addEventListener("pointermove", (event) => {
    const found = at(event);
    canvas.style.cursor = found?.open ? "pointer" : "";
    showTip(event, found?.lines);
  });
  canvas.addEventListener("pointerleave", (event) => showTip(event, null));
  canvas.addEventListener("click", (event) => at(event)?.open?.());
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}
