// Signs at the edges of a table that is larger than the screen. Each scrolls to what it hides.

import { board, columns } from "./board.js";
import { byId, prefersStillness } from "./dom.js";

const felt = byId("felt");

function draw() {
  const { left, right } = felt.getBoundingClientRect();
  const boxes = columns.map(({ slot }) => slot.getBoundingClientRect());
  const before = boxes.filter((box) => box.left + box.width / 4 < left).length;
  const after = boxes.filter((box) => box.right - box.width / 4 > right).length;
  Object.assign(byId("more-left"), { hidden: !before, textContent: `‹ ${before} more` });
  Object.assign(byId("more-right"), { hidden: !after, textContent: `${after} more ›` });
  byId("more-below").hidden = felt.scrollHeight - felt.scrollTop - felt.clientHeight < 20;
}

export function signEdges() {
  const directions = { "more-left": [-1, 0], "more-right": [1, 0], "more-below": [0, 1] };
  for (const [id, [across, down]] of Object.entries(directions)) {
    const behavior = prefersStillness() ? "instant" : "smooth";
    byId(id).onclick = () => felt.scrollBy({ left: 0.7 * across * felt.clientWidth, top: 0.7 * down * felt.clientHeight, behavior });
  }
  felt.addEventListener("scroll", draw);
  const observer = new ResizeObserver(draw);
  observer.observe(board);
  observer.observe(felt);
}
