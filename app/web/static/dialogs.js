// Opening and closing dialogs, and asking the person a question.

import { rescueFocus } from "./board.js";
import { button, byId, setIcon } from "./dom.js";

export function openDialog(id) {
  const dialog = byId(id);
  if (!dialog.open) {
    dialog.hadOpener = document.activeElement !== document.body;
    dialog.showModal();
  }
  dialog.scrollTop = 0; // the browser scrolls to the focused button, past the heading
  return dialog;
}

export const isAnyOpen = () => document.querySelector("dialog[open]") !== null;

// Tells `listener` whenever a dialog has opened or closed.
export const onDialogs = (listener) => new MutationObserver(listener).observe(document.body, { subtree: true, attributeFilter: ["open"] });

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
}

// Resolves to the dialog's `returnValue`, which is empty if the person just closed it.
export function answerOf(id) {
  const dialog = openDialog(id);
  dialog.returnValue = "";
  return new Promise((answer) => {
    dialog.onclose = () => dialog.open || answer(dialog.returnValue);
  });
}

export async function confirm(heading, text, yes) {
  byId("confirm-heading").textContent = heading;
  byId("confirm-text").textContent = text;
  byId("confirm-yes").textContent = yes;
  return (await answerOf("confirm-dialog")) === "yes";
}

function isOutside(dialog, { clientX: x, clientY: y, target }) {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  return target === dialog && (x < left || x > right || y < top || y > bottom);
}

// It closes on the click: any sooner, and a finger's click would go to what lies beneath.
function closeOnTapOutside(dialog) {
  let pressedOutside = false;
  dialog.addEventListener("pointerdown", (event) => (pressedOutside = isOutside(dialog, event)));
  dialog.addEventListener("click", (event) => pressedOutside && isOutside(dialog, event) && dialog.close());
}

export function furnishDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) {
    const close = Object.assign(button("", () => dialog.close()), { className: "close", ariaLabel: "Close" });
    setIcon(close, "close");
    dialog.prepend(close);
    dialog.addEventListener("close", () => dialog.hadOpener && rescueFocus(true));
    if (!("takesEntry" in dialog.dataset)) closeOnTapOutside(dialog);
  }
}
