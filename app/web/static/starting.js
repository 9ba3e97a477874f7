// Starting a game: a new deal, or an old one again.

import { closeDialogs, confirm, openDialog } from "./dialogs.js";
import { byId, setUsable } from "./dom.js";
import { errorText, toast } from "./notices.js";
import { closeReplay } from "./replay.js";
import { settled, start, storedGame } from "./session.js";
import { change, onChange, settings } from "./settings.js";

let presets = [];
let shown = null; // the game that New game was opened over

// What ending this game would cost, if anything.
function lossText(game) {
  if (!game || game.closed) return null;
  if (game.rated) return `Your game of deal ${game.deal} will count as lost.`;
  return game.revision ? `Your game of deal ${game.deal} will end, and you cannot come back to it.` : null;
}

export function offerRules(offered, preferred) {
  presets = offered;
  const known = presets.some(({ name }) => name === settings.rules);
  change("rules", preferred ?? (known ? settings.rules : presets[0].name));
}

export async function openNewGame() {
  if (!(await settled())) return;
  shown = storedGame();
  closeDialogs();
  Object.assign(byId("new-warning"), { hidden: !lossText(shown), textContent: lossText(shown) });
  byId("new-error").hidden = true;
  openDialog("new-dialog");
}

export async function playAgain(game, keep = 0) {
  if (!(await settled())) return;
  const onTable = storedGame();
  if (game.id === onTable?.id && !onTable.closed && !onTable.revision) return toast("No move has been made yet, so there is nothing to restart.");
  const loss = lossText(onTable);
  if (loss && !(await confirm("Start this deal again?", `${loss} A second attempt does not count for your record.`, "Restart"))) return;
  closeDialogs();
  await closeReplay();
  await start(onTable, "restart", { game: game.id, keep }).catch((error) => toast(errorText(error)));
}

byId("new-form").onsubmit = async (event) => {
  event.preventDefault();
  const { rules } = settings;
  const level = settings.level === "graded" ? settings.grade : settings.level;
  const deal = byId("deal");
  if (deal.ariaDisabled === "true") return;
  setUsable(deal, false);
  deal.textContent = "Shuffling…";
  try {
    await closeReplay();
    await start(shown, "new", { level, rules, number: byId("deal-number").value });
    byId("new-dialog").close();
  } catch (error) {
    Object.assign(byId("new-error"), { hidden: false, textContent: errorText(error) });
    byId("new-error").scrollIntoView({ block: "center" });
  }
  setUsable(deal, true);
  deal.textContent = "Deal";
};

onChange(() => {
  byId("number-row").hidden = settings.level !== "number";
  byId("grade-row").hidden = settings.level !== "graded";
  byId("deal-number").required = settings.level === "number";
  byId("new-rules-text").textContent = presets.find(({ name }) => name === settings.rules)?.sentences.join(" ") ?? "";
});
