"""The rules once more, over plain lists. It shares no code with the package."""

from itertools import pairwise, product

from easthaven_env import Rules

ALL_RULES = [
    Rules(*fields)
    for fields in product(("runs", "single", "any"), ("any", "kings"), (True, False), (False, True))
]


def builds(card, on):
    is_red = [card // 13 in (1, 2), on // 13 in (1, 2)]
    return card % 13 + 1 == on % 13 and is_red[0] != is_red[1]


class NaiveGame:
    def __init__(self, cards, rules):
        self.rules = rules
        self.down = [list(cards[3 * j : 3 * j + 2]) for j in range(7)]
        self.up = [[cards[3 * j + 2]] for j in range(7)]
        self.stock = list(cards[21:])
        self.home = [[], [], [], []]

    @property
    def won(self):
        return all(len(pile) == 13 for pile in self.home)

    def legal_actions(self):
        if self.won:
            return []
        actions = []
        for source, column in enumerate(self.up):
            for start, card in enumerate(column):
                if self._moves_together(column[start:]):
                    actions += [
                        8 * card + j for j in range(7) if j != source and self._fits(card, j)
                    ]
            if column and column[-1] % 13 == len(self.home[column[-1] // 13]):
                actions.append(8 * column[-1] + 7)
        if self.rules.take_back:
            for pile in filter(None, self.home):
                actions += [8 * pile[-1] + j for j in range(7) if self._fits(pile[-1], j)]
        if self.stock and (self.rules.deal_with_gaps or all(self.up)):
            actions.append(416)
        return sorted(actions)

    def play(self, action):
        if action == 416:
            for column in self.up[: len(self.stock)]:
                column.append(self.stock.pop(0))
            return
        card, target = divmod(action, 8)
        source = next(pile for pile in self.up + self.home if card in pile)
        start = source.index(card)
        (self.home[card // 13] if target == 7 else self.up[target]).extend(source[start:])
        del source[start:]
        for up, down in zip(self.up, self.down, strict=True):
            if down and not up:
                up.append(down.pop())

    def _moves_together(self, cards):
        if self.rules.groups == "single":
            return len(cards) == 1
        return self.rules.groups == "any" or all(builds(b, a) for a, b in pairwise(cards))

    def _fits(self, card, column):
        if self.up[column]:
            return builds(card, self.up[column][-1])
        return self.rules.spaces == "any" or card % 13 == 12
