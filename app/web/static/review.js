// After a game: what the solver and the agents make of its deal.

import { askerFor } from "./api.js";
import { showCoaching } from "./coach.js";
import { openDialog } from "./dialogs.js";
import { button, byId, element } from "./dom.js";
import { errorText } from "./notices.js";
import { openReplay } from "./replay.js";
import { openNewGame, playAgain } from "./starting.js";
import { capital, counted, dealText, endingText, moveText, resultText, shareText, timeText } from "./words.js";

const VERDICTS = {
  solved: ["This deal could be won.", "The solver found a way, seeing every card."],
  impossible: ["This deal could not be won.", "The solver proved it, seeing every card."],
  undecided: ["It is not known whether this deal can be won.", "The solver found neither a win nor a proof in time."],
};

export function entry(title, detail, ...buttons) {
  const text = element("p", {}, element("b", {}, title), element("small", {}, detail));
  return element("div", { className: "entry" }, text, ...buttons);
}

// A row that waits for its answer. Once the dialog is filled anew, a late answer goes nowhere.
function pending(list, title, answer, rowsFor) {
  const row = entry(title, "Thinking…");
  row.querySelector("small").className = "working";
  list.append(row);
  return answer
    .then(rowsFor, (error) => [entry(title, errorText(error))])
    .then((rows) => row.replaceWith(...rows));
}

function hindsightRow(game, { kind, step, move }, replay) {
  if (kind === "still_winnable") return entry("It could still be won when you stopped.", "No move of yours had lost it.");
  if (kind !== "move") return entry("It is not known where it was lost.", "The solver could not decide some of your positions.");
  return entry(
    `After move ${step} it could not be won any more.`,
    `${moveText(move)}. This is hindsight: the solver sees the hidden cards.`,
    button("Show", () => replay({ line: "own" }, "Your game", { step, playing: false })),
    button("Retry", () => playAgain(game, step - 1)),
  );
}

function gradeRow({ verdict, grade, chance, interval }) {
  if (verdict !== "solved") return entry("Not graded", verdict === "impossible" ? "Only a winnable deal has a grade." : "None of the players that grade deals won it.");
  const [low, high] = interval.map(shareText);
  return entry(`Grade: ${capital(grade)}`, `A mix of fair players wins it ${shareText(chance)} of the time, between ${low} and ${high}.`);
}

export async function openReview(game, agents) {
  const replay = (line, title, options) => openReplay(game, line, title, { ...options, onClose: () => openReview(game, agents) });
  const { ask, signal } = askerFor(byId("review-dialog"));
  const [verdicts, grades, results] = [byId("review-verdict"), byId("review-grade"), byId("review-agents")];
  byId("review-heading").textContent = resultText(game);
  byId("review-summary").textContent = `${dealText(game)} · ${counted(game.moves, "move")} · ${timeText(game.seconds)}`;
  byId("review-again").onclick = () => playAgain(game);
  byId("review-new").onclick = openNewGame;
  verdicts.replaceChildren();
  grades.replaceChildren();
  results.replaceChildren();
  byId("review-notice").hidden = byId("review-body").hidden = true;
  openDialog("review-dialog");

  // What keeps one part from being shown, such as a Retry in progress, keeps them all.
  try {
    await ask("replay", { game: game.id, line: "own", step: 0, prepare: true });
  } catch (error) {
    if (!signal.aborted) Object.assign(byId("review-notice"), { hidden: false, textContent: errorText(error) });
    return;
  }
  byId("review-body").hidden = false;
  showCoaching(game, { ask, signal }, replay);

  pending(verdicts, "Could it be won?", ask("verdict", { game: game.id }), ({ verdict, has_line }) => {
    if (verdict === "solved" && game.status !== "won") {
      const lost = ask("hindsight", { game: game.id });
      pending(verdicts, "Where was it lost?", lost, (found) => [hindsightRow(game, found, replay)]);
    }
    const line = button("Solver’s line", () => replay({ line: "solver" }, "The solver", { playing: false }));
    if (verdict === "solved" && !has_line) return [entry(VERDICTS.solved[0], "You or an agent won it, though the solver found no way in time.")];
    return [entry(...VERDICTS[verdict], ...(has_line ? [line] : []))];
  });

  pending(grades, "How hard is it?", ask("rating", { game: game.id }), (rating) => [gradeRow(rating)]);
  for (const agent of agents) {
    pending(results, agent, ask("agent-result", { game: game.id, agent }), ({ ending, home, moves }) => {
      const watch = button("Watch", () => replay({ line: "agent", agent }, agent));
      watch.ariaLabel = `Watch ${agent}`;
      const row = entry(agent, ending === "won" ? `Won in ${counted(moves, "move")}` : endingText(ending, home), watch);
      row.classList.add(ending === "won" ? "won" : "lost");
      return [row];
    });
  }
}
