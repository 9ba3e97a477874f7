// Starting a game: a new deal, or an old one again.

import { byId } from "./dom.js";
import { confirm, errorText, toast } from "./notices.js";
import { closeReplay } from "./replay.js";
import { current, start } from "./session.js";
import { change, onChange, settings } from "./settings.js";

let presets = [];

const wouldLose = () => Boolean(current()?.rated && !current().closed);

export function offerRules(offered, preferred) {
  presets = offered;
  const known = presets.some(({ name }) => name === settings.rules);
  change("rules", preferred ?? (known ? settings.rules : presets[0].name));
}

export function openNewGame() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  byId("new-warning").hidden = !wouldLose();
  byId("new-error").hidden = true;
  byId("new-dialog").showModal();
}

export async function playAgain(game, keep = 0) {
  const text = "The game on the table will count as lost, and a second attempt does not count for your record.";
  if (wouldLose() && !(await confirm("Start this deal again?", text, "Restart"))) return;
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  await closeReplay();
  await start("restart", { game: game.id, keep }).catch((error) => toast(errorText(error)));
}

byId("new-form").onsubmit = async (event) => {
  event.preventDefault();
  const { level, rules } = settings;
  Object.assign(byId("deal"), { disabled: true, textContent: "Shuffling…" });
  try {
    await closeReplay();
    await start("new", { level, rules, number: byId("deal-number").value });
    byId("new-dialog").close();
  } catch (error) {
    Object.assign(byId("new-error"), { hidden: false, textContent: errorText(error) });
  }
  Object.assign(byId("deal"), { disabled: false, textContent: "Deal" });
};

onChange(() => {
  byId("number-row").hidden = settings.level !== "number";
  byId("deal-number").required = settings.level === "number";
  byId("new-rules-text").textContent = presets.find(({ name }) => name === settings.rules)?.sentences.join(" ") ?? "";
});
