"""Made-up late positions, small enough for an unpruned search. `rng` is a `random.Random`."""

from dataclasses import dataclass, replace

from easthaven_env import Deal, View, is_red, rank
from easthaven_env.core.moves import show
from easthaven_env.core.position import BASE, HOME, UNSEEN, lay, new_position
from easthaven_env.game import game_at
from easthaven_env.rules import Rules, rule_bits


@dataclass(frozen=True)
class Table:
    """Each column runs from its deepest card. Every card that is not named is home."""

    columns: list[list[int]]
    face_down: list[int]
    stock: list[int]

    def game(self, rules):
        rules = Rules.parse(rules)
        position = new_position()
        position["beneath"] = UNSEEN
        position["dealt"], position["rules"] = 31 - len(self.stock), rule_bits(rules)
        for card in set(range(52)).difference(self.stock, *self.columns):
            lay(position, card, HOME)
            position["foundation"][card // 13] += 1
        position["face_down"], position["top"] = self.face_down, range(BASE, BASE + 7)
        hidden = dict(enumerate(self.stock, 52 - len(self.stock)))
        for index, (column, face_down) in enumerate(zip(self.columns, self.face_down, strict=True)):
            hidden.update(enumerate(column[:face_down], 3 * index))
            for card in column[face_down:]:
                show(position, card, index)
        others = iter(set(range(52)) - set(hidden.values()))
        deal = Deal(hidden[slot] if slot in hidden else next(others) for slot in range(52))
        return game_at(View(position, rules), deal)

    def swapped(self, one, other):
        def swap(cards):
            return [other if card == one else one if card == other else card for card in cards]

        return replace(self, columns=list(map(swap, self.columns)), stock=swap(self.stock))


def small_table(rng):
    """Many cards home, some runs, and up to three rounds still to deal."""
    stock_size = rng.choice([0, 0, 3, 3, 10, 17])
    level = rng.randint(1, 8 - stock_size // 4)
    # With one colour far ahead little can be built, so that even the loosest rules have losses.
    red_ahead = rng.choice([0, 0, 0, 2, 5, 12])
    reached = [level + rng.randint(-2, 1) + red_ahead * is_red(13 * suit) for suit in range(4)]
    cards = [card for card in range(52) if rank(card) > reached[card // 13]]
    rng.shuffle(cards)
    stock = [cards.pop() for _ in range(stock_size)] if stock_size < len(cards) else []

    columns = [[] for _ in range(7)]
    in_runs = rng.random() * 0.7
    while cards:
        column = rng.choice(columns if all(columns) else [each for each in columns if not each])
        fitting = [card for card in cards if column and _builds_on(card, column[-1])]
        column.append(fitting[0] if fitting and rng.random() < in_runs else cards[0])
        cards.remove(column[-1])
    face_down = [rng.randint(0, max(0, min(2, len(column) - 1))) for column in columns]
    return Table(columns, face_down, stock)


def ever_easier(rng, table):
    """The table, and one after each swap, until the lowest cards of each column are on top."""
    tables = [table]
    spots = [(index, at) for index, column in enumerate(table.columns) for at in range(len(column))]
    for index, at in rng.sample(spots, len(spots)):
        column = tables[-1].columns[index]
        due = sorted(column, key=lambda card: (rank(card), card), reverse=True)[at]
        tables.append(tables[-1].swapped(column[at], due))
    return tables


def _builds_on(card, holder):
    return rank(card) + 1 == rank(holder) and is_red(card) != is_red(holder)
