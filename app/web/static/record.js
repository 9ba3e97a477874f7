// The person's wins, times and moves, beside the agents on the same deals.

import { askerFor } from "./api.js";
import { openDialog } from "./dialogs.js";
import { button, byId, element } from "./dom.js";
import { errorText, progressText } from "./notices.js";
import { openReview } from "./review.js";
import { capital, levelText, percent, resultText, timeText } from "./words.js";

function row(heading, ...cells) {
  return element("tr", {}, element("th", { scope: "row" }, heading), ...cells.map((cell) => element("td", {}, cell)));
}

function standing({ name, wins, games, interval }) {
  if (!games) return row(name, "0 of 0", "–", "–");
  return row(name, `${wins} of ${games}`, percent(wins / games), interval.map((share) => Math.round(100 * share)).join(" to ") + "%");
}

function tiles({ played, won, best_seconds, mean_seconds, fewest_moves, mean_moves }) {
  const shown = (value, format) => (value === null ? "–" : format(value));
  const values = {
    Played: played,
    Won: won,
    "Best time": shown(best_seconds, timeText),
    "Average time": shown(mean_seconds, timeText),
    "Fewest moves": shown(fewest_moves, Math.round),
    "Average moves": shown(mean_moves, Math.round),
  };
  return Object.entries(values).map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
}

function gameRow(game, agents) {
  const name = game.closed ? button(game.deal, () => openReview(game, agents)) : game.deal;
  const kind = levelText(game) || "By number";
  return row(element("span", {}, name, element("small", {}, kind)), resultText(game), game.moves, timeText(game.seconds));
}

// Adds a page of games to the list, and offers the next if there is one.
function listGames({ games, earlier }, askFor, agents) {
  const list = byId("record-games");
  list.append(...games.map((game) => gameRow(game, agents)));
  byId("record-earlier").hidden = !earlier;
  byId("record-count").textContent = `These are the latest ${list.children.length} of your ${list.children.length + earlier} games.`;
  const more = async () => {
    byId("record-more").onclick = null;
    try {
      listGames(await askFor(games.at(-1).id), askFor, agents);
    } catch (error) {
      if (error.name !== "AbortError") [byId("record-count").textContent, byId("record-more").onclick] = [errorText(error), more];
    }
  };
  byId("record-more").onclick = more;
}

// A row that shows how far its answer has come, and then the answer or why there is none.
function pendingRow(name, cells, request, rowFor) {
  const waiting = row(name, "Waiting…");
  const cell = Object.assign(waiting.lastChild, { colSpan: cells, className: "working" });
  request((progress) => (cell.textContent = progressText(progress))).then(
    (answer) => waiting.replaceWith(rowFor(answer)),
    (error) => Object.assign(cell, { className: "", textContent: errorText(error) }),
  );
  return waiting;
}

function pointsRow({ name, points, interval, kind }) {
  const range = interval ? ` (${interval.map((end) => end.toFixed(0).replace("-0", "0").replace("-", "−")).join(" to ")})` : "";
  return row(name, points.toFixed(1).replace("-", "−") + range, kind ? capital(kind.words) : "–");
}

// The person's games are judged first, and then each agent's in turn, from the last named.
function fillPoints(ask, rules, games, agents) {
  const [advice, table] = [byId("record-advice"), byId("record-points")];
  byId("record-coach").hidden = !games;
  byId("record-coach-heading").textContent = `Skill apart from luck, over your last ${games === 1 ? "game" : `${games} games`}`;
  advice.textContent = "";
  table.replaceChildren();
  if (!games) return;

  let turn = Promise.resolve();
  const inTurn = (agent) => (onProgress) => {
    const answer = turn.then(() => ask("points", { rules, agent }, onProgress));
    turn = answer.catch(() => {});
    return answer;
  };
  const ownRow = ({ kind, ...rest }) => {
    advice.textContent = kind ? `What costs you most is ${kind.words}: ${kind.points.toFixed(1)} points a game.` : "No kind of mistake stands out.";
    return pointsRow({ ...rest, kind, name: "You" });
  };
  table.append(pendingRow("You", 2, inTurn(), ownRow), ...[...agents].reverse().map((agent) => pendingRow(agent, 2, inTurn(agent), pointsRow)));
}

async function exportGames(ask, rules) {
  try {
    const href = URL.createObjectURL(new Blob([(await ask("export", { rules })).log], { type: "text/csv" }));
    element("a", { href, download: `easthaven-${rules}.csv` }).click();
  } catch (error) {
    Object.assign(byId("record-notice"), { hidden: false, className: "warning", textContent: errorText(error) });
  }
}

async function fill(agents) {
  const { ask, signal } = askerFor(byId("record-dialog"));
  const rules = byId("record-rules").value;
  const notice = Object.assign(byId("record-notice"), { hidden: false, className: "working", textContent: "Reading your games…" });
  byId("record-body").hidden = true;
  try {
    const { totals, rows, restarted, judged, ...latest } = await ask("record", { rules });
    const agentRow = (agent, allow) => pendingRow(agent, 3, (onProgress) => ask("standing", { rules, agent, allow }, onProgress), standing);
    const beside = (own, allow) => [standing({ ...own, name: capital(own.name) }), ...(own.games ? agents : []).map((agent) => agentRow(agent, allow))];
    byId("record-totals").replaceChildren(...tiles(totals));
    byId("record-games").replaceChildren();
    listGames(latest, (before) => ask("record", { rules, before }), agents);
    byId("record-standings").replaceChildren(...beside(rows[0]));
    byId("record-helped").replaceChildren(...beside(rows[1], "undos"));
    byId("record-restarted").replaceChildren(...(restarted ? beside(restarted, "restarts") : []));
    byId("record-export").parentNode.hidden = !totals.played;
    byId("record-export").onclick = () => exportGames(ask, rules);
    fillPoints(ask, rules, judged, agents);
    notice.hidden = true;
    byId("record-body").hidden = false;
  } catch (error) {
    if (!signal.aborted) Object.assign(notice, { className: "warning", textContent: errorText(error) });
  }
}

export function openRecord(rules, agents) {
  Object.assign(byId("record-rules"), { value: rules, onchange: () => fill(agents) });
  openDialog("record-dialog");
  fill(agents);
}
