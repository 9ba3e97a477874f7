// Where everything lies, in pixels, for a table of a given size.

const ASPECT = 1.4;
const WIDEST_CARD = 170;
const SMALL_CARD = 76; // narrower cards get a larger index and one large pip

// Fans, as shares of a card's height. Below the tightest, the index would be covered.
const FAN = { roomy: 0.31, tightest: 0.245 };
const SMALL_FAN = { roomy: 0.46, tightest: 0.315 };
const FACE_DOWN_FAN = { roomy: 0.11, tightest: 0.05 };

const LEAST_IN_SIGHT = 0.45; // of the last card of a long column
const SHRINKING = [1, 0.9, 0.8, 0.7];

// A column that is too long makes all cards smaller, unless the person has zoomed in. Then it scrolls.
// `lent` is height that a panel has taken for a while, which changes the fans but not the cards.
export function layOut(width, height, zoom, { columns, face_down }, lent) {
  let layout;
  for (const share of zoom > 1 ? [1] : SHRINKING) {
    layout = { ...measure(width, height + Math.round(lent), zoom * share), height };
    const tops = columns.flatMap((cards, column) => fanOut(layout, column, face_down[column], cards.length));
    const lowest = Math.max(layout.foundations[3].y, ...tops);
    if (lowest + LEAST_IN_SIGHT * layout.cardHeight <= height) return { ...layout, scrollHeight: height };
    layout.scrollHeight = lowest + layout.cardHeight + 6;
  }
  return layout;
}

// The stock and foundations lie above the columns, or beside them where that costs the cards no size.
function measure(width, height, zoom) {
  const gapShare = width < 600 ? 0.07 : 0.15;
  const spanOf = (cards) => cards + (cards + 1) * gapShare;
  const above = Math.min(width / spanOf(7), height / (4.3 * ASPECT), WIDEST_CARD);
  const beside = Math.min(width / spanOf(9.25), height / (3.45 * ASPECT), WIDEST_CARD);
  const suitsBeside = beside > 0.95 * above;

  const cardWidth = Math.max(24, Math.floor((suitsBeside ? beside : above) * zoom));
  const isBeside = suitsBeside && cardWidth * spanOf(9.25) <= width + 1; // zoomed in, the columns come first
  const cardHeight = Math.round(cardWidth * ASPECT);
  const gap = cardWidth * gapShare;
  const fullWidth = Math.max(width, Math.floor(cardWidth * spanOf(isBeside ? 9.25 : 7)));
  const left = (fullWidth - cardWidth * spanOf(isBeside ? 9.25 : 7)) / 2 + gap;
  const top = Math.max(gap, 10);
  const across = (slots) => Math.round(left + slots * (cardWidth + gap));
  const down = (rows) => Math.round(top + rows * (cardHeight + gap));

  return {
    width: fullWidth,
    cardWidth,
    cardHeight,
    small: cardWidth < SMALL_CARD,
    stock: { x: across(0), y: down(0) },
    foundations: [0, 1, 2, 3].map((suit) =>
      isBeside ? { x: across(suit % 2), y: down(1 + (suit >> 1)) } : { x: across(3 + suit), y: down(0) },
    ),
    columns: [0, 1, 2, 3, 4, 5, 6].map((column) =>
      isBeside ? { x: across(2.25 + column), y: down(0) } : { x: across(column), y: down(1) + Math.round(top / 2) },
    ),
  };
}

// The y of each card of a column. A long one closes up as far as it stays readable.
export function fanOut(layout, column, faceDown, faceUp) {
  const { cardHeight, height, small } = layout;
  const start = layout.columns[column].y;
  const fan = small ? SMALL_FAN : FAN;
  const length = (state) => faceDown * FACE_DOWN_FAN[state] + Math.max(faceUp - 1, 0) * fan[state];
  const room = (height - start - 8) / cardHeight - 1;
  const slack = (room - length("tightest")) / (length("roomy") - length("tightest") || 1);
  const step = ({ roomy, tightest }) => cardHeight * (tightest + (roomy - tightest) * Math.min(1, Math.max(0, slack)));
  return Array.from({ length: faceDown + faceUp }, (_, index) =>
    Math.round(start + Math.min(index, faceDown) * step(FACE_DOWN_FAN) + Math.max(index - faceDown, 0) * step(fan)),
  );
}
