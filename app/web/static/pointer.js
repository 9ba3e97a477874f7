// Dragging and tapping, with a mouse, a finger or a pen.

import { board, cardOf, columns, pileOf, piles, runFrom, setPlace, show } from "./board.js";
import { activate, canLift, hold, movesOf, refuse, send } from "./hand.js";
import { isSecondTap } from "./slips.js";

const SLOP = 7; // pixels that a tap may wander
const STRADDLE = 2 / 3; // a pile takes a card that covers it this much, beside the pile covered most

let press = null;

function overlap(first, second) {
  const across = Math.min(first.right, second.right) - Math.max(first.left, second.left);
  const down = Math.min(first.bottom, second.bottom) - Math.max(first.top, second.top);
  return Math.max(across, 0) * Math.max(down, 0);
}

// A column takes a card anywhere along its length, and below it.
function areaOf(pile) {
  const { left, right, top, bottom } = pile.slot.getBoundingClientRect();
  return { left, right, top, bottom: columns.includes(pile) ? Infinity : bottom };
}

// Where a dropped card is meant to go: the target that it covers most, or a legal one that it covers
// nearly as much. The foundations are one target. Null is its own pile, the stock or the bare felt.
function aimOf({ card, pieces }) {
  const box = pieces[0].getBoundingClientRect();
  const own = pileOf(pieces[0]).target;
  const covered = (target) => piles.reduce((sum, pile) => sum + (pile.target === target ? overlap(box, areaOf(pile)) : 0), 0);
  const mostCovered = (among) => among.map(({ target }) => target).sort((first, second) => covered(second) - covered(first))[0];
  const [most, legal] = [mostCovered(piles), mostCovered(movesOf(card))];
  if (!covered(most) || most === own) return null;
  if (covered(legal) >= STRADDLE * covered(most)) return legal;
  return most === "stock" ? null : most;
}

function pileAt(x, y) {
  return columns.find((pile) => {
    const { left, right, top } = areaOf(pile);
    return left <= x && x <= right && top <= y;
  });
}

function lift() {
  hold(press.card);
  press.pieces = runFrom(press.card);
  press.places = press.pieces.map(({ place }) => place);
  board.setPointerCapture(press.id);
  for (const piece of press.pieces) {
    piece.getAnimations().forEach((animation) => animation.finish());
    piece.classList.add("dragged");
    piece.style.zIndex = Number(piece.style.zIndex) + 400;
  }
}

export const isDragging = () => Boolean(press?.pieces);

function letGo() {
  for (const piece of press?.pieces ?? []) piece.classList.remove("dragged");
  press = null;
}

// Puts a dragged card back. The rest of the gesture does nothing.
export function cancelDrag() {
  const dragged = isDragging();
  letGo();
  if (!dragged) return;
  hold(null);
  show();
}

function release(event) {
  if (press?.id !== event.pointerId) return;
  const { card, pieces, node, wandered } = press;
  const aim = pieces?.[0].isConnected ? aimOf(press) : null;
  if (aim !== null && send(card, aim)) return letGo();
  cancelDrag();
  if (aim !== null) refuse(card, aim);
  else if (!wandered) activate(node, pileOf(node) ?? pileAt(event.clientX, event.clientY), isSecondTap());
  else if (!pieces && card !== null && node.isConnected) refuse(card);
}

export function listenToPointer() {
  board.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    const { pointerId: id, clientX: x, clientY: y, target: node } = event;
    press = { id, x, y, node, card: cardOf(node) };
  });

  board.addEventListener("pointermove", (event) => {
    if (press?.id !== event.pointerId) return;
    const [across, down] = [event.clientX - press.x, event.clientY - press.y];
    press.wandered ||= Math.hypot(across, down) > SLOP;
    if (press.wandered && !press.pieces && canLift(press.card)) lift();
    press.pieces?.forEach((piece, index) => setPlace(piece, press.places[index].x + across, press.places[index].y + down));
  });

  addEventListener("pointerup", release);
  addEventListener("pointercancel", ({ pointerId }) => pointerId === press?.id && cancelDrag());
  addEventListener("blur", cancelDrag);

  // A screen reader clicks without a pointer.
  board.addEventListener("click", (event) => event.detail === 0 && !event.pointerType && activate(event.target));
}
