// Requests to the server, which holds the game and its rules.

import { pause } from "./dom.js";

const LONGEST_PAUSE = 700; // milliseconds; the server stops work that nobody has asked about for 2 s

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
    const response = await post(name, { ...body, poll: true }, signal);
    const answer = await response.json().catch(() => ({ error: "the server failed; its terminal says why" }));
    signal?.throwIfAborted();
    if (!response.ok) throw new Refusal(answer.error, response.status === 409);
    if (response.status !== 202) return answer;
    onProgress?.(answer);
    await pause(wait);
  }
}

async function post(name, body, signal) {
  try {
    return await fetch(`api/${name}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
      signal,
      keepalive: name === "clock", // it is sent as the page closes
    });
  } catch {
    throw new Refusal("the server does not answer. Your game is saved: start “easthaven play” again");
  }
}
