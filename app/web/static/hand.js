// The card that the person has picked up, and where the server said that it may go.

import { board, cardOf, mark, pieceOf, pileOf, runFrom, shake, stock, targetPile, topOf } from "./board.js";
import { say, toast } from "./notices.js";
import { dealRound, explain, explainNoGame, onUpdate, play, playable } from "./session.js";
import { settings } from "./settings.js";
import { DOUBLE_TAP } from "./slips.js";
import { cardName } from "./words.js";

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

// Puts the card back, and says why it cannot go to `target`, or without one anywhere.
export function refuse(card, target) {
  hold(null);
  shake(runFrom(card));
  explain(card, target);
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

// A tap, a click or Enter on a card or a pile. The second half of a double tap may only send on
// the card that the first half picked up.
export function activate(node, pile = pileOf(node), isSecondTap = false) {
  const card = cardOf(node);
  if (isSecondTap) return card !== null && card === held && sendToBest(card);
  if (!playable()) return pile && explainNoGame();
  if (pile === stock) {
    hold(null);
    return dealRound();
  }
  if (!pile) return hold(null);
  if (send(held, pile.target)) return;
  if (card !== null && card === held) return performance.now() - pickedAt < DOUBLE_TAP ? sendToBest(card) : hold(null);

  const aimsElsewhere = held !== null && pile !== pileOf(pieceOf(held));
  if (aimsElsewhere) {
    const picksAnother = movesOf(card).length > 0 && !settings.oneTap;
    refuse(held, pile.target);
    if (!picksAnother) return;
  } else if (card === null) {
    hold(null);
    return node.matches(".back") && toast("That card is face down. It turns over once it is uncovered.");
  } else if (!movesOf(card).length) {
    return refuse(card);
  }
  // One tap never takes a card off its foundation: a double tap's second half could land there.
  if (settings.oneTap && pile.target !== "foundation") return sendToBest(card);
  hold(card);
  say(`${cardName(card)} picked up`);
}

function sendToBest(card) {
  if (!playable()) return;
  send(card, movesOf(card).find(({ action }) => action === playable().one_tap[card]).target);
}

onUpdate(() => {
  hold(null);
  mark("liftable", playable()?.liftable.map(pieceOf));
});
