// The game on the table, as the server last described it, and the commands that change it.

import { ask, isStalled, onStall } from "./api.js";
import { board, bringIntoSight, celebrate, columns, mark, rescueFocus, show } from "./board.js";
import { seconds, setClock } from "./clock.js";
import { confirm, isAnyOpen, onDialogs } from "./dialogs.js";
import { pause, prefersStillness } from "./dom.js";
import { errorText, say, toast } from "./notices.js";
import { remember } from "./outside.js";
import { settings } from "./settings.js";
import { sound } from "./sound.js";
import { cardName, moveText } from "./words.js";

const LOOKING = 700; // milliseconds without a command, in which to take in a table that has changed

const listeners = [];
let game = null; // on the board
let stored = null; // the same, unless a game at another table has the board
let away = false; // a replay has the board
let stepping = false; // automatic moves are being shown
let dealing = false;
let queue = Promise.resolve();
let waiting = 0;
let upsets = 0; // stalls and refusals, after which the commands that were waiting are not meant
let caughtUpAt = -Infinity;
let movedElsewhere = false; // another tab has changed the game since this one last did

export const current = () => game;
export const storedGame = () => stored;
export const playable = () => (game && !game.closed && !away && !stepping ? game : null);
export const onUpdate = (listener) => listeners.push(listener);
export const isAway = () => away;
export const isShowing = (state) => game?.id === state.id && game.revision === state.revision;

// Whether help, or leaving, would now cost a game in the unaided record.
export const atStake = () => Boolean(game?.rated && !game.closed && !game.first_help);

// A request about a state that the page has shown. The server refuses it if that has passed.
export const askAbout = (state, name, body, options) =>
  state.outside ? state.ask(name, body, options) : ask(name, { game: state.id, revision: state.revision, seconds: seconds(), ...body }, options);

const clockRuns = () =>
  !game.outside && game.status === "playing" && game.revision > 0 && !away && !document.hidden && !isAnyOpen() && !isStalled();
const checkClock = () => game && setClock(seconds(), clockRuns());

// Returns a test of whether a command that is given now is still meant when its turn comes.
function intent() {
  const given = isStalled() ? null : upsets;
  return () => given === upsets;
}

// Waits for the commands before it, and resolves to whether the caller's is still meant.
export const settled = () => queue.then(intent());

// Commands run one at a time, each on the state that the last one left. None of them is slow.
function enqueue(command) {
  board.ariaBusy = ++waiting > 0;
  const done = queue.then(command).finally(() => (board.ariaBusy = --waiting > 0));
  queue = done.catch(() => {});
  return done;
}

// A command on the open game. If it is refused, the table shows what is true and says why.
function onOpenGame(command) {
  const tooSoon = performance.now() - caughtUpAt < LOOKING;
  if (tooSoon) caughtUpAt = performance.now();
  if (tooSoon || isStalled()) return Promise.resolve(show()); // a dropped card goes back
  const isMeant = intent();
  return enqueue(async () => {
    try {
      if (!isMeant()) return show();
      if (playable()) return await command();
      show();
      explainNoGame();
    } catch (error) {
      await recover(error);
    }
  });
}

export function explainNoGame() {
  if (!away && !stepping) toast(game ? "This game is over. New starts another." : "There is no game yet. New starts one.");
}

const latestGame = () => ask("table").then((table) => table.game, () => stored);

async function catchUp(latest) {
  if (latest && game && !isShowing(latest)) movedElsewhere = true;
  await adopt(latest);
}

async function recover(error) {
  await catchUp(error.stale ? await latestGame() : game);
  upsets++;
  if (error.stale) caughtUpAt = performance.now();
  toast(errorText(error) + (error.stale ? " This is the table now." : ""));
}

export const report = (error) => enqueue(() => recover(error));

async function adopt(next, motion = "slide") {
  if (!next) return;
  const { steps = [], ...state } = next;
  if (!state.outside) stored = state;
  if (state.outside || game?.outside) remember(state.history);
  const sameGame = state.id === game?.id;
  game = state;
  setClock(sameGame && !game.closed ? Math.max(game.seconds, seconds()) : game.seconds, clockRuns());
  mark("blocking");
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
  rescueFocus();
}

