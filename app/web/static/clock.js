// The game's time. It runs from the first move, and only while the game is in sight.

import { byId } from "./dom.js";
import { timeText } from "./words.js";

let banked = 0;
let runningSince = null;
let replaced = null;

export const seconds = () => banked + (runningSince === null ? 0 : (performance.now() - runningSince) / 1000);

export function setClock(value, running) {
  banked = value;
  runningSince = running ? performance.now() : null;
  draw();
}

// For a replay, whose game is not the one that is being timed. Null brings the clock back.
export function replaceClock(text) {
  replaced = text;
  draw();
}

function draw() {
  const text = replaced ?? timeText(seconds());
  if (byId("time").textContent !== text) byId("time").textContent = text;
}

setInterval(draw, 250);
