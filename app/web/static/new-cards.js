// Asks which cards a move has shown at another table.

import { answerOf } from "./dialogs.js";
import { byId, element, setUsable } from "./dom.js";
import { makePicker, shortCard } from "./picker.js";
import { FOR_THIS_TAB, keep, recall } from "./storage.js";
import { cardName } from "./words.js";

let move = null;
let columns = [];
let unseen = [];
let entered = [];

const isFree = (card) => unseen.includes(card) && !entered.includes(card);

const offer = makePicker(byId("cards-picker"), (card) => {
  if (!isFree(card)) return draw(`The ${cardName(card)} has been seen already. `);
  entered.push(card);
  if (entered.length < columns.length) return draw();
  keep("new-cards", null, FOR_THIS_TAB);
  byId("cards-dialog").close("entered");
});

function draw(refusal = "") {
  const place = (column, index) =>
    element("li", { ariaCurrent: index === entered.length ? "step" : null }, `${column + 1}: `, index < entered.length ? shortCard(entered[index]) : "?");
  byId("cards-prompt").textContent = `${refusal}Tap the new card in column ${columns[entered.length] + 1}.`;
  byId("cards-entered").replaceChildren(...columns.map(place));
  byId("cards-so-far").hidden = columns.length === 1;
  setUsable(byId("cards-back"), entered.length > 0);
  offer(isFree);
  keep("new-cards", { move, entered }, FOR_THIS_TAB);
}

// Resolves to a card for each column, or to null if the person takes the move back.
// Cards that were entered for the move `named` before a reload or an Esc are still there.
export async function askForCards(wanted, candidates, named) {
  if (candidates.length === 1) return candidates;
  const begun = recall("new-cards", FOR_THIS_TAB);
  [move, columns, unseen, entered] = [named, wanted, candidates, begun?.move === named ? begun.entered : []];
  byId("cards-heading").textContent = wanted.length > 1 ? "Which cards were dealt?" : "Which card turned up?";
  draw();
  return (await answerOf("cards-dialog")) ? entered : null;
}

byId("cards-back").onclick = () => {
  entered.pop();
  draw();
};
