// The part of a review that judges each decision by what the person could see.

import { chanceChart } from "./chart.js";
import { button, byId, element } from "./dom.js";
import { closeHint, lineItems, showLine } from "./hint.js";
import { errorText } from "./notices.js";
import { playAgain } from "./starting.js";
import { capital, counted, shareText } from "./words.js";

const points = (value) => counted(Math.round(Math.abs(value)), "point");

// The figures are rounded so that they add up: the opening, less the decisions, plus the cards.
function summaryText({ chance, points: lost, taken_back, decisions }) {
  const mistakes = decisions.filter(({ mistake }) => mistake);
  const [opening, result] = [chance, decisions.at(-1).then].map((share) => Math.round(100 * share));
  const cost = Math.round(mistakes.reduce((sum, { before, after }) => sum + 100 * (before - after), 0));
  const rest = Math.round(lost) - cost;
  const luck = result - opening + cost + rest;
  const change = (what, loss) => Math.round(loss) && `${what} ${loss > 0 ? "cost" : "gained"} ${points(loss)}.`;
  return [
    `The planner would win this opening ${opening}% of the time.`,
    mistakes.length ? `You made ${counted(mistakes.length, "clear mistake")}, which cost ${points(cost)}.` : "You made no clear mistake.",
    change(mistakes.length ? "Your other decisions" : "Closer decisions", rest),
    luck ? `The cards that came ${luck < 0 ? "took" : "gave you"} ${points(luck)}.` : "Your luck was even.",
    `That makes ${result}%: ${result ? "a win" : "a loss"}.`,
    change("Apart from this, the lines that you took back", taken_back),
  ].filter(Boolean).join(" ");
}

const lineRow = (label, line) => element("div", { className: "told" }, element("small", {}, label), line.length ? element("ol", { className: "line" }, ...lineItems(line)) : "stopped here");

// `harm` moves came before the harmful one, and the better line begins with those of this decision.
function mistakeEntry(game, { mistake, step, harm, before, after, kind, played, better, better_chance }, replay) {
  const onFrame = (shown) =>
    step <= shown && shown <= harm ? showLine("The better line", `${shareText(better_chance)} to win, not ${shareText(after)}`, better, shown - step) : closeHint();
  const show = button("Show", () => replay({ line: "own" }, "Your game", { step: harm, playing: false, onFrame }));
  const retry = button("Retry", () => playAgain(game, harm));
  [show.ariaLabel, retry.ariaLabel] = [`Show mistake ${mistake}`, `Retry from mistake ${mistake}`];
  const title = element("b", {}, element("span", { className: "badge" }, mistake), capital(kind));
  const text = element("p", {}, title, element("small", {}, `At move ${harm + 1} your chance fell from ${shareText(before)} to ${shareText(after)}.`));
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
  const isJudged = review.decisions.length > 0;
  Object.assign(summary, { className: "", textContent: isJudged ? summaryText(review) : "You made no move, so there is nothing to judge." });
  if (!isJudged) return;
  const entries = review.decisions.filter(({ mistake }) => mistake).map((each) => mistakeEntry(game, each, replay));
  const goTo = (mistake) => entries[mistake - 1].querySelector("button").focus();
  byId("coach-figure").hidden = false;
  byId("coach-chart").replaceChildren(chanceChart(review, summary.clientWidth, "Your chance of a win through the game", goTo));
  byId("coach-mistakes").replaceChildren(...entries);
}
