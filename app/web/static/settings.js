// The person's choices, remembered by the browser and tied to the controls with `data-setting`.

import { keep, recall } from "./storage.js";

const DEFAULTS = {
  colour: "green",
  zoom: 100,
  sound: true,
  fullscreen: false,
  oneTap: false,
  autoPlay: false,
  askBeforeHelp: true,
  speed: 1,
  level: "normal",
  grade: "moderate",
  rules: "standard",
};

export const settings = { ...DEFAULTS };
const listeners = [];

export function change(name, value) {
  settings[name] = value;
  keep("settings", { ...recall("settings"), [name]: value });
  showControls();
  for (const listener of listeners) listener(name);
}

export const onChange = (listener) => listeners.push(listener);

export function showControls() {
  for (const control of document.querySelectorAll("[data-setting]")) {
    const value = settings[control.dataset.setting];
    if (control.type === "checkbox") control.checked = value;
    else if (control.type === "radio") control.checked = control.value === value;
    else control.value = value;
  }
  document.documentElement.dataset.colour = settings.colour;
}

for (const [name, value] of Object.entries(recall("settings") ?? {})) {
  if (typeof value === typeof DEFAULTS[name]) settings[name] = value;
}

document.addEventListener("input", ({ target }) => {
  const name = target.dataset.setting;
  if (!name) return;
  const value = target.type === "checkbox" ? target.checked : target.value;
  change(name, typeof DEFAULTS[name] === "number" ? Number(value) : value);
});
