// Messages for the person.

import { byId, element } from "./dom.js";
import { capital } from "./words.js";

let toastTimer;

// For screen readers alone. A new node is announced even if its words are the same as the last.
export function say(text) {
  byId("spoken").replaceChildren(element("span", {}, text));
}

// On screen, and as an alert to screen readers.
export function toast(text = "") {
  byId("toast").replaceChildren(...(text ? [element("p", {}, text)] : []));
  clearTimeout(toastTimer);
  if (text) toastTimer = setTimeout(toast, 6000);
}

byId("toast").onclick = () => toast();

export const errorText = ({ message }) => capital(message) + (/[.?]$/.test(message) ? "" : ".");

export const progressText = ({ done, total }) => (total > 1 ? `Working… ${done} of ${total}` : "Thinking…");
