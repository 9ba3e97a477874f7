// Dragging and tapping, with a mouse, a finger or a pen.

import { board, cardOf, columns, foundations, pileOf, runFrom, setPlace, show, targetPile } from "./board.js";
import { activate, canLift, hold, movesOf, refuse, send } from "./hand.js";
import { isSecondTap } from "./slips.js";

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

// The pile that the card covers most, whether or not it may go there.
function aimedAt({ pieces }) {
  const covered = (pile) => overlap(pieces[0].getBoundingClientRect(), areaOf(pile));
  const [best] = [...foundations, ...columns].sort((first, second) => covered(second) - covered(first));
  return covered(best) && best !== pileOf(pieces[0]) ? best : null;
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
  const dropped = completed && pieces?.[0].isConnected;
  const move = dropped && landing(press);
  const missed = dropped && !move && aimedAt(press);
  const { wandered } = press;
  press = null;
  if (!pieces) {
    if (completed && !wandered) activate(node, pileOf(node) ?? pileAt(event.clientX, event.clientY), isSecondTap());
    else if (completed && card !== null && node.isConnected) refuse(card);
    return;
  }
  for (const piece of pieces) piece.classList.remove("dragged");
  if (move) return send(card, move.target);
  hold(null);
  show();
  if (missed) refuse(card, missed.target);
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
