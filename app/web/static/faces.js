// The cards' faces, drawn on a 100 by 140 grid. All that a player needs is in the top 30.

import { isRed, rankOf, suitOf } from "./words.js";

// Clubs, diamonds, hearts and spades, 20 across, around the origin.
const SUIT_SHAPES = [
  "M0-10a4.7 4.7 0 0 1 3.7 7.6A4.7 4.7 0 1 1 1.2 4C1.4 7 2.2 8.8 4 10h-8C-2.2 8.8-1.4 7-1.2 4A4.7 4.7 0 1 1-3.7-2.4 4.7 4.7 0 0 1 0-10z",
  "M0-10.5Q3.5-4.5 8.5 0 3.5 4.5 0 10.5-3.5 4.5-8.5 0-3.5-4.5 0-10.5z",
  "M0 10C-3 5-10 1-10-4.2c0-6.3 8.2-7.3 10-1.3 1.8-6 10-5 10 1.3C10 1 3 5 0 10z",
  "M0-10.5C3-6 9.5-2.5 9.5 2.2c0 5.2-6.2 6-8.4 2.3C1.3 7.2 2.2 8.9 4 10h-8c1.8-1.1 2.7-2.8 2.9-5.5-2.2 3.7-8.4 2.9-8.4-2.3C-9.5-2.5-3-6 0-10.5z",
];

// For each count of pips: the heights of the pairs and of the single ones, from 0 to 1.
const PIPS = {
  2: [[], [0, 1]],
  3: [[], [0, 0.5, 1]],
  4: [[0, 1], []],
  5: [[0, 1], [0.5]],
  6: [[0, 0.5, 1], []],
  7: [[0, 0.5, 1], [0.25]],
  8: [[0, 0.5, 1], [0.25, 0.75]],
  9: [[0, 1 / 3, 2 / 3, 1], [0.5]],
  10: [[0, 1 / 3, 2 / 3, 1], [1 / 6, 5 / 6]],
};

// What sets each court card apart: hair behind the face, and what is worn in front of it.
const COURTS = {
  11: {
    behind: `<path class="hair" d="M34 66h32l2 20q-4 5-10 3H42q-6 2-10-3z"/>`,
    front: `<path class="gold" d="M56 58q6-17 24-15-3 14-20 19z"/>
      <path class="robe" d="M31 66q-3-14 17-14 22 0 21 14z"/><path class="gold" d="M33 64h34v5H33z"/>
      <path class="line" d="M46 86q4 2.5 8 0"/>`,
  },
  12: {
    behind: `<path class="hair" d="M35 64h30q7 14 6 25 4 8-3 14H32q-7-6-3-14-1-11 6-25z"/>`,
    front: `<path class="hair" d="M36 78q0-15 14-15t14 15q-10-3-14-10-4 7-14 10z"/>
      <path class="gold" d="m37 65-4-14 10 7 7-12 7 12 10-7-4 14q-13-3-26 0z"/>
      <g class="robe"><circle cx="33" cy="50" r="2.4"/><circle cx="50" cy="45" r="2.8"/><circle cx="67" cy="50" r="2.4"/></g>
      <path class="lips" d="M46 86q4-2 8 0-4 4-8 0z"/>`,
  },
  13: {
    behind: `<path class="grey" d="M34 65h32l3 22q-4 5-9 3H40q-5 2-9-3z"/>`,
    front: `<path class="grey" d="M37 80q4 6 13 3 9 3 13-3 2 18-13 26-15-8-13-26z"/>
      <path class="line" d="M46 89h8"/>
      <path class="gold" d="m34 68-3-22 10 9 9-13 9 13 10-9-3 22z"/>
      <g class="robe"><circle cx="41" cy="62.5" r="2"/><circle cx="50" cy="61" r="2.7"/><circle cx="59" cy="62.5" r="2"/></g>`,
  },
};

export function pip(suit, x, y, scale, kind = "pip") {
  return `<path class="${kind}" d="${SUIT_SHAPES[suit]}" transform="translate(${x} ${y}) scale(${scale})"/>`;
}

function pips(suit, count) {
  const [pairs, singles] = PIPS[count];
  const at = (x, height) => pip(suit, x, 51 + 70 * height, count > 6 ? 0.98 : 1.15);
  return [...pairs.flatMap((height) => [at(26, height), at(74, height)]), ...singles.map((height) => at(50, height))].join("");
}

function court(suit, rank) {
  const { behind, front } = COURTS[rank];
  return `<rect class="panel" x="8" y="37" width="84" height="95" rx="5"/>${behind}
    <path class="robe" d="M16 132q0-30 26-35h16q26 5 26 35z"/>
    <path class="gold" d="m42 96 8 9 8-9 10 4-18 13-18-13z"/>
    <path class="skin" d="M44 88h12l2 8-8 9-8-9z"/><ellipse class="skin" cx="50" cy="77" rx="13" ry="15.5"/>
    <g class="eyes"><circle cx="44.5" cy="76.5" r="1.5"/><circle cx="55.5" cy="76.5" r="1.5"/></g>
    ${front}${pip(suit, 50, 122, 0.7, "emblem")}`;
}

export function face(card) {
  const [rank, suit] = [rankOf(card), suitOf(card)];
  const index = { 1: "A", 11: "J", 12: "Q", 13: "K" }[rank] ?? rank;
  const large = pip(suit, 50, 86, 3);
  const counted = () => `<g class="detailed">${pips(suit, rank)}</g><g class="plain">${large}</g>`;
  return `<svg class="face ${isRed(card) ? "red" : "black"}" viewBox="0 0 100 140" aria-hidden="true">
    <g class="picture">${rank === 1 ? large : rank > 10 ? court(suit, rank) : counted()}</g>
    <text class="index" x="7" y="29">${index}</text><g class="corner">${pip(suit, 80, 18, 1.2)}</g></svg>`;
}
