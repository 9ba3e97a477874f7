// One gesture does one thing. The second half of a double tap lands on whatever the first half
// left there, such as a dialog's button or the next card, and a held key repeats.

export const DOUBLE_TAP = 450; // milliseconds
const NEAR = 24; // pixels
const REPEATABLE = "[data-repeats], label, input, select, textarea";
const TEXT = "textarea, input:not([type])";
const REPEATING_KEYS = /^(Arrow.*|Tab|Page.*|[-+=])$/;

let lastTap = null;
let press = null;

const isNear = (first, second) => Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY) < NEAR;

export const isSecondTap = () => Boolean(press?.second);

function notePress(event) {
  const second = lastTap !== null && Math.abs(event.timeStamp - lastTap.time) < DOUBLE_TAP && isNear(event, lastTap.event);
  const control = event.target.closest(REPEATABLE);
  press = { event, control, second, ignored: second && !(control && control === lastTap.control) };
}

function noteRelease(event) {
  lastTap = press && isNear(event, press.event) ? { ...press, time: event.timeStamp } : null;
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onKey(event) {
  lastTap = press = null;
  const typing = event.target.matches(TEXT) && event.key !== "Enter";
  if (event.repeat && !typing && !REPEATING_KEYS.test(event.key)) swallow(event);
}

export function guardAgainstSlips() {
  const first = { capture: true };
  addEventListener("pointerdown", notePress, first);
  addEventListener("pointerup", noteRelease, first);
  addEventListener("click", (event) => event.detail > 0 && press?.ignored && swallow(event), first);
  addEventListener("keydown", onKey, first);
  addEventListener("input", ({ target }) => target.matches(TEXT) && (lastTap = null), first);
}
