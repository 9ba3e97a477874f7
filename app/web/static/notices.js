// Messages and questions for the person.

import { byId } from "./dom.js";
import { capital } from "./words.js";

let toastTimer;

// For screen readers alone.
export function say(text) {
  byId("spoken").textContent = text;
}

export function toast(text = "") {
  Object.assign(byId("toast"), { textContent: text, hidden: !text });
  clearTimeout(toastTimer);
  if (text) toastTimer = setTimeout(toast, 6000);
}

export const errorText = (error) => `${capital(error.message)}.`;

export function confirm(heading, text, yes) {
  const dialog = byId("confirm-dialog");
  byId("confirm-heading").textContent = heading;
  byId("confirm-text").textContent = text;
  byId("confirm-yes").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue === "yes")));
}
