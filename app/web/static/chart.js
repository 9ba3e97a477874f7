// The chance of a win through a game: it falls at a mistake, and rises or falls with each new card.

const SVG = "http://www.w3.org/2000/svg";
const HEIGHT = 150;
const MARGIN = { left: 38, right: 12, top: 12, bottom: 22 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// `onMistake` is given the number of a mistake whose mark is tapped.
export function chanceChart({ decisions, moves }, width, label, onMistake) {
  const x = (step) => MARGIN.left + ((width - MARGIN.left - MARGIN.right) * step) / Math.max(moves, 1);
  const y = (chance) => MARGIN.top + (HEIGHT - MARGIN.top - MARGIN.bottom) * (1 - Math.min(1, Math.max(0, chance)));
  const line = (kind, [x1, y1], [x2, y2]) => shape("line", { class: kind, x1, y1, x2, y2 });
  const text = (at, anchor, words) => shape("text", { x: at[0], y: at[1], "text-anchor": anchor }, words);

  const frame = [0, 0.5, 1].flatMap((chance) => [
    line("grid", [x(0), y(chance)], [x(moves), y(chance)]),
    text([x(0) - 5, y(chance) + 4], "end", `${100 * chance}%`),
  ]);
  frame.push(text([x(0), HEIGHT - 5], "start", "Start"), text([x(moves), HEIGHT - 5], "end", `Move ${moves}`));

  const [path, marks] = [[], []];
  for (const { step, end, harm, before, after, then, mistake, bad_luck } of decisions) {
    const [from, to, next] = [[x(step), y(before)], [x(end), y(after)], [x(end), y(then)]];
    const [top, foot] = mistake ? [[x(harm), y(before)], [x(Math.min(harm + 1, end)), y(after)]] : [from, to];
    path.push(line("play", from, top), line(mistake ? "mistake" : "play", top, foot), line("play", foot, to), line(bad_luck ? "bad-luck" : "play", to, next));
    if (bad_luck) marks.push(shape("path", { class: "bad-luck", d: `M${next[0] - 5} ${next[1] - 7}h10l-5 9z` }));
    if (mistake) {
      const [cx, cy] = [(top[0] + foot[0]) / 2, (top[1] + foot[1]) / 2];
      const mark = shape("g", { class: "mistake" }, shape("circle", { cx, cy, r: 9 }), text([cx, cy + 4], "middle", mistake));
      mark.onclick = () => onMistake(mistake);
      marks.push(mark);
    }
  }
  return shape("svg", { class: "chart", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label }, ...frame, ...path, ...marks);
}
