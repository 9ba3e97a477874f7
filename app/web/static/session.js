// The game on the table, as the server last described it, and the commands that change it.

import { ask } from "./api.js";
import { board, celebrate, columns, mark, runFrom, show, stock, targetPile, topOf } from "./board.js";
import { seconds, setClock } from "./clock.js";
import { pause, prefersStillness } from "./dom.js";
import { confirm, errorText, say, toast } from "./notices.js";
import { settings } from "./settings.js";
import { sound } from "./sound.js";
import { cardName, moveText } from "./words.js";

const listeners = [];
let game = null;
let away = false; // a replay has the board
let stepping = false; // automatic moves are being shown
let queue = Promise.resolve();
let waiting = 0;

export const current = () => game;
export const playable = () => (game && !game.closed && !away && !stepping ? game : null);
export const onUpdate = (listener) => listeners.push(listener);
export const isAway = () => away;

// Whether help, or leaving, would now cost a game in the unaided record.
export const atStake = () => Boolean(game?.rated && !game.closed && !game.first_help);

const seat = () => ({ game: game.id, revision: game.revision, seconds: seconds() });
const clockRuns = () => game.status === "playing" && game.revision > 0 && !away && !document.hidden;

// Commands run one at a time, each on the state that the last one left.
function enqueue(command) {
  board.ariaBusy = ++waiting > 0;
  const done = queue.then(command).finally(() => (board.ariaBusy = --waiting > 0));
  queue = done.catch(() => {});
  return done;
}

// A command on the open game. If it is refused, the table shows what is true and says why.
function onOpenGame(command) {
  return enqueue(async () => {
    try {
      if (playable()) await command();
    } catch (error) {
      await recover(error);
    }
  });
}

async function recover(error) {
  await adopt(error.stale ? (await ask("table").catch(() => ({ game }))).game : game);
  toast(errorText(error) + (error.stale ? " This is the table now." : ""));
}

async function adopt(next, motion = "slide") {
  if (!next) return;
  const { steps = [], ...state } = next;
  const sameGame = state.id === game?.id;
  game = state;
  setClock(sameGame && !game.closed ? Math.max(game.seconds, seconds()) : game.seconds, clockRuns());
  for (const name of ["hinted", "hint-target", "blocking"]) mark(name);
  if (!away) {
    stepping = true;
    for (const position of prefersStillness() ? [] : steps.slice(0, -1)) {
      show(position);
      await pause(steps.length > 12 ? 80 : 160);
      sound("home");
    }
    stepping = false;
    show(game.position, sameGame || motion === "none" ? motion : "deal");
  }
  for (const listener of listeners) listener(game);
}

async function takeTurn(name, body, noise, words) {
  const seen = new Set(game.position.columns.flat());
  const answer = await ask(name, { ...seat(), ...body });
  toast();
  sound(noise);
  await adopt(answer);
  const shown = game.position.columns.flat().filter((card) => !seen.has(card));
  say(`${words}.${shown.length ? ` Now showing ${shown.map(cardName).join(", ")}.` : ""}`);
  if (game.status === "won") {
    sound("win");
    celebrate();
  }
}

async function acceptsHelp(heading, yes) {
  if (!atStake() || !settings.askBeforeHelp) return true;
  return confirm(heading, "This game will count as lost in your unaided record. A win still counts in the row with help.", yes);
}

async function playNow(move) {
  if (!game.legal.some(({ action }) => action === move.action)) return show();
  const noise = { stock: "deal", foundation: "home" }[move.target] ?? "move";
  await takeTurn("move", { action: move.action, auto_play: settings.autoPlay }, noise, moveText(move));
}

export const play = (move) => onOpenGame(() => playNow(move));

export const dealRound = () =>
  onOpenGame(() => {
    const move = game.legal.find(({ target }) => target === "stock");
    if (move) return playNow(move);
    const gaps = game.blocking_gaps;
    sound("refuse");
    mark("blocking", gaps.map((column) => columns[column].slot));
    toast(gaps.length ? `Fill column ${gaps.map((column) => column + 1).join(" and ")} before you deal.` : "The stock is empty.");
  });

export const autoPlay = () =>
  onOpenGame(() => (game.can_auto_play ? takeTurn("auto-play", {}, "home", "Safe cards sent up") : toast("No card is safe to send up.")));

export const undo = () =>
  onOpenGame(async () => {
    if (!game.can_undo || (game.undo_is_help && !(await acceptsHelp("Undo past a card you have seen?", "Undo")))) return;
    await takeTurn("undo", {}, "move", "Undone");
  });

export const redo = () => onOpenGame(() => game.can_redo && takeTurn("redo", {}, "move", "Redone"));

export const hint = () =>
  onOpenGame(async () => {
    if (!(await acceptsHelp("Take a hint?", "Show the hint"))) return;
    toast("Thinking…");
    const { move, game: state } = await ask("hint", seat());
    await adopt(state);
    if (!move) return toast("You can still move, but the planner sees no move that leads anywhere.");
    mark("hinted", move.card === null ? [stock.slot] : runFrom(move.card));
    mark("hint-target", move.card === null ? [] : [topOf(targetPile(move))]);
    toast(`Hint: ${moveText(move)}.`);
  });

export const giveUp = () => onOpenGame(async () => adopt(await ask("give-up", seat())));

// `name` is "new" or "restart". A refusal is thrown, for the dialog that asked to show it.
export const start = (name, body) =>
  enqueue(async () => {
    try {
      await saveClock();
      const next = await ask(name, { replaces: game?.id ?? null, ...body });
      away = false;
      toast();
      sound("deal");
      await adopt(next);
      say(`New game. Showing ${game.position.columns.flat().map(cardName).join(", ")}.`);
    } catch (error) {
      if (!error.stale) throw error;
      await recover(error);
    }
  });

export const load = (state) => enqueue(() => adopt(state, state?.moves ? "none" : "slide"));

// Catches up with other tabs. Without a server, the table stays as it is.
export const refresh = () =>
  enqueue(async () => {
    const { game: latest } = await ask("table").catch(() => ({ game }));
    if (JSON.stringify(latest) !== JSON.stringify(game)) await adopt(latest);
  });

export const setAway = (value) =>
  enqueue(() => {
    away = value;
    return adopt(game, "none");
  });

async function saveClock() {
  if (game && !game.closed) await ask("clock", seat()).catch(() => {});
}

document.addEventListener("visibilitychange", () => {
  if (!game) return;
  setClock(seconds(), clockRuns());
  if (document.hidden) saveClock();
  else refresh();
});