async function takeTurn(name, body, noise, words) {
  const seen = new Set(game.position.columns.flat());
  const answer = await askAbout(game, name, body);
  if (!answer) return show();
  movedElsewhere = false;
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

export async function acceptsHelp(heading, yes) {
  if (!atStake() || !settings.askBeforeHelp) return true;
  return confirm(heading, "This game will count as lost in your unaided record. A win still counts in the row with help.", yes);
}

async function playNow(move, autoPlay = settings.autoPlay) {
  if (!game.legal.some(({ action }) => action === move.action)) return show();
  const noise = { stock: "deal", foundation: "home" }[move.target] ?? "move";
  await takeTurn("move", { action: move.action, auto_play: autoPlay }, noise, moveText(move));
}

export const play = (move, autoPlay) => onOpenGame(() => playNow(move, autoPlay));

// Says why `card` cannot go to `target`, or anywhere. No card means the stock.
async function explainNow(card, target) {
  sound("refuse");
  const { reason } = await askAbout(game, "why-not", { card, target: target === "foundation" ? columns.length : target });
  toast(reason ?? "");
}

export const explain = (card, target) => onOpenGame(() => explainNow(card, target));

// A round is dealt only onto a table that the person has seen, never behind another deal.
export async function dealRound() {
  if (dealing) return;
  dealing = true;
  await onOpenGame(() => {
    const move = game.legal.find(({ target }) => target === "stock");
    if (move) return playNow(move);
    const gaps = game.blocking_gaps.map((column) => columns[column].slot);
    mark("blocking", gaps);
    bringIntoSight(gaps);
    return explainNow();
  });
  dealing = false;
}

export const autoPlay = () =>
  onOpenGame(() => (game.can_auto_play ? takeTurn("auto-play", {}, "home", "Safe cards sent up") : toast("No card is safe to send up.")));

export const undo = () =>
  onOpenGame(async () => {
    if (!game.can_undo) return toast("There is no move to undo.");
    if (movedElsewhere && !game.outside && !(await confirm("Undo what another tab played?", "This game has changed in another tab. Undo takes back the last move as the game stands now.", "Undo"))) return;
    if (game.undo_is_help && !(await acceptsHelp("Undo past a card you have seen?", "Undo"))) return;
    await takeTurn("undo", {}, "move", "Undone");
  });

export const redo = () => onOpenGame(() => (game.can_redo ? takeTurn("redo", {}, "move", "Redone") : toast("There is no move to redo.")));

// Fetches a hint that is ready, unless the person has lost interest. Only this makes it help.
export const takeHint = (signal) =>
  onOpenGame(async () => {
    if (signal.aborted) return null;
    const answer = await askAbout(game, "hint");
    await adopt(answer.game);
    return answer;
  });

// A dialog passes the state that it was opened for, as `shown`, and so can end no other.
export const giveUp = (shown) =>
  enqueue(async () => {
    try {
      await adopt(await askAbout(shown, "give-up"));
    } catch (error) {
      await recover(error);
    }
  });

// `name` is "new" or "restart". A refusal is thrown, for the dialog that asked to show it.
export const start = (shown, name, body) =>
  enqueue(async () => {
    try {
      await saveClock();
      const next = await ask(name, { replaces: shown?.id, replaces_revision: shown?.revision, ...body });
      away = movedElsewhere = false;
      toast();
      sound("deal");
      await adopt(next);
      say(`New game. Showing ${game.position.columns.flat().map(cardName).join(", ")}.`);
    } catch (error) {
      if (!error.stale) throw error;
      await recover(error);
    }
  });

export const load = (state) =>
  enqueue(async () => {
    await saveClock();
    await adopt(state, state?.moves ? "none" : "slide");
  });

// Back from another table to the stored game, if there is one.
export const comeBack = () =>
  enqueue(async () => {
    const latest = await latestGame();
    if (latest) return adopt(latest, "none");
    remember(null);
    location.reload();
  });

// Catches up with other tabs. Without a server, the table stays as it is.
export const refresh = () =>
  enqueue(async () => {
    const latest = await latestGame();
    if (game?.outside) stored = latest;
    else if (JSON.stringify(latest) !== JSON.stringify(game)) await catchUp(latest);
  });

export const setAway = (value) =>
  enqueue(() => {
    away = value;
    return adopt(game, "none");
  });

async function saveClock() {
  if (game && !game.closed && !game.outside) await askAbout(game, "clock").catch(() => {});
}

onDialogs(checkClock);

onStall(() => {
  checkClock();
  if (!isStalled()) return;
  upsets++;
  show(); // a card that was dropped waits in its old place
});

document.addEventListener("visibilitychange", () => {
  checkClock();
  if (document.hidden) saveClock();
  else refresh();
});
