// All 52 cards as keys to tap, and cards in short.

import { button, element, setUsable } from "./dom.js";
import { SUITS, capital, cardName, cardSign, isRed } from "./words.js";

export const shortCard = (card) => element("b", { className: isRed(card) ? "red" : "" }, cardSign(card));

// Fills `target`. The function that it returns takes a test of which cards are still free.
export function makePicker(target, onPick) {
  const keys = Array.from({ length: 52 }, (_, card) => Object.assign(button(shortCard(card), () => onPick(card)), { ariaLabel: cardName(card) }));
  target.append(...SUITS.map((name, suit) => element("div", { role: "group", ariaLabel: capital(name) }, ...keys.slice(13 * suit, 13 * suit + 13))));
  return (isFree) => keys.forEach((key, card) => setUsable(key, isFree(card)));
}
