// The part of a review that judges each decision by what the person could see.

import { chanceChart } from "./chart.js";
import { button, byId, element } from "./dom.js";
import { closeHint, lineItems, showLine } from "./hint.js";
import { errorText } from "./notices.js";
import { playAgain } from "./starting.js";
import { capital, counted, shareText } from "./words.js";

const points = (value) => counted(Math.round(Math.abs(value)), "point");

function summaryText({ chance, luck, decisions }) {
  const mistakes = decisions.filter(({ mistake }) => mistake);
  const cost = mistakes.reduce((sum, { before, after }) => sum + 100 * (before - after), 0);
  const play = mistakes.length ? `You made ${counted(mistakes.length, "clear mistake")}, which cost ${points(cost)}.` : "You made no clear mistake.";
  const cards = Math.abs(luck) < 0.5 ? "Your luck was even." : `The cards that came ${luck < 0 ? "took" : "gave you"} ${points(luck)}.`;
  return `The planner would win this opening ${shareText(chance)} of the time. ${play} ${cards}`;
}

const lineRow = (label, line) => element("div", { className: "told" }, element("small", {}, label), line.length ? element("ol", { className: "line" }, ...lineItems(line)) : "stopped here");

function mistakeEntry(game, { mistake, step, before, after, kind, played, better }, replay) {
  const differs = better.findIndex((move, index) => move.action !== played[index]?.action);
  const parting = step + Math.max(differs, 0);
  const onFrame = (shown) =>
    step <= shown && shown <= parting ? showLine("The better line", `${shareText(before)} to win, not ${shareText(after)}`, better, shown - step) : closeHint();
  const show = button("Show", () => replay({ line: "own" }, "Your game", { step: parting, playing: false, onFrame }));
  const retry = button("Retry", () => playAgain(game, parting));
  [show.ariaLabel, retry.ariaLabel] = [`Show mistake ${mistake}`, `Retry from mistake ${mistake}`];
  const title = element("b", {}, element("span", { className: "badge" }, mistake), capital(kind));
  const text = element("p", {}, title, element("small", {}, `At move ${parting + 1} your chance fell from ${shareText(before)} to ${shareText(after)}.`));
  return element("div", { className: "entry" }, text, show, retry, lineRow("You", played), lineRow("Better", better));
}

export async function showCoaching(game, { ask, signal }, replay) {
  const summary = Object.assign(byId("coach-summary"), { className: "working", textContent: "Judging your decisions…" });
  byId("coach-figure").hidden = true;
  byId("coach-mistakes").replaceChildren();
  let review;
  try {
    review = await ask("review", { game: game.id });
  } catch (error) {
    if (!signal.aborted) Object.assign(summary, { className: "warning", textContent: errorText(error) });
    return;
  }
  Object.assign(summary, { className: "", textContent: review.moves ? summaryText(review) : "You made no move, so there is nothing to judge." });
  if (!review.moves) return;
  const entries = review.decisions.filter(({ mistake }) => mistake).map((each) => mistakeEntry(game, each, replay));
  const goTo = (mistake) => entries[mistake - 1].querySelector("button").focus();
  byId("coach-figure").hidden = false;
  byId("coach-chart").replaceChildren(chanceChart(review, summary.clientWidth, "Your chance of a win through the game", goTo));
  byId("coach-mistakes").replaceChildren(...entries);
}
