// Ties the bars, the banner and the dialogs to the game.

import { ask } from "./api.js";
import { show } from "./board.js";
import { button, byId, element, setIcon } from "./dom.js";
import { offerFullscreen } from "./fullscreen.js";
import { listenToKeyboard } from "./keyboard.js";
import { confirm, errorText, toast } from "./notices.js";
import { listenToPointer } from "./pointer.js";
import { openRecord } from "./record.js";
import { openReplay } from "./replay.js";
import { entry, openReview } from "./review.js";
import * as session from "./session.js";
import { onChange, settings, showControls } from "./settings.js";
import { offerRules, openNewGame, playAgain } from "./starting.js";
import { capital, counted, dealText, timeText } from "./words.js";

const AGENT_NOTES = {
  random: "Any legal move",
  greedy: "Foundation first, then turn a card, then deal",
  heuristic: "A good player’s habits, with no search",
  ppo: "A neural network that learned by playing",
  planner: "Searches the visible cards; it gives the hints",
};

let agents = [];

function showBars(game) {
  byId("deal-name").textContent = dealText(game) + (game.first_help ? " · With help" : "");
  byId("rounds").textContent = game.position.rounds_left;
  byId("moves").textContent = game.moves;
  const usable = {
    restart: true,
    undo: game.can_undo,
    redo: game.can_redo,
    hint: game.legal.length > 0,
    "auto-play": game.legal.length > 0,
    "open-watch": true,
    "give-up": true,
  };
  for (const [id, canUse] of Object.entries(usable)) byId(id).disabled = !canUse;
  setIcon(byId("give-up"), game.closed ? "record" : "flag", game.closed ? "Review" : "Give up");
}

function showBanner(game) {
  byId("banner").hidden = game.status === "playing" || session.isAway();
  byId("banner").dataset.status = game.status;
  byId("banner-undo").hidden = !game.can_undo;
  byId("banner-title").textContent = { won: "You won!", stuck: "No move is left", abandoned: "You gave up" }[game.status] ?? "";
  byId("banner-text").textContent = `${counted(game.moves, "move")} in ${timeText(game.seconds)}${game.first_help ? ", with help" : ""}`;
}

// A review gives the hidden cards away, so it ends the game first.
async function endAndReview() {
  const text = "The game counts as lost. You then see whether it could be won, and how the agents did.";
  if (session.current().status === "playing" && !(await confirm("Give up this game?", text, "Give up"))) return;
  await session.giveUp();
  if (session.current().closed) openReview(session.current(), agents);
}

function openWatch() {
  const watch = (agent) => Object.assign(button("Watch", () => openReplay(session.current(), { line: "agent", agent }, agent)), { ariaLabel: `Watch ${agent}` });
  byId("watch-warning").hidden = !session.atStake();
  byId("watch-agents").replaceChildren(...agents.map((agent) => entry(agent, AGENT_NOTES[agent] ?? "From the command line", watch(agent))));
  byId("watch-dialog").showModal();
}

function openHelp() {
  for (const preset of byId("help-rules").children) preset.ariaCurrent = preset.dataset.rules === session.current()?.rules;
  byId("help-dialog").showModal();
}

function listRules(presets) {
  for (const { name, sentences } of presets) {
    for (const id of ["new-rules", "record-rules"]) byId(id).append(new Option(capital(name), name));
    const preset = element("div", {}, element("dt", {}, capital(name)), element("dd", {}, sentences.join(" ")));
    preset.dataset.rules = name;
    byId("help-rules").append(preset);
  }
}

function furnish() {
  for (const target of document.querySelectorAll("[data-icon]")) setIcon(target, target.dataset.icon);
  for (const tool of byId("play-bar").querySelectorAll("button:not(#open-new)")) tool.disabled = true;
  for (const dialog of document.querySelectorAll("dialog")) {
    const close = Object.assign(button("", () => dialog.close()), { className: "close", ariaLabel: "Close" });
    setIcon(close, "close");
    dialog.prepend(close);
    dialog.onpointerdown = ({ clientX: x, clientY: y, target }) => {
      const { left, right, top, bottom } = dialog.getBoundingClientRect();
      if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
    };
  }
}

const CLICKS = {
  "open-new": openNewGame,
  "banner-new": openNewGame,
  restart: () => playAgain(session.current()),
  undo: session.undo,
  "banner-undo": session.undo,
  redo: session.redo,
  hint: session.hint,
  "auto-play": session.autoPlay,
  "open-watch": openWatch,
  "give-up": endAndReview,
  "banner-review": endAndReview,
  "banner-close": () => (byId("banner").hidden = true),
  "open-record": () => openRecord(session.current()?.rules ?? settings.rules, agents),
  "open-help": openHelp,
  "open-settings": () => byId("settings-dialog").showModal(),
};

furnish();
showControls();
offerFullscreen();
listenToPointer();
listenToKeyboard();
for (const [id, onclick] of Object.entries(CLICKS)) byId(id).onclick = onclick;
session.onUpdate(showBars);
session.onUpdate(showBanner);
onChange((name) => name === "zoom" && show(undefined, "none"));

try {
  const table = await ask("table");
  agents = table.agents;
  listRules(table.presets);
  offerRules(table.presets, table.preferred_rules);
  await session.load(table.game);
  // Nothing is dealt unasked, because a Normal deal that is left counts as lost.
  if (!table.game) openNewGame();
} catch (error) {
  toast(errorText(error));
}
