// Browsers enter fullscreen only on a gesture, so a remembered choice waits for the first one.

import { byId } from "./dom.js";
import { change, settings } from "./settings.js";

export function offerFullscreen() {
  const toggle = byId("fullscreen");
  const enter = () => document.documentElement.requestFullscreen().catch(() => {});
  let leaving = false;

  toggle.hidden = !document.fullscreenEnabled;
  toggle.onclick = () => (document.fullscreenElement ? document.exitFullscreen() : enter());
  addEventListener("beforeunload", () => (leaving = true));
  document.addEventListener("fullscreenchange", () => {
    toggle.ariaPressed = Boolean(document.fullscreenElement);
    if (!leaving) change("fullscreen", Boolean(document.fullscreenElement));
  });

  const restore = ({ target }) => {
    if (settings.fullscreen && !toggle.hidden && !toggle.contains(target)) enter();
  };
  for (const gesture of ["click", "keyup"]) addEventListener(gesture, restore, { once: true });
}
