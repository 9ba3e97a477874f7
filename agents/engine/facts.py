"""Numbers the facts that the value network knows. Weights depend on these numbers.

No fact names a suit or a column, so that all that is learned holds for every symmetry of the game.
A *head* is a face-up card that is not in a run with the card beneath it, and a *break* is a head on
a face-up card. A break is *stuck* if it can go neither home nor onto a top card.

New families go at the end, with a new version of the weights: an older file has no rows for them.
"""

import numpy as np

from easthaven_env.kernels import CARDS, COLUMNS, KING, ROUNDS, SUITS, Array

# Where a card is, to another card that needs it.
AT_HOME, HIDDEN, ON_TOP, NEAR, BURIED, DEEP, TAKEN, TAKEN_AND_BURIED, UNDER, ABOVE = range(10)
PLACES = ABOVE + 1
_higher, _lower = np.maximum(*np.indices((PLACES, PLACES))), np.minimum(*np.indices((PLACES,) * 2))
PAIR = _higher * (_higher + 1) // 2 + _lower  # numbers the unordered pairs of places
PAIRS = int(PAIR.max()) + 1

FAMILIES: list[Array] = []


def _facts(*shape: int) -> Array:
    """Number a new family of facts. Fact 0 is padding."""
    first = 1 + sum(family.size for family in FAMILIES)
    FAMILIES.append(np.arange(first, first + np.prod(shape), dtype=np.int16).reshape(shape))
    return FAMILIES[-1]


RANKS = KING + 1  # 0 stands for no card
# Of each face-up card. The comments name the axes.
WAY_HOME = _facts(8, 6, 4, 2)  # steps home, breaks above, stuck above, holds a child
FOLLOWS = _facts(RANKS, PLACES, 2, 2)  # rank, place of the card before it, over its suit, in a run
# Of each head.
ON_BASE = _facts(RANKS, 3, 3)  # rank, face-down cards, breaks above
ON_CARD = _facts(RANKS, RANKS, 2)  # rank, rank beneath, same suit
MOBILITY = _facts(PAIRS, 3, 3)  # places of its parents, breaks above, what it lies on
PARENTAGE = _facts(PAIRS, RANKS)  # places of its parents, rank
DELAYS = _facts(RANKS, 6, 3)  # rank, fewest steps home under it, length of its run
COVERS = _facts(RANKS, RANKS)  # rank, lowest rank under it
# Of each unseen card.
AWAITED = _facts(RANKS, 5)  # rank, steps home
USEFUL = _facts(RANKS, 3, 3, 3)  # rank, parents on top, children ready, children buried
# Of each column. The first axis says whether the last round reaches it.
SHAPE = _facts(2, 3, 8, 4)  # face-down cards, heads, stuck breaks
TOP = _facts(2, RANKS, 4)  # top rank, heads
BOTTOM = _facts(2, RANKS, 3, 5)  # bottom rank, face-down cards, heads
URGENCY = _facts(2, 7, 3, 5)  # fewest steps home, face-down cards, heads
# Of the table.
FOUNDATION = _facts(RANKS)
SPACES = _facts(COLUMNS + 1, SUITS + 1)  # empty columns, unseen Kings
HIDING = _facts(ROUNDS + 1, 2 * COLUMNS + 1)  # rounds left, face-down cards
FIRST_FACTS = int(HIDING.max()) + 1  # all that version 1 of the weights knows

# The rest are of the position as greedy play would leave it. See `unwinding.py` for the words.
# Where a parent is then: home, free, taken, one run down, deeper, unseen, or under the card itself.
UNDER_ITSELF = 6
NO_PARENTS = int(PAIR[UNDER_ITSELF, UNDER_ITSELF]) + 1
# Of the table.
OPENINGS = _facts(ROUNDS + 1, 5, 4)  # rounds left, spaces, cards to turn
TANGLE = _facts(4, 24)  # spaces, cards that are pinned or will be
REACHED = _facts(RANKS, 4)  # for each foundation: the rank that it needs, how deep that card lies
# Of each column.
REMAINS = _facts(2, 3, 6, 3, 3)  # last round reaches it, face-down cards, pins, freed, spaces
# Of each card that is pinned, or will be.
PINNED = _facts(NO_PARENTS + 1, 3, 4, 2)  # places of its parents, runs above, steps home, spaces
PINNED_RANK = _facts(RANKS, 3, 3, 3)  # rank, runs above, what is under it, spaces
# Of each unseen card.
WOULD = _facts(4, 2, 3, 3)  # steps home, has a holder, pinned children, children pinned next
# Of a game in which every unseen card is at hand, and a holder has room for any number.
FREED = _facts(8, 4, 3)  # for each card that comes loose: the pass, its rank, what is under it
DEADLOCKS = _facts(ROUNDS + 1, 8, 8)  # rounds left, columns that stay pinned, passes
DEADLOCKED = _facts(RANKS, 3)  # for each of those: rank, what is under it
# Late in the game, of what follows if each pinned card is taken away.
UNCOVERS = _facts(4, 4, 8)  # spaces won, spaces, cards uncovered
RELEASES = _facts(3, 4, 4)  # cards to turn, spaces, cards sent home

FACTS = int(FAMILIES[-1].max()) + 1
MOST_FACTS = 10 * CARDS + 8 * COLUMNS + 16
