// Requests to the server, which holds the game and its rules.

import { byId, pause } from "./dom.js";

const LONGEST_PAUSE = 700; // milliseconds; the server stops work that nobody has asked about for 2 s

const PATIENCE = 1000; // milliseconds; the server answers a poll at once, however slow the work

const overdue = new Set();
const stallListeners = [];

// Whether the server owes an answer that is overdue.
export const isStalled = () => overdue.size > 0;
export const onStall = (listener) => stallListeners.push(listener);

export class Refusal extends Error {
  constructor(message, stale = false) {
    super(message);
    this.stale = stale;
  }
}

// For a dialog's slow requests. When it closes or asks anew they are dropped, and their work stops.
export function askerFor(dialog) {
  dialog.requests?.abort();
  const { signal } = (dialog.requests = new AbortController());
  dialog.onclose = () => dialog.open || dialog.requests.abort();
  return { signal, ask: (name, body, onProgress) => ask(name, body, { signal, onProgress }) };
}

// A slow answer is polled for, because a browser opens few connections and a move needs one.
export async function ask(name, body = {}, { signal, onProgress } = {}) {
  for (let wait = 50; ; wait = Math.min(1.5 * wait, LONGEST_PAUSE)) {
    const [response, answer] = await watched(post(name, { ...body, poll: true }, signal));
    signal?.throwIfAborted();
    if (!response.ok) throw new Refusal(answer.error, response.status === 409);
    if (response.status !== 202) return answer;
    onProgress?.(answer);
    await pause(wait);
  }
}

async function watched(request) {
  const note = (change) => {
    const before = isStalled();
    overdue[change](request);
    if (isStalled() === before) return;
    byId("stalled").togglePopover(isStalled());
    for (const listener of stallListeners) listener();
  };
  const timer = setTimeout(note, PATIENCE, "add");
  try {
    return await request;
  } finally {
    clearTimeout(timer);
    note("delete");
  }
}

async function post(name, body, signal) {
  try {
    const response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
      signal,
      keepalive: name === "clock", // it is sent as the page closes
    });
    return [response, await response.json().catch(() => ({ error: "the server failed; its terminal says why" }))];
  } catch {
    signal?.throwIfAborted();
    throw new Refusal("the server does not answer. Your game is saved: start “easthaven play” again");
  }
}
