// The card that the person has picked up, and where the server said that it may go.

import { board, cardOf, mark, pieceOf, pileOf, runFrom, shake, stock, targetPile, topOf } from "./board.js";
import { say } from "./notices.js";
import { dealRound, onUpdate, play, playable } from "./session.js";
import { settings } from "./settings.js";
import { sound } from "./sound.js";
import { cardName } from "./words.js";

const DOUBLE_TAP = 450; // milliseconds

let held = null;
let pickedAt = 0;

export const heldCard = () => held;
export const canLift = (card) => playable()?.liftable.includes(card) ?? false;
export const movesOf = (card) => playable()?.legal.filter((move) => card !== null && move.card === card) ?? [];

export function hold(card) {
  held = card;
  pickedAt = performance.now();
  board.querySelector("[aria-pressed]")?.removeAttribute("aria-pressed");
  mark("held", card === null ? [] : runFrom(card));
  mark("welcomes", movesOf(card).map((move) => topOf(targetPile(move))));
  if (card !== null) pieceOf(card).ariaPressed = true;
}

export function refuse(card, reason = "cannot move") {
  hold(null);
  shake(runFrom(card));
  sound("refuse");
  say(`${cardName(card)} ${reason}`);
}

// Plays the card to a column or to "foundation", if it may go there.
export function send(card, target) {
  const move = movesOf(card).find((each) => each.target === target);
  if (move) {
    hold(null);
    play(move);
  }
  return Boolean(move);
}

// A tap, a click or Enter on a card or a pile.
export function activate(node, pile = pileOf(node)) {
  if (!playable()) return;
  const card = cardOf(node);
  if (pile === stock) {
    hold(null);
    return dealRound();
  }
  if (pile && send(held, pile.target)) return;
  if (card === null) return hold(null);

  if (card === held) return performance.now() - pickedAt < DOUBLE_TAP ? sendToBest(card) : hold(null);
  if (!movesOf(card).length) return held === null ? refuse(card) : refuse(held, "cannot go there");
  // One tap never takes a card off its foundation: a double tap's second half could land there.
  if (settings.oneTap && pile.target !== "foundation") return sendToBest(card);
  hold(card);
  say(`${cardName(card)} picked up`);
}

function sendToBest(card) {
  send(card, movesOf(card).find(({ action }) => action === playable().one_tap[card]).target);
}

onUpdate(() => {
  hold(null);
  mark("liftable", playable()?.liftable.map(pieceOf));
});
