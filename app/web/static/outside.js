// A game at another table. The browser keeps its positions, so it never reaches the record.

import { ask } from "./api.js";
import { askForCards } from "./new-cards.js";
import { FOR_THIS_TAB, keep, recall } from "./storage.js";

let games = 0;

// { rules, texts, at }: each position so far as text, and which of them is on the board.
export const keptGame = () => recall("another-table");

// Whether this tab had it on the board when the page was last loaded.
export const wasOnBoard = () => Boolean(recall("at-another-table", FOR_THIS_TAB) && keptGame());

export function remember(history) {
  if (history) keep("another-table", history);
  keep("at-another-table", Boolean(history), FOR_THIS_TAB);
}

// Resolves to a state like that of a stored game, whose requests go through its own `ask`.
export const outsideGame = (history) => stateAt(history, `outside ${++games}`, 0);

async function stateAt(history, id, revision, described) {
  const { rules, texts, at } = history;
  const place = { rules, position: texts[at] };
  const go = (changes, answer) => stateAt({ ...history, ...changes }, id, revision + 1, answer);

  async function move({ action }) {
    let answer = await ask("position-move", { ...place, action });
    if (answer.needs) {
      const cards = await askForCards(answer.needs, answer.unseen, `${action} in ${place.position}`);
      if (!cards) return null;
      answer = await ask("position-move", { ...place, action, cards });
    }
    return go({ texts: [...texts.slice(0, at + 1), answer.text], at: at + 1 }, answer);
  }

  const commands = {
    move,
    undo: () => go({ at: at - 1 }),
    redo: () => go({ at: at + 1 }),
    hint: async (body, options) => ({ ...(await ask("position-hint", place, options)), game: state }),
    "why-not": (body) => ask("why-not", { ...place, ...body }),
  };
  const state = {
    ...(described ?? (await ask("position", place))),
    id,
    revision,
    rules,
    history,
    outside: true,
    moves: at,
    seconds: 0,
    can_undo: at > 0,
    can_redo: at < texts.length - 1,
    ask: (name, body, options) => commands[name](body, options),
  };
  return state;
}
