// The person's wins, times and moves, beside the agents on the same deals.

import { askerFor } from "./api.js";
import { button, byId, element } from "./dom.js";
import { errorText } from "./notices.js";
import { openReview } from "./review.js";
import { capital, percent, resultText, timeText } from "./words.js";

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
  const kind = game.unseen ? (game.level === "number" ? "By number" : capital(game.level)) : "Seen before";
  return row(element("span", {}, name, element("small", {}, kind)), resultText(game), game.moves, timeText(game.seconds));
}

async function fill(agents) {
  const { ask, signal } = askerFor(byId("record-dialog"));
  const rules = byId("record-rules").value;
  const standings = byId("record-standings");
  const failure = (name) => (error) => row(name, errorText(error));
  try {
    const { totals, rows, games } = await ask("record", { rules });
    byId("record-totals").replaceChildren(...tiles(totals));
    byId("record-games").replaceChildren(...games.map((game) => gameRow(game, agents)));
    standings.replaceChildren(...rows.map((each) => standing({ ...each, name: capital(each.name) })));
    for (const agent of rows[0].games ? agents : []) {
      const filled = await ask("standing", { rules, agent }).then(standing, failure(agent));
      if (signal.aborted) return;
      standings.append(filled);
    }
  } catch (error) {
    if (!signal.aborted) standings.replaceChildren(failure("You")(error));
  }
}

export function openRecord(rules, agents) {
  Object.assign(byId("record-rules"), { value: rules, onchange: () => fill(agents) });
  byId("record-dialog").showModal();
  fill(agents);
}
