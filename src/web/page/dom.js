// Building the page. Strings only ever become text nodes, so users' text cannot become markup.

export const byId = (id) => document.getElementById(id);

// `kind` is a tag and its classes, as in "span.pill.good". Empty children are left out.
export function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

// Keeps the children that have not changed, and with them any click or selection under way.
export function update(parent, children) {
  const old = [...parent.children];
  children.forEach((child, i) => {
    if (!old[i]) parent.append(child);
    else if (!old[i].isEqualNode(child)) old[i].replaceWith(child);
  });
  old.slice(children.length).forEach((child) => child.remove());
}

function link(kind, name, label) {
  const anchor = make("a", label);
  anchor.href = `#${kind}=${encodeURIComponent(name)}`;
  return anchor;
}

export const jobLink = (id, label = `job ${id}`) => link("job", id, label);
export const nodeLink = (name) => link("node", name, name);

export function open(kind, name) {
  location.hash = `${kind}=${encodeURIComponent(name)}`;
}

export function bar(fraction, tone = "") {
  const filling = make("i");
  filling.style.width = `${Math.min(100, 100 * fraction || 0)}%`;
  return make(`div.bar.${tone}`, filling);
}

const TONES = {
  running: "busy",
  ending: "busy",
  mixed: "busy",
  full: "busy",
  completed: "good",
  idle: "good",
  held: "warn",
  suspended: "warn",
  preempted: "warn",
  maintenance: "warn",
  failed: "bad",
  timeout: "bad",
  out_of_memory: "bad",
  launch_failed: "bad",
  node_failed: "bad",
  down: "bad",
};

export const pill = (state) => make(`span.pill.${TONES[state] ?? ""}`, state.replaceAll("_", " "));

// A row of buttons, of which one is pressed.
export function offer(parent, labels, chosen, onChoice) {
  const buttons = labels.map((label) => make("button", label));
  const press = (pressed) =>
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", labels[i] === pressed));
  buttons.forEach((button, i) =>
    button.addEventListener("click", () => {
      press(labels[i]);
      onChoice(labels[i]);
    }),
  );
  press(chosen);
  parent.replaceChildren(...buttons);
}
