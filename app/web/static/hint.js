// The hint: a whole line up to the next new card, which the panel follows as it is played.

import { bringIntoSight, mark, rescueFocus, restoreZoom, runFrom, stock, targetPile, topOf } from "./board.js";
import { byId, element } from "./dom.js";
import { say, toast } from "./notices.js";
import { shortCard } from "./picker.js";
import * as session from "./session.js";
import { chanceText, moveText } from "./words.js";

const panel = byId("hint-panel");

let thinking = null; // the state that a hint is being worked out for, and how to drop it
let advice = null;

// A line as a list of short moves, such as "7♣ onto 8♦".
export function lineItems(line) {
  return line.map((move) => {
    const { card, target, onto } = move;
    const where = target === "foundation" ? [" home"] : onto === null ? [` to column ${target + 1}`] : [" onto ", shortCard(onto)];
    const short = element("span", { ariaHidden: true }, ...(card === null ? [element("b", {}, "Deal")] : [shortCard(card), ...where]));
    return element("li", {}, short, element("span", { className: "unseen" }, moveText(move)));
  });
}

// Shows `line` under `heading`, and lights its move number `next` on the board.
export function showLine(heading, detail, line, next = 0) {
  const items = lineItems(line);
  items.slice(0, next).forEach((item) => item.classList.add("played"));
  byId("hint-chance").textContent = heading;
  byId("hint-detail").textContent = detail;
  byId("hint-line").replaceChildren(...items);
  byId("hint-play").hidden = !line.length || session.isAway();
  panel.hidden = false;
  if (!line.length) return;

  const move = line[next];
  const from = move.card === null ? [stock.slot] : runFrom(move.card);
  const to = move.card === null ? [] : [topOf(targetPile(move))];
  items[next].ariaCurrent = "step";
  byId("hint-line").scrollTop = items[next].offsetTop - items[0].offsetTop;
  mark("hinted", from);
  mark("hint-target", to);
  bringIntoSight([from[0], ...to], { zoomOut: true });
}

export function closeHint() {
  thinking?.requests.abort();
  thinking = advice = null;
  if (panel.hidden) return;
  panel.hidden = true;
  mark("hinted");
  mark("hint-target");
  restoreZoom();
  rescueFocus();
}

const stepAt = (game) => (game.id === advice?.game.id ? advice.line.findIndex(({ key }) => key === game.key) : -1);

function showAdvice() {
  const { line, certain } = advice;
  const words = line.length || certain ? chanceText(advice) : ["No way on was found", "though you can still move"];
  showLine(...words, line, stepAt(session.current()));
}

// The search runs beside the game: a move does not wait for it, and drops it.
export async function hint() {
  if (!(await session.settled())) return;
  const shown = session.playable();
  if (!shown) return session.explainNoGame();
  if (!shown.legal.length) return toast(shown.why_stuck ?? "This game is won.");
  if (thinking || document.querySelector("#confirm-dialog[open]")) return;
  if (!(await session.acceptsHelp("Take a hint?", "Show the hint"))) return;
  closeHint();
  const requests = new AbortController();
  const { signal } = requests;
  thinking = { shown, requests };
  toast();
  showLine("Thinking…", "", []);
  say("Thinking…");
  try {
    await session.askAbout(shown, "hint", { prepare: true }, { signal });
    const answer = await session.takeHint(signal);
    if (signal.aborted) return;
    if (!answer) return closeHint();
    [thinking, advice] = [null, answer];
    showAdvice();
    say(`Hint: ${[...answer.line.map(moveText), byId("hint-chance").textContent, byId("hint-detail").textContent].join(". ")}`);
  } catch (error) {
    if (signal.aborted) return;
    closeHint();
    // Our own move may have made the request stale.
    await session.settled();
    if (session.isShowing(shown)) session.report(error);
  }
}

async function playLine() {
  const playing = advice;
  for (const move of playing.line.slice(stepAt(session.current()))) {
    if (advice !== playing || move.key !== session.current().key) return;
    await session.play(move, move === playing.line.at(-1) ? undefined : false);
  }
}

function follow(game) {
  if (!session.playable()) closeHint();
  else if (thinking) session.isShowing(thinking.shown) || closeHint();
  else if (stepAt(game) >= 0) showAdvice();
  else closeHint();
}

let advised = null; // at another table, each position gets advice once without being asked

session.onUpdate((game) => {
  if (thinking || advice) follow(game);
  if (!game.outside || !session.playable() || (advised && session.isShowing(advised))) return;
  advised = game;
  if (!thinking && !advice && game.legal.length) hint();
});

byId("hint-play").onclick = playLine;
byId("hint-close").onclick = closeHint;
