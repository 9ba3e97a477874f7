// Asks which cards a move has shown at another table.

import { answerOf } from "./dialogs.js";
import { byId, element, setUsable } from "./dom.js";
import { makePicker, shortCard } from "./picker.js";
import { cardName } from "./words.js";

let columns = [];
let unseen = [];
let entered = [];

const isFree = (card) => unseen.includes(card) && !entered.includes(card);

const offer = makePicker(byId("cards-picker"), (card) => {
  if (!isFree(card)) return draw(`The ${cardName(card)} has been seen already. `);
  entered.push(card);
  if (entered.length === columns.length) byId("cards-dialog").close("entered");
  else draw();
});

function draw(refusal = "") {
  const place = (column, index) =>
    element("li", { ariaCurrent: index === entered.length ? "step" : null }, `${column + 1}: `, index < entered.length ? shortCard(entered[index]) : "?");
  byId("cards-prompt").textContent = `${refusal}Tap the new card in column ${columns[entered.length] + 1}.`;
  byId("cards-entered").replaceChildren(...columns.map(place));
  byId("cards-so-far").hidden = columns.length === 1;
  setUsable(byId("cards-back"), entered.length > 0);
  offer(isFree);
}

// Resolves to a card for each column, or to null if the person takes the move back.
export async function askForCards(wanted, candidates) {
  if (candidates.length === 1) return candidates;
  [columns, unseen, entered] = [wanted, candidates, []];
  byId("cards-heading").textContent = wanted.length > 1 ? "Which cards were dealt?" : "Which card turned up?";
  draw();
  return (await answerOf("cards-dialog")) ? entered : null;
}

byId("cards-back").onclick = () => {
  entered.pop();
  draw();
};
