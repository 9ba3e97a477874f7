// Playing by keyboard. The board is one tab stop, and the arrow keys move within it.

import { board, cardOf, columns, foundations, pieceOf, pileOf, piles, stock, topOf } from "./board.js";
import { isAnyOpen } from "./dialogs.js";
import { byId } from "./dom.js";
import { activate, heldCard, hold, movesOf, refuse, send } from "./hand.js";
import { closeHint } from "./hint.js";
import { toast } from "./notices.js";
import { cancelDrag, isDragging } from "./pointer.js";
import { explainNoGame, playable } from "./session.js";
import { change, settings } from "./settings.js";

const BUTTONS = { z: "undo", u: "undo", y: "redo", h: "hint", a: "auto-play", n: "open-new", "?": "open-help" };
const REPLAY_BUTTONS = { ArrowLeft: "replay-back", ArrowRight: "replay-next", " ": "replay-pause", Escape: "replay-close" };
const ZOOM_STEPS = { "+": 10, "=": 10, "-": -10 };

function neighbour(node, key) {
  const pile = pileOf(node);
  if (!pile) return topOf(columns[0]);
  const sideways = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (sideways) return topOf(piles.at((piles.indexOf(pile) + sideways) % piles.length));

  const column = columns.indexOf(pile);
  if (column < 0) return key === "ArrowDown" ? topOf(columns[pile === stock ? 0 : 3 + foundations.indexOf(pile)]) : node;
  const next = pile.cards[pile.cards.indexOf(cardOf(node)) + (key === "ArrowUp" ? -1 : 1)];
  if (next !== undefined) return pieceOf(next);
  return key === "ArrowUp" ? topOf(foundations[column - 3] ?? stock) : node;
}

// A column's number picks up its deepest card that can move; again, the next one that can.
function chooseColumn(pile) {
  const held = heldCard();
  if (!playable()) return explainNoGame();
  if (send(held, pile.target)) return;
  const movable = pile.cards.filter((card) => movesOf(card).length);
  const card = movable[movable.indexOf(held) + 1] ?? null;
  if (held !== null && !pile.cards.includes(held)) refuse(held, pile.target);
  else if (!movable.length) pile.cards.length ? refuse(pile.cards.at(-1)) : toast(`Column ${pile.target + 1} is empty.`);
  hold(card);
  (card === null ? topOf(pile) : pieceOf(card)).focus();
}

function toFoundation() {
  const card = heldCard() ?? cardOf(document.activeElement);
  if (card === null) return toast("Go to a card first, with the arrow keys or its column’s number.");
  const top = pileOf(pieceOf(card)).cards.at(-1);
  if (!send(top, "foundation")) refuse(top, "foundation");
}

// Returns false for a key that is not ours.
function onKey(key, target) {
  const replaying = !byId("replay-bar").hidden;
  if (isDragging()) key === "Escape" && cancelDrag(); // any other would change the table under the card
  else if (key in ZOOM_STEPS) change("zoom", Math.min(180, Math.max(60, settings.zoom + ZOOM_STEPS[key])));
  else if (replaying) {
    if (!REPLAY_BUTTONS[key] || (key === " " && target.matches("button"))) return false;
    byId(REPLAY_BUTTONS[key]).click();
  } else if (key in BUTTONS) byId(BUTTONS[key]).hidden || byId(BUTTONS[key]).click();
  else if (key.startsWith("Arrow")) neighbour(target, key).focus();
  else if ((key === "Enter" || key === " ") && board.contains(target)) activate(target);
  else if (/^[1-7]$/.test(key)) chooseColumn(columns[key - 1]);
  else if (key === "d") activate(stock.slot);
  else if (key === "f") toFoundation();
  else if (key === "Escape") heldCard() === null ? closeHint() : hold(null);
  else return false;
  return true;
}

export function listenToKeyboard() {
  board.addEventListener("focusin", ({ target }) => {
    for (const stop of board.querySelectorAll("[tabindex='0']")) stop.tabIndex = -1;
    target.tabIndex = 0;
  });

  addEventListener("keydown", (event) => {
    if (isAnyOpen() || event.altKey) return;
    let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (event.target.matches("input, select") && key !== "Escape") return;
    if (event.ctrlKey || event.metaKey) {
      if (key !== "z" && key !== "y") return;
      if (event.shiftKey) key = "y";
    }
    if (onKey(key, event.target)) event.preventDefault();
  });
}
