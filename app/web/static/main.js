// Ties the bars, the banner and the dialogs to the game.

import { ask } from "./api.js";
import { rescueFocus, show } from "./board.js";
import { closeDialogs, confirm, furnishDialogs, openDialog } from "./dialogs.js";
import { button, byId, element, setIcon, setUsable } from "./dom.js";
import { signEdges } from "./edges.js";
import { offerFullscreen } from "./fullscreen.js";
import { hint } from "./hint.js";
import { listenToKeyboard } from "./keyboard.js";
import { errorText, toast } from "./notices.js";
import { keptGame, outsideGame, wasOnBoard } from "./outside.js";
import { listenToPointer } from "./pointer.js";
import { openRecord } from "./record.js";
import { openReplay } from "./replay.js";
import { entry, openReview } from "./review.js";
import * as session from "./session.js";
import { onChange, settings, showControls } from "./settings.js";
import { openSetup, wasSettingUp } from "./setup.js";
import { guardAgainstSlips } from "./slips.js";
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
  if (session.isAway()) return; // the replay fills them, perhaps for another game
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
    edit: true,
    leave: true,
  };
  for (const part of document.querySelectorAll("[data-only]")) part.hidden = (part.dataset.only === "outside") !== Boolean(game.outside);
  for (const [id, canUse] of Object.entries(usable)) setUsable(byId(id), canUse);
  setIcon(byId("give-up"), game.closed ? "record" : "flag", game.closed ? "Review" : "Give up");
}

function showBanner(game) {
  const summary = game.outside ? "A game at another table does not count for your record." : `${counted(game.moves, "move")} in ${timeText(game.seconds)}${game.first_help ? ", with help" : ""}`;
  byId("banner").hidden = game.status === "playing" || session.isAway();
  byId("banner").dataset.status = game.status;
  byId("banner-undo").hidden = !game.can_undo;
  byId("banner-title").textContent = { won: "You won!", stuck: "No move is left", abandoned: "You gave up" }[game.status] ?? "";
  byId("banner-text").textContent = game.status === "stuck" ? game.why_stuck : summary;
}

function closeBanner() {
  byId("banner").hidden = true;
  rescueFocus();
}

// The command is given the game as it stands now, and must act on no other.
const onGame = (command) => async () => {
  if (!(await session.settled())) return;
  return session.current() ? command(session.current()) : session.explainNoGame();
};

// A review gives the hidden cards away, so it ends the game first.
async function endAndReview(shown) {
  const text = "The game counts as lost. You then see where it went wrong, and how the agents did.";
  const warning = shown.status === "stuck" ? `No move is left, but Undo can still take you back. If you give up, it cannot. ${text}` : text;
  if (!shown.closed) {
    if (!(await confirm("Give up this game?", warning, "Give up"))) return;
    await session.giveUp(shown);
  }
  const game = session.current();
  if (game.id === shown.id && game.closed) openReview(game, agents);
}

async function watch(shown, agent) {
  await session.refresh();
  if (session.current().id === shown.id) return openReplay(shown, { line: "agent", agent }, agent);
  closeDialogs();
  toast("Another tab has started a game. This is the table now.");
}

function openWatch(shown) {
  const offer = (agent) => Object.assign(button("Watch", () => watch(shown, agent)), { ariaLabel: `Watch ${agent}` });
  byId("watch-warning").hidden = !session.atStake();
  byId("watch-agents").replaceChildren(...agents.map((agent) => entry(agent, AGENT_NOTES[agent] ?? "From the command line", offer(agent))));
  openDialog("watch-dialog");
}

function openHelp() {
  for (const preset of byId("help-rules").children) preset.ariaCurrent = preset.dataset.rules === session.current()?.rules;
  openDialog("help-dialog");
}

function listRules(presets) {
  for (const { name, sentences } of presets) {
    for (const id of ["new-rules", "record-rules", "setup-rules"]) byId(id).append(new Option(capital(name), name));
    const preset = element("div", {}, element("dt", {}, capital(name)), element("dd", {}, sentences.join(" ")));
    preset.dataset.rules = name;
    byId("help-rules").append(preset);
  }
}

function furnish() {
  for (const target of document.querySelectorAll("[data-icon]")) setIcon(target, target.dataset.icon);
  for (const tool of byId("play-bar").querySelectorAll("button:not(#open-new)")) setUsable(tool, false);
}

const CLICKS = {
  "open-new": openNewGame,
  "banner-new": openNewGame,
  restart: onGame(playAgain),
  undo: session.undo,
  "banner-undo": session.undo,
  redo: session.redo,
  hint,
  "auto-play": session.autoPlay,
  "open-watch": onGame(openWatch),
  "give-up": onGame(endAndReview),
  "banner-review": onGame(endAndReview),
  "banner-close": closeBanner,
  "open-record": () => openRecord(session.current()?.rules ?? settings.rules, agents),
  "open-setup": openSetup,
  edit: openSetup,
  leave: session.comeBack,
  "open-help": openHelp,
  "open-settings": () => openDialog("settings-dialog"),
};

guardAgainstSlips();
furnish();
furnishDialogs();
signEdges();
showControls();
offerFullscreen();
listenToPointer();
listenToKeyboard();
for (const [id, onclick] of Object.entries(CLICKS)) byId(id).onclick = onclick;
session.onUpdate(showBars);
session.onUpdate(showBanner);
onChange((name) => name === "zoom" && show(undefined, "none"));

try {
  const settingUp = wasSettingUp();
  const table = await ask("table");
  agents = table.agents;
  listRules(table.presets);
  offerRules(table.presets, table.preferred_rules);
  const resumed = wasOnBoard() && (await outsideGame(keptGame()).catch(() => null));
  await session.load(table.game);
  if (resumed) await session.load(resumed);
  if (settingUp) await openSetup();
  // Nothing is dealt unasked, because a Normal deal that is left counts as lost.
  else if (!session.current()) openNewGame();
} catch (error) {
  toast(errorText(error));
}
