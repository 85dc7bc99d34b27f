// Talking to the server. The token goes only in a header.

const KEY = "berth-token";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const savedToken = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function forgetToken() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

export function saveToken(token, lasting) {
  forgetToken();
  (lasting ? localStorage : sessionStorage).setItem(KEY, token);
}

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

async function ask(path, parameters = {}, signal = AbortSignal.timeout(60000)) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null);
  const response = await fetch(`api/v1/${path}?${new URLSearchParams(given)}`, {
    headers: { Authorization: `Bearer ${savedToken()}` },
    signal,
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refusal(response.status, error);
}

export const get = async (path, parameters) => (await ask(path, parameters)).json();

// Gathers a listing, up to about `most` items or a few pages. `next` is set if there may be more.
export async function list(name, parameters, most) {
  const items = [];
  let after = null;
  for (let pages = 0; pages < 8 && items.length < most; pages++) {
    const page = await get(name, { ...parameters, after });
    items.push(...page[name]);
    after = page.next;
    if (after === null) break;
  }
  return Object.assign(items, { next: after });
}

// Yields the stream a batch at a time, as { id, events }. It speaks every few seconds, so a longer
// silence means that it is lost. EventSource cannot send a header.
export async function* stream(after) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), 30000);
  let timer = watch();
  try {
    const response = await ask("events/stream", { after }, silence.signal);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let piece; !(piece = await reader.read()).done;) {
      clearTimeout(timer);
      timer = watch();
      const blocks = (rest + piece.value).split("\n\n");
      rest = blocks.pop();
      const fields = blocks.map((block) => block.slice("id: ".length).split("\ndata: "));
      const events = fields.filter(([, data]) => data).map(([, data]) => JSON.parse(data));
      if (fields.length) yield { id: fields.at(-1)[0], events };
    }
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}
