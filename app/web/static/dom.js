// Small helpers for building the page. Text always goes in as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick) => element("button", { type: "button", onclick }, label);

// Unlike `disabled`, this keeps the focus, and lets a click be told why it does nothing.
export const setUsable = (control, usable) => (control.ariaDisabled = !usable);

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

// Line drawings on a 24 by 24 grid.
const ICONS = {
  new: "M12 5v14M5 12h14",
  restart: "M4.5 12a7.5 7.5 0 1 0 2.5-5.6L4.5 9M4.5 4v5h5",
  undo: "M9 5 4 10l5 5M4 10h11a4.5 4.5 0 0 1 0 9h-3",
  redo: "m15 5 5 5-5 5M20 10H9a4.5 4.5 0 0 0 0 9h3",
  hint: "M9.5 17v-1.5a6.2 6.2 0 1 1 5 0V17zM10 20.5h4",
  up: "M5 4h14M12 20V8M7 13l5-5 5 5",
  watch: "M2.5 12Q6 5.5 12 5.5t9.5 6.5Q18 18.5 12 18.5T2.5 12M12 9.5a2.5 2.5 0 1 0 .01 0",
  flag: "M6 21V4h13l-3 4.5 3 4.5H6",
  edit: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  record: "M5 20v-7M12 20V4M19 20V9",
  help: "M12 2.5a9.5 9.5 0 1 0 .01 0M9.3 9.5a2.7 2.7 0 1 1 4 2.4c-.9.5-1.3 1-1.3 1.9M12 17v.01",
  settings: "M4 7h8M18 7h2M4 17h2M12 17h8M15 4.5a2.5 2.5 0 1 0 .01 0M9 14.5a2.5 2.5 0 1 0 .01 0",
  fullscreen: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  back: "M6 5v14M19 5 9 12l10 7z",
  next: "M18 5v14M5 5l10 7-10 7z",
  play: "M7 4.5 19 12 7 19.5z",
  pause: "M8 5v14M16 5v14",
  close: "m6 6 12 12M18 6 6 18",
};

export function setIcon(target, name, label = target.textContent) {
  target.innerHTML = `<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;
  if (label) target.append(element("span", {}, label));
}
