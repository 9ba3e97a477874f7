// Requests to the server, which holds the game and its rules.

export class Refusal extends Error {
  constructor(message, stale = false) {
    super(message);
    this.stale = stale;
  }
}

// For a dialog's slow requests: they are dropped when it closes or asks anew, because a browser
// opens few connections and a move must always find one free.
export function askerFor(dialog) {
  dialog.requests?.abort();
  const { signal } = (dialog.requests = new AbortController());
  dialog.onclose = () => dialog.open || dialog.requests.abort();
  return { signal, ask: (name, body) => ask(name, body, signal) };
}

export async function ask(name, body = {}, signal = undefined) {
  let response;
  try {
    response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
      signal,
      keepalive: name === "clock", // it is sent as the page closes
    });
  } catch {
    throw new Refusal("the server does not answer. Your game is saved: start “easthaven play” again");
  }
  const answer = await response.json().catch(() => ({ error: "the server failed; its terminal says why" }));
  if (!response.ok) throw new Refusal(answer.error, response.status === 409);
  return answer;
}
