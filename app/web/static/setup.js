// Setting up the position of a game at another table, by tapping its cards or pasting it.
// The taps and the text are two views of one draft: each change to one shows in the other.

import { ask } from "./api.js";
import { closeDialogs, onDialogs, openDialog } from "./dialogs.js";
import { button, byId, element } from "./dom.js";
import { errorText } from "./notices.js";
import { keptGame, outsideGame } from "./outside.js";
import { makePicker, shortCard } from "./picker.js";
import { closeReplay } from "./replay.js";
import { load } from "./session.js";
import { settings } from "./settings.js";
import { FOR_THIS_TAB, keep, recall } from "./storage.js";
import { capital, cardCode, cardName, counted, rankOf, suitOf } from "./words.js";

const FOUNDATIONS = 7; // the pile after the columns
const LONGEST_TEXT = 2000;
const [textBox, rulesBox] = [byId("setup-text"), byId("setup-rules")];

// All that the person has entered. The browser keeps it until it is sent.
//   base:    the position of the kept game that it began from, if any
//   known:   the hidden cards that the text named, or null: each column's from the deepest, and the stock's
//   changed: until it is, that game goes on
//   unread:  the text is no position as it stands, so taps leave it alone
//   typed:   the text was changed after the last tap
let draft;
let cleared = null; // what Clear took away, until the next change
let reading = Promise.resolve();

const blank = (base, rules) => ({
  base,
  rules,
  columns: Array.from({ length: 7 }, () => []),
  face_down: Array(7).fill(2),
  foundations: [0, 0, 0, 0],
  chosen: 0,
  text: "",
});

const inColumn = (card) => draft.columns.findIndex((cards) => cards.includes(card));
const isHome = (card) => rankOf(card) <= draft.foundations[suitOf(card)];
const hiddenIn = (column) => Array.from({ length: draft.face_down[column] }, (_, depth) => draft.known?.columns[column][depth] ?? null);
const knownStock = () => draft.known?.stock ?? [];
const homeTops = () => draft.foundations.flatMap((rank, suit) => (rank ? [13 * suit + rank - 1] : []));

// A tap that follows a paste corrects what was pasted, so it waits until that has been read.
const afterReading = (action) => async (argument) => {
  await reading;
  try {
    await action(argument);
  } catch (error) {
    complain(errorText(error));
  }
};

function choose(pile) {
  draft.chosen = pile;
  draw();
}

const piles = Array.from({ length: FOUNDATIONS + 1 }, (_, pile) => button("", afterReading(() => choose(pile))));
byId("setup-piles").append(...piles);

const offer = makePicker(byId("setup-picker"), afterReading((card) => (draft.chosen === FOUNDATIONS ? sendHome(card) : addToColumn(card))));

function addToColumn(card) {
  if (isHome(card)) return complain(`The ${cardName(card)} is on its foundation.`);
  if (inColumn(card) >= 0) return complain(`The ${cardName(card)} is in column ${inColumn(card) + 1}.`);
  edit(() => draft.columns[draft.chosen].push(card));
}

// A foundation is given by its top card. A tap on that card takes it off again.
function sendHome(card) {
  const taken = draft.columns.flat().find((other) => suitOf(other) === suitOf(card) && other <= card);
  if (taken !== undefined) return complain(`The ${cardName(taken)} is in column ${inColumn(taken) + 1}.`);
  edit(() => (draft.foundations[suitOf(card)] = rankOf(card) - homeTops().includes(card)));
}

function edit(change) {
  change();
  // A card that is tapped into sight is hidden no longer.
  const stillHidden = (cards) => cards.map((card) => (card === null || inColumn(card) >= 0 || isHome(card) ? null : card));
  draft.known &&= { columns: draft.known.columns.map(stillHidden), stock: stillHidden(draft.known.stock) };
  Object.assign(draft, { changed: true, typed: false, text: draft.unread ? draft.text : draftText() });
  cleared = null;
  draw();
}

const stockCode = (card) => (card === null ? "??" : cardCode(card));

function draftText() {
  const hiddenCode = (card) => (card === null ? "??" : `[${cardCode(card)}]`);
  const column = (cards, index) => [`Column ${index + 1}:`, ...hiddenIn(index).map(hiddenCode), ...cards.map(cardCode)];
  const lines = [["Foundations:", ...homeTops().map(cardCode)], ...draft.columns.map(column)];
  if (knownStock().some((card) => card !== null)) lines.push(["Known stock:", ...knownStock().map(stockCode)]);
  if (draft.rules !== "standard") lines.unshift(["Rules:", draft.rules]);
  return lines.map((words) => words.join(" ")).join("\n");
}

function complain(text = "") {
  Object.assign(byId("setup-error"), { hidden: !text, textContent: text });
}

