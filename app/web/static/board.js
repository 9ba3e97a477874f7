// Draws positions, and moves the cards from one to the next. It knows no rules.

import { byId, element, prefersStillness } from "./dom.js";
import { face, pip } from "./faces.js";
import { fanOut, layOut } from "./layout.js";
import { settings } from "./settings.js";
import { SUITS, capital, cardName, counted, suitOf } from "./words.js";

const SLIDE = 220; // milliseconds
const IN_THE_AIR = 200; // added to a moving card's z-index
export const NO_CARDS = { columns: Array(7).fill([]), face_down: Array(7).fill(0), foundations: [0, 0, 0, 0], stock: 0, rounds_left: 0 };

export const board = byId("board");
const felt = byId("felt");
const pieces = new Map(); // by card number, or by the place of a back
let position = NO_CARDS;
let layout;
let zoomedOut = false; // for a hint whose cards lie too far apart

// A pile's `target` is what the server calls it in a move.
function makePile(target, name) {
  const slot = element("div", { className: "slot", role: "button", tabIndex: -1 });
  const group = element("div", { className: "pile", role: "group" }, slot);
  group.dataset.pile = name;
  board.append(group);
  return { target, group, slot, cards: [] };
}

export const stock = makePile("stock", "stock");
export const foundations = SUITS.map((suit) => makePile("foundation", suit));
export const columns = NO_CARDS.columns.map((_, column) => makePile(column, column + 1));
export const piles = [stock, ...foundations, ...columns];

foundations.forEach(({ slot }, suit) => {
  slot.innerHTML = `<svg viewBox="0 0 100 140" aria-hidden="true">${pip(suit, 50, 70, 2.3)}</svg>`;
});

export const pieceOf = (card) => pieces.get(card);
export const pileOf = (node) => piles.find(({ group }) => group.contains(node));
export const topOf = (pile) => (pile.cards.length ? pieceOf(pile.cards.at(-1)) : pile.slot);
export const targetPile = ({ card, target }) =>
  target === "stock" ? stock : target === "foundation" ? foundations[suitOf(card)] : columns[target];

export function cardOf(node) {
  const card = node.closest?.("[data-card]")?.dataset.card;
  return card === undefined ? null : Number(card);
}

// The pieces of a card and of all that lies on it.
export function runFrom(card) {
  const { cards } = pileOf(pieceOf(card));
  return cards.slice(cards.indexOf(card)).map(pieceOf);
}

export function mark(name, nodes = []) {
  for (const node of board.querySelectorAll(`.${name}`)) node.classList.remove(name);
  for (const node of nodes) node.classList.add(name);
}

export function setPlace(node, x, y) {
  node.place = { x, y };
  node.style.translate = `${x}px ${y}px`;
}

// `motion` is "slide", "none", or "deal" for a new game, whose cards all come from the stock.
export function show(next = position, motion = "slide") {
  const focused = board.contains(document.activeElement) ? document.activeElement : null;
  const focusedPile = pileOf(focused);
  const before = position;
  position = next;
  if (motion === "deal") clear();
  if (prefersStillness()) motion = "none";
  layout = measureFelt();

  const wanted = placesOf(position);
  const leaving = new Map([...pieces].filter(([key]) => !wanted.has(key)));
  let dealt = 0;
  for (const [key, place] of wanted) {
    const isNew = !pieces.has(key);
    const piece = pieces.get(key) ?? makePiece(key);
    const fromStock = isNew && place.pile !== stock && (motion === "deal" || position.stock < before.stock);
    const from = fromStock ? layout.stock : piece.place;
    if (piece.parentNode !== place.pile.group || isNew) place.pile.group.append(piece);
    setPlace(piece, place.x, place.y);
    piece.style.zIndex = place.z;
    piece.classList.toggle("buried", Boolean(place.buried));
    piece.classList.toggle("covered", Boolean(place.covered));
    if (typeof key === "number") piece.ariaHidden = Boolean(place.buried);
    if (motion === "none") continue;
    const delay = fromStock ? dealt++ * (motion === "deal" ? 20 : 40) : 0;
    if (from && (from.x !== place.x || from.y !== place.y)) slide(piece, from, place, delay);
    if (isNew && place.pile !== stock && (typeof key === "number" || !fromStock)) turnOver(piece, delay);
  }
  for (const [key, piece] of leaving) {
    pieces.delete(key);
    const returnsToStock = typeof key === "number" && position.stock > before.stock && motion === "slide";
    if (returnsToStock) returnToStock(piece);
    else piece.remove();
  }

  drawPiles();
  if (focused && document.activeElement !== focused) {
    (focused.isConnected && !focused.matches(".buried") ? focused : topOf(focusedPile)).focus({ preventScroll: true });
  }
  if (!board.querySelector("[tabindex='0']:not(.buried)")) stock.slot.tabIndex = 0;
}

