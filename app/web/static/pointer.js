// Dragging and tapping, with a mouse, a finger or a pen.

import { board, cardOf, columns, foundations, pileOf, runFrom, setPlace, show, targetPile } from "./board.js";
import { activate, canLift, hold, movesOf, send } from "./hand.js";

const SLOP = 7; // pixels that a tap may wander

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

// The legal move whose pile the card covers most, unless it still lies mainly over its own.
function landing({ card, pieces }) {
  const box = pieces[0].getBoundingClientRect();
  const covered = (pile) => overlap(box, areaOf(pile));
  const share = (move) => Math.max(...(move.target === "foundation" ? foundations : [targetPile(move)]).map(covered));
  const [best] = movesOf(card).sort((first, second) => share(second) - share(first));
  return best && share(best) > covered(pileOf(pieces[0])) ? best : null;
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

function release(event) {
  if (press?.id !== event.pointerId) return;
  const { card, pieces, node } = press;
  const completed = event.type === "pointerup";
  const move = completed && pieces?.[0].isConnected && landing(press);
  const isTap = completed && !pieces && !press.wandered;
  press = null;
  if (isTap) activate(node, pileOf(node) ?? pileAt(event.clientX, event.clientY));
  if (!pieces) return;
  for (const piece of pieces) piece.classList.remove("dragged");
  if (move) {
    send(card, move.target);
  } else {
    hold(null);
    show();
  }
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
  addEventListener("pointercancel", release);

  // A screen reader clicks without a pointer.
  board.addEventListener("click", (event) => event.detail === 0 && !event.pointerType && activate(event.target));
}
