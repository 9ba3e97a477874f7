// Requests to the server, which holds the game and its rules.

export class Refusal extends Error {
  constructor(message, stale = false) {
    super(message);
    this.stale = stale;
  }
}

export async function ask(name, body = {}) {
  let response;
  try {
    response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
      keepalive: name === "clock", // it is sent as the page closes
    });
  } catch {
    throw new Refusal("the server does not answer. Your game is saved: start “easthaven play” again");
  }
  const answer = await response.json().catch(() => ({ error: "the server failed; its terminal says why" }));
  if (!response.ok) throw new Refusal(answer.error, response.status === 409);
  return answer;
}