function drawPile(pile) {
  const home = pile === FOUNDATIONS;
  const [cards, hidden] = home ? [homeTops(), []] : [draft.columns[pile], hiddenIn(pile)];
  const backs = hidden.map((card) => (card === null ? element("i") : element("span", { className: "known" }, shortCard(card))));
  const known = hidden.filter((card) => card !== null).map((card) => `known to be the ${cardName(card)}`);
  const contents = [hidden.length && `${hidden.length} face down`, ...known, ...cards.map(cardName)].filter(Boolean);
  piles[pile].replaceChildren(element("small", {}, home ? "Home" : pile + 1), ...backs, ...cards.map(shortCard));
  piles[pile].ariaLabel = `${home ? "Foundations" : `Column ${pile + 1}`}: ${contents.join(", ") || "empty"}`;
  piles[pile].ariaPressed = pile === draft.chosen;
}

function draw() {
  const { chosen, rules, text } = draft;
  const home = chosen === FOUNDATIONS;
  const placed = [...draft.face_down, ...draft.foundations].reduce((sum, count) => sum + count, draft.columns.flat().length);
  piles.forEach((_, pile) => drawPile(pile));
  offer((card) => inColumn(card) < 0 && (home || !isHome(card)));
  byId("setup-prompt").textContent = home ? "Tap the top card of each foundation." : `Tap the face-up cards of column ${chosen + 1}, the deepest first.`;
  byId("setup-stock").textContent = `That leaves ${counted(52 - placed, "card")} for the stock, which holds 31, 24, 17, 10, 3 or none.`;
  if (knownStock().length) byId("setup-stock").append(` Known, the next first: ${knownStock().map(stockCode).join(" ")}.`);
  byId("setup-column").hidden = home;
  byId("setup-clear").textContent = cleared ? "Undo Clear" : "Clear";
  for (const choice of document.getElementsByName("face-down")) choice.checked = Number(choice.value) === draft.face_down[chosen];
  if (![...rulesBox.options].some(({ value }) => value === rules)) rulesBox.append(new Option(capital(rules), rules));
  rulesBox.value = rules;
  if (textBox.value !== text) textBox.value = text;
  complain();
  keep("setup", draft);
}

// The text's own rules, if it names any, replace the chosen ones.
async function readText() {
  const { text } = draft;
  if (text.length > LONGEST_TEXT) throw new Error(`the text has ${text.length} characters, and a position may have at most ${LONGEST_TEXT}`);
  if (text.trim()) {
    const { rules, position, known } = await ask("position", { rules: draft.rules, position: text });
    if (text !== draft.text) return;
    const knowsAny = [known.stock, ...known.columns].flat().some((card) => card !== null);
    Object.assign(draft, { rules, known: knowsAny ? known : null, columns: position.columns, face_down: position.face_down, foundations: position.foundations });
  }
  draft.unread = false;
  draw();
}

export const wasSettingUp = () => Boolean(recall("setting-up", FOR_THIS_TAB));

// It opens on an entry that was left unsent, or else on the position of the latest such game.
export async function openSetup() {
  const kept = keptGame();
  const base = kept?.texts[kept.at] ?? "";
  draft ??= recall("setup");
  if (!draft?.changed || draft.base !== base) {
    draft = { ...blank(base, kept?.rules ?? settings.rules), text: base };
    await readText().catch(() => (draft.unread = draft.typed = true));
  }
  cleared = null;
  draw();
  textBox.parentNode.open = Boolean(draft.typed);
  closeDialogs();
  openDialog("setup-dialog");
}

textBox.oninput = ({ inputType }) => {
  const text = textBox.value;
  Object.assign(draft, { text, changed: true, unread: true, typed: true });
  cleared = null;
  draw();
  // Half a line is no fault yet, but a paste is whole.
  const failed = (error) => inputType === "insertFromPaste" && text === draft.text && complain(errorText(error));
  reading = reading.then(() => text === draft.text && readText()).catch(failed);
};
rulesBox.onchange = () => {
  const rules = rulesBox.value;
  afterReading(() => edit(() => (draft.rules = rules)))();
};
byId("setup-column").onchange = afterReading(({ target }) => edit(() => (draft.face_down[draft.chosen] = Number(target.value))));
byId("setup-remove").onclick = afterReading(() => edit(() => draft.columns[draft.chosen].pop()));
byId("setup-clear").onclick = afterReading(() => {
  [draft, cleared] = cleared ? [cleared, null] : [{ ...blank(draft.base, draft.rules), changed: true }, draft];
  draw();
});
byId("setup-go").onclick = afterReading(async () => {
  if (draft.typed && draft.unread) await readText();
  const { rules, columns, face_down, foundations, known, changed } = draft;
  const entry = known ? { position: draftText() } : { columns, face_down, foundations };
  const history = (!changed && keptGame()) || { rules, texts: [(await ask("position", { rules, ...entry })).text], at: 0 };
  const game = await outsideGame(history);
  closeDialogs();
  draft.changed = false;
  keep("setup", null);
  await closeReplay();
  await load(game);
});
onDialogs(() => keep("setting-up", byId("setup-dialog").open, FOR_THIS_TAB));