// Scrolls as little as it can. If not all of them fit, the first is the one in sight.
export function bringIntoSight(nodes, { zoomOut = false } = {}) {
  fitFelt();
  const span = (axis) => Math.max(...nodes.map(({ place }) => place[axis])) - Math.min(...nodes.map(({ place }) => place[axis]));
  if (zoomOut && (span("x") + layout.cardWidth > felt.clientWidth || span("y") + layout.cardHeight / 2 > felt.clientHeight)) {
    zoomedOut = true;
    fitFelt();
  }
  const within = (value, least, most) => Math.min(Math.max(value, least), most);
  for (const { place } of [...nodes].reverse()) {
    felt.scrollLeft = within(felt.scrollLeft, place.x + layout.cardWidth - felt.clientWidth, place.x);
    felt.scrollTop = within(felt.scrollTop, place.y + layout.cardHeight / 2 - felt.clientHeight, place.y);
  }
}

export function restoreZoom() {
  zoomedOut = false;
  fitFelt();
}

// When the focused control has just been hidden, the keyboard goes on from the board.
export function rescueFocus(hadFocus = document.activeElement !== document.body) {
  const focused = document.activeElement;
  const isLost = focused === document.body || !focused.getClientRects().length;
  if (hadFocus && isLost) board.querySelector("[tabindex='0']")?.focus({ preventScroll: true });
}

export function celebrate() {
  if (prefersStillness()) return;
  const height = layout.height - 110; // above the banner
  for (const [card, piece] of pieces) {
    const angle = (2 * Math.PI * card) / 52;
    const reach = 0.36 * Math.min(layout.width, height);
    const x = (layout.width - layout.cardWidth) / 2 + reach * Math.sin(angle);
    const y = (height - layout.cardHeight) / 2 - reach * Math.cos(angle);
    const ring = { translate: `${x}px ${y}px`, rotate: `${angle}rad`, scale: 0.6, easing: "ease-in-out" };
    const frames = [{ offset: 0, easing: "ease-out" }, { ...ring, offset: 0.25 }, { ...ring, offset: 0.75 }];
    piece.animate(frames, { duration: 3200, delay: SLIDE + 45 * (12 - (card % 13)) });
  }
}

export function shake(nodes) {
  if (prefersStillness()) return;
  const frames = [0, -5, 5, -3, 0].map((shift) => ({ transform: `translateX(${shift}px)` }));
  for (const node of nodes) node.animate(frames, 260);
}

function measureFelt() {
  const zoom = Math.min(settings.zoom / 100, zoomedOut ? 1 : Infinity);
  const lent = document.querySelector("footer").offsetTop - felt.getBoundingClientRect().bottom; // to the hint;
  return layOut(felt.clientWidth, felt.clientHeight, zoom, position, lent);
}

function fitFelt() {
  if (JSON.stringify(measureFelt()) !== JSON.stringify(layout)) show(position, "none");
}

