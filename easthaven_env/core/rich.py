"""The rich observation: the compact one, and what a player works out from it.

Frozen with Easthaven-v0. A *break* is a face-up card on a face-up card that it does not build on.
A break is *stuck* if it can go neither home nor onto a top card. A card's *parents* are the two
that it builds on, and its *children* the two that build on it.
"""

from typing import NamedTuple

from easthaven_env.core import compact
from easthaven_env.core.cardsets import (
    ALL_CARDS,
    CARDS,
    CHILDREN,
    KING,
    KINGS,
    LOWER_OF_SUIT,
    LOWER_RANKED,
    PARENTS,
    RANK,
    SUITS,
    card_of,
    children_of,
    contains,
    first_of,
    next_home,
    only,
    parents_of,
    size_of,
    twins_of,
    without_first,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.position import (
    COLUMNS,
    LAST_ROUND_COLUMNS,
    Position,
    Record,
    cards_face_down,
    cards_on_top,
    empty_columns,
    home_cards,
    is_empty,
    stock_left,
)

CARD_FIELDS = compact.CARD_FIELDS | {
    "rank": KING,
    "steps_home": KING,  # 1 if its foundation takes it next
    "beneath": CARDS,  # 1 + the face-up card that it lies on
    "in_run": 1,
    "cards_under": CARDS - 1,
    "breaks_above": CARDS - 1,
    "stuck_above": CARDS - 1,
    "lower_under": CARDS - SUITS,
    "lower_of_suit_under": KING - 1,
    "parents_unseen": 2,
    "parents_on_top": 2,
    "parents_near": 2,  # free of a child, and under breaks of which none is stuck
    "parents_under": 2,
    "parents_above": 2,
    "children_unseen": 2,
    "children_home": 2,
    "children_ready": 2,  # in need of a parent, and under no break
    "children_buried": 2,  # in need of a parent, and under a break
}
COLUMN_FIELDS = compact.COLUMN_FIELDS | {
    "top": CARDS,  # 1 + the card
    "empty": 1,
    "breaks": CARDS - 1,
    "stuck": CARDS - 1,
    "top_run": KING,
    "bottom_rank": KING,
    "lowest_rank": KING,
    "fewest_steps_home": KING,
    "in_next_round": 1,
    "in_last_round": 1,
}
TABLE_FIELDS = compact.TABLE_FIELDS | {
    "home": CARDS,
    "face_down": 2 * COLUMNS,
    "empty": COLUMNS,
    "breaks": CARDS - 1,
    "stuck": CARDS - 1,
    "over_lower_of_suit": CARDS - SUITS,
    "kings_unseen": SUITS,
    "next_home_unseen": SUITS,
}

RICH = compact.record_type(CARD_FIELDS, COLUMN_FIELDS, TABLE_FIELDS)
EVERY_COLUMN = 2**COLUMNS - 1


class Sets(NamedTuple):
    """The sets of cards that the fields count."""

    face_up: int
    tops: int
    breaks: int
    near: int
    ready: int
    buried: int
    over_lower_of_suit: int


@compiled
def write_rich(position: Position, seen: Record) -> Sets:
    """Fill a zeroed observation."""
    compact.write_table(position, seen)
    for suit in range(SUITS):
        for rank in range(1, KING + 1):
            row = seen.cards[card_of(suit, rank)]
            row.rank = rank
            row.steps_home = max(rank - position.foundation[suit], 0)
    for column in range(COLUMNS):
        summary = seen.columns[column]
        summary.in_next_round = column < stock_left(position)
        summary.in_last_round = column < min(stock_left(position), LAST_ROUND_COLUMNS)
    seen.table.home = size_of(home_cards(position))
    return update_rich(position, seen, EVERY_COLUMN, Sets(0, 0, 0, 0, 0, 0, 0))


@compiled
def update_rich(position: Position, seen: Record, columns: int, before: Sets) -> Sets:
    """Rewrite all that follows from a change in these columns, which are the bits of a number."""
    tops, home = cards_on_top(position), home_cards(position)
    # A break in another column may have become stuck, or ceased to be.
    breaks = before.breaks & _with_other_parents(tops, before.tops)
    while breaks:
        columns |= 1 << seen.cards[first_of(breaks)].column
        breaks = without_first(breaks)
    sets = before
    while columns:
        sets = _write_column(position, first_of(columns), tops, next_home(home), sets, seen)
        columns = without_first(columns)

    unseen, turned = ALL_CARDS & ~sets.face_up & ~home, sets.face_up ^ before.face_up
    stale = turned | _with_other_parents(tops, before.tops)
    stale |= children_of(turned | sets.near ^ before.near)
    stale |= parents_of(turned | sets.ready ^ before.ready | sets.buried ^ before.buried)
    _count_kin(stale & sets.face_up, sets, unseen, home, seen)

    table = seen.table
    table.face_down = cards_face_down(position)
    table.empty = empty_columns(position)
    table.breaks = size_of(sets.breaks)
    table.over_lower_of_suit = size_of(sets.over_lower_of_suit)
    table.kings_unseen = size_of(unseen & KINGS)
    table.next_home_unseen = size_of(unseen & next_home(home))
    return sets


@compiled
def _with_other_parents(cards: int, others: int) -> int:
    """The cards that have more parents in one of these sets than in the other."""
    one = children_of(cards) ^ children_of(others)
    return one | children_of(cards & twins_of(cards) ^ others & twins_of(others))


@compiled
def _count_kin(cards: int, sets: Sets, unseen: int, home: int, seen: Record) -> None:
    while cards:
        card = first_of(cards)
        cards = without_first(cards)
        row, parents, children = seen.cards[card], PARENTS[card], CHILDREN[card]
        row.parents_unseen = size_of(parents & unseen)
        row.parents_on_top = size_of(parents & sets.tops)
        row.parents_near = size_of(parents & sets.near)
        row.children_unseen = size_of(children & unseen)
        row.children_home = size_of(children & home)
        row.children_ready = size_of(children & sets.ready)
        row.children_buried = size_of(children & sets.buried)


@compiled
def _write_column(
    position: Position, column: int, tops: int, due_home: int, sets: Sets, seen: Record
) -> Sets:
    """Walk down a column. Returns `sets`, with this column's cards where they now belong."""
    pile = under = compact.write_pile(position, column, seen)
    movable = children_of(tops & ~pile)
    above = in_runs = breaks = stuck = holders = over_lower_of_suit = 0
    over_break = over_stuck = 0  # the cards down to the highest break, and the highest stuck one
    rank, lowest_rank, fewest_steps = 0, KING, KING
    card = position.top[column]
    while under:
        beneath, rank = position.beneath[card], RANK[card]
        in_run = contains(PARENTS[card], beneath)
        under ^= only(card)
        row = seen.cards[card]
        lowest_rank = min(lowest_rank, rank)
        fewest_steps = min(fewest_steps, row.steps_home)
        row.beneath = beneath + 1 if under else 0
        row.in_run = in_run
        row.cards_under = size_of(under) + position.face_down[column]
        row.breaks_above = size_of(breaks)
        row.stuck_above = size_of(stuck)
        row.lower_under = size_of(under & LOWER_RANKED[card])
        row.lower_of_suit_under = size_of(under & LOWER_OF_SUIT[card])
        row.parents_under = size_of(under & PARENTS[card])
        row.parents_above = size_of(above & PARENTS[card])

        above |= only(card)
        over_break = over_break if breaks else above
        over_stuck = over_stuck if stuck else above
        over_lower_of_suit |= only(card) if under & LOWER_OF_SUIT[card] else 0
        in_runs |= only(card) if in_run else 0
        holders |= only(beneath) if in_run else 0
        breaks = above & ~in_runs if under else breaks
        stuck = breaks & ~movable & ~(due_home & ~holders)
        card = beneath

    summary = seen.columns[column]
    seen.table.stuck += size_of(stuck) - summary.stuck
    summary.top = position.top[column] + 1 if pile else 0
    summary.empty = is_empty(position, column)
    summary.breaks = size_of(breaks)
    summary.stuck = size_of(stuck)
    summary.top_run = size_of(over_break)
    summary.bottom_rank = rank
    summary.lowest_rank = lowest_rank if pile else 0
    summary.fewest_steps_home = fewest_steps if pile else 0
    return Sets(
        sets.face_up | pile,
        tops,
        sets.breaks & ~pile | breaks,
        sets.near & ~pile | over_stuck & ~over_break & ~holders,
        sets.ready & ~pile | over_break & ~in_runs,
        sets.buried & ~pile | pile & ~over_break & ~in_runs,
        sets.over_lower_of_suit & ~pile | over_lower_of_suit,
    )
