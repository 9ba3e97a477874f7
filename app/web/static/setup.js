// Setting up the position of a game at another table, by tapping its cards or pasting it.

import { ask } from "./api.js";
import { closeDialogs, openDialog } from "./dialogs.js";
import { button, byId, element } from "./dom.js";
import { errorText } from "./notices.js";
import { keptGame, outsideGame } from "./outside.js";
import { makePicker, shortCard } from "./picker.js";
import { closeReplay } from "./replay.js";
import { load } from "./session.js";
import { settings } from "./settings.js";
import { cardName, counted, rankOf, suitOf } from "./words.js";

const FOUNDATIONS = 7; // the pile after the columns
const opening = () => ({ columns: Array.from({ length: 7 }, () => []), face_down: Array(7).fill(2), foundations: [0, 0, 0, 0] });

let draft = opening();
let chosen = 0;
let pasted = false; // the text has changed since it was last read
let resumes = null; // the game that the draft shows, until the draft is changed

const inColumn = (card) => draft.columns.findIndex((cards) => cards.includes(card));
const isHome = (card) => rankOf(card) <= draft.foundations[suitOf(card)];
const homeTops = () => draft.foundations.flatMap((rank, suit) => (rank ? [13 * suit + rank - 1] : []));

const piles = Array.from({ length: FOUNDATIONS + 1 }, (_, pile) =>
  button("", () => {
    chosen = pile;
    draw();
  }),
);
byId("setup-piles").append(...piles);

const offer = makePicker(byId("setup-picker"), (card) => (chosen === FOUNDATIONS ? sendHome(card) : addToColumn(card)));

function addToColumn(card) {
  if (isHome(card)) return complain(`The ${cardName(card)} is on its foundation.`);
  if (inColumn(card) >= 0) return complain(`The ${cardName(card)} is in column ${inColumn(card) + 1}.`);
  edit(() => draft.columns[chosen].push(card));
}

// A foundation is given by its top card. A tap on that card takes it off again.
function sendHome(card) {
  const taken = draft.columns.flat().find((other) => suitOf(other) === suitOf(card) && other <= card);
  if (taken !== undefined) return complain(`The ${cardName(taken)} is in column ${inColumn(taken) + 1}.`);
  edit(() => (draft.foundations[suitOf(card)] = rankOf(card) - homeTops().includes(card)));
}

function edit(change) {
  change();
  resumes = null;
  draw();
}

function complain(text = "") {
  Object.assign(byId("setup-error"), { hidden: !text, textContent: text });
}

function drawPile(pile) {
  const home = pile === FOUNDATIONS;
  const [cards, hidden] = home ? [homeTops(), 0] : [draft.columns[pile], draft.face_down[pile]];
  const backs = Array.from({ length: hidden }, () => element("i"));
  const contents = [hidden && `${hidden} face down`, ...cards.map(cardName)].filter(Boolean);
  piles[pile].replaceChildren(element("small", {}, home ? "Home" : pile + 1), ...backs, ...cards.map(shortCard));
  piles[pile].ariaLabel = `${home ? "Foundations" : `Column ${pile + 1}`}: ${contents.join(", ") || "empty"}`;
  piles[pile].ariaPressed = pile === chosen;
}

function draw() {
  const home = chosen === FOUNDATIONS;
  const placed = [...draft.face_down, ...draft.foundations].reduce((sum, count) => sum + count, draft.columns.flat().length);
  piles.forEach((_, pile) => drawPile(pile));
  offer((card) => inColumn(card) < 0 && (home || !isHome(card)));
  byId("setup-prompt").textContent = home ? "Tap the top card of each foundation." : `Tap the face-up cards of column ${chosen + 1}, the deepest first.`;
  byId("setup-stock").textContent = `That leaves ${counted(52 - placed, "card")} for the stock, which holds 31, 24, 17, 10, 3 or none.`;
  byId("setup-column").hidden = home;
  for (const choice of document.getElementsByName("face-down")) choice.checked = Number(choice.value) === draft.face_down[chosen];
  complain();
}

async function read(position) {
  const { columns, face_down, foundations } = (await ask("position", { rules: byId("setup-rules").value, position })).position;
  draft = { columns, face_down, foundations };
}

// It opens on the position of the latest such game, which goes on if nothing is changed.
export async function openSetup() {
  const kept = keptGame();
  byId("setup-rules").value = kept?.rules ?? settings.rules;
  if (!byId("setup-rules").value) byId("setup-rules").value = settings.rules;
  byId("setup-text").value = kept?.texts[kept.at] ?? "";
  resumes = kept && (await read(kept.texts[kept.at]).then(() => kept, () => null));
  pasted = false;
  draw();
  closeDialogs();
  openDialog("setup-dialog");
}

async function readText() {
  const text = byId("setup-text").value;
  if (pasted && text.trim()) {
    await read(text);
    edit(() => {});
  }
  pasted = text !== byId("setup-text").value;
}

const orComplain = (action) => (event) => action(event).catch((error) => complain(errorText(error)));

byId("setup-text").oninput = ({ inputType }) => {
  pasted = true;
  if (inputType === "insertFromPaste") orComplain(readText)();
};
byId("setup-rules").onchange = () => edit(() => {});
byId("setup-column").onchange = ({ target }) => edit(() => (draft.face_down[chosen] = Number(target.value)));
byId("setup-remove").onclick = () => edit(() => draft.columns[chosen].pop());
byId("setup-clear").onclick = () => {
  [draft, chosen, byId("setup-text").value] = [opening(), 0, ""];
  edit(() => {});
};
byId("setup-go").onclick = orComplain(async () => {
  await readText();
  const rules = byId("setup-rules").value;
  const history = resumes ?? { rules, texts: [(await ask("position", { rules, ...draft })).text], at: 0 };
  const game = await outsideGame(history);
  closeDialogs();
  await closeReplay();
  await load(game);
});