function placesOf({ columns: faceUp, face_down, foundations: ranks, rounds_left }) {
  const places = new Map();
  for (let round = 0; round < rounds_left; round++) {
    const x = Math.round(layout.stock.x + round * 0.14 * layout.cardWidth);
    places.set(`stock ${round}`, { pile: stock, x, y: layout.stock.y, z: round + 1 });
  }
  foundations.forEach((pile, suit) => {
    pile.cards = Array.from({ length: ranks[suit] }, (_, index) => 13 * suit + index);
    pile.cards.forEach((card, index) => {
      places.set(card, { pile, ...layout.foundations[suit], z: index + 1, buried: index < ranks[suit] - 1 });
    });
  });
  columns.forEach((pile, column) => {
    pile.cards = faceUp[column];
    fanOut(layout, column, face_down[column], pile.cards.length).forEach((y, index) => {
      const key = pile.cards[index - face_down[column]] ?? `column ${column} ${index}`;
      places.set(key, { pile, x: layout.columns[column].x, y, z: index + 1, covered: key !== pile.cards.at(-1) });
    });
  });
  return places;
}

function drawPiles() {
  board.style.setProperty("--card-width", `${layout.cardWidth}px`);
  board.style.setProperty("--card-height", `${layout.cardHeight}px`);
  board.style.width = `${layout.width}px`;
  board.style.height = `${layout.scrollHeight}px`;
  board.classList.toggle("small", layout.small);
  board.classList.toggle("scrolls", layout.width > felt.clientWidth || layout.scrollHeight > layout.height);

  const draw = ({ group, slot, cards }, { x, y }, label) => {
    setPlace(slot, x, y);
    group.ariaLabel = label;
    slot.ariaLabel = `${label}, empty`;
    slot.ariaHidden = cards.length > 0;
  };
  draw(stock, layout.stock, "Stock");
  stock.slot.style.setProperty("--rounds", Math.max(position.rounds_left - 1, 0));
  if (position.stock) stock.slot.ariaLabel = `Deal from the stock, ${counted(position.rounds_left, "round")} left`;
  foundations.forEach((pile, suit) => draw(pile, layout.foundations[suit], `${capital(SUITS[suit])} foundation`));
  columns.forEach((pile, column) => {
    const hidden = position.face_down[column];
    draw(pile, layout.columns[column], `Column ${column + 1}${hidden ? `, ${hidden} face down` : ""}`);
  });
}

function makePiece(key) {
  const piece = element("div", { className: "card" });
  if (typeof key === "number") {
    Object.assign(piece, { role: "button", tabIndex: -1, ariaLabel: cardName(key), innerHTML: face(key) });
    piece.dataset.card = key;
  } else {
    piece.classList.add("back");
  }
  pieces.set(key, piece);
  return piece;
}

function clear() {
  for (const piece of pieces.values()) piece.remove();
  pieces.clear();
}

function slide(piece, from, to, delay = 0) {
  // A column that only closes up must not rise above a card that is landing on it.
  const closesUp = from.x === to.x && Math.abs(from.y - to.y) < layout.cardHeight;
  const zIndex = to.z + (closesUp ? 0 : IN_THE_AIR);
  const timing = { duration: SLIDE, delay, easing: "cubic-bezier(.25, .7, .3, 1)", fill: "backwards" };
  // Apart, because the browser moves a card without repainting only if nothing else changes with it.
  piece.animate({ zIndex: [zIndex, zIndex] }, timing);
  return piece.animate({ translate: [from, to].map(({ x, y }) => `${x}px ${y}px`) }, timing);
}

function turnOver(piece, delay) {
  piece.animate({ transform: ["scaleX(0)", "none"] }, { duration: SLIDE, delay, easing: "ease-out", fill: "backwards" });
}

function returnToStock(piece) {
  const back = element("div", { className: "card back" });
  piece.remove();
  board.append(back);
  slide(back, piece.place, { ...layout.stock, z: 0 }).onfinish = () => back.remove();
}

new ResizeObserver(fitFelt).observe(felt);
