// Cards, moves and games in words.

const RANKS = ["Ace", "2", "3", "4", "5", "6", "7", "8", "9", "10", "Jack", "Queen", "King"];
export const SUITS = ["clubs", "diamonds", "hearts", "spades"];

export const rankOf = (card) => (card % 13) + 1;
export const suitOf = (card) => Math.floor(card / 13);
export const cardName = (card) => `${RANKS[card % 13]} of ${SUITS[suitOf(card)]}`;
export const cardSign = (card) => (RANKS[card % 13].length > 2 ? RANKS[card % 13][0] : RANKS[card % 13]) + "♣♦♥♠"[suitOf(card)] + "\ufe0e";
export const cardCode = (card) => "A23456789TJQK"[card % 13] + "CDHS"[suitOf(card)];
export const isRed = (card) => suitOf(card) === 1 || suitOf(card) === 2;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export function moveText({ card, target }) {
  if (target === "stock") return "Deal from the stock";
  return `${cardName(card)} to ${target === "foundation" ? "its foundation" : `column ${target + 1}`}`;
}

export function timeText(seconds) {
  const whole = Math.floor(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

// A level describes a deal only the first time that it is played.
export const levelText = ({ level, unseen }) => (level === "retry" ? "Retry" : !unseen ? "Seen before" : level === "number" ? "" : capital(level));

export function dealText(game) {
  const parts = game.outside ? ["Another table"] : [`Deal ${game.deal}`, levelText(game)];
  return [...parts, capital(game.rules)].filter(Boolean).join(" · ");
}

export const shareText = (share) => `${Math.round(100 * Math.min(1, Math.max(0, share)))}%`;

// A heading and a detail. Only a certainty is called 0% or 100%.
export function chanceText({ chance, interval, certain }) {
  if (certain) return certain === "won" ? ["A certain win", "whatever is hidden"] : ["No chance of a win", "whatever is hidden"];
  const [low, high] = interval.map((share) => Math.round(100 * share));
  const whole = Math.round(100 * chance);
  return [`${whole < 1 ? "Under 1" : whole > 99 ? "Over 99" : whole}% to win`, low < high ? `between ${low} and ${high}%` : ""];
}

export function resultText({ status, first_help }) {
  if (status === "won") return first_help ? "Won with help" : "Won";
  return { playing: "On the table", stuck: "No move left", abandoned: "Given up" }[status];
}

export function endingText(ending, home) {
  const reason = { resigned: "Resigned", stuck: "No move left", capped: "Too many moves", abandoned: "Given up" };
  return reason[ending] ? `${reason[ending]}, with ${counted(home, "card")} home` : "Won";
}
