"""The rich observation: the compact one, and what a player works out from it.

Frozen with Easthaven-v0. A *break* is a face-up card on a face-up card that it does not build on.
A break is *stuck* if it can go neither home nor onto a top card. A card's *parents* are the two
that it builds on, and its *children* the two that build on it.
"""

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
    SUIT,
    SUITS,
    card_of,
    contains,
    first_of,
    only,
    size_of,
    without_first,
)
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import can_build_on, is_next_home
from easthaven_env.core.position import (
    COLUMNS,
    LAST_ROUND_COLUMNS,
    Position,
    Record,
    cards_face_down,
    cards_on_top,
    empty_columns,
    home_cards,
    is_card,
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


@compiled
def write_rich(position: Position, seen: Record) -> None:
    """Fill a zeroed observation."""
    compact.write_table(position, seen)
    for suit in range(SUITS):
        for rank in range(1, KING + 1):
            row = seen.cards[card_of(suit, rank)]
            row.rank = rank
            row.steps_home = max(rank - position.foundation[suit], 0)

    tops, home = cards_on_top(position), home_cards(position)
    face_up = near = ready = buried = 0
    for column in range(COLUMNS):
        pile = compact.write_pile(position, column, seen)
        near_here, ready_here, buried_here = _write_column(position, column, pile, tops, seen)
        face_up |= pile
        near |= near_here
        ready |= ready_here
        buried |= buried_here
    unseen = ALL_CARDS & ~face_up & ~home

    while face_up:
        card = first_of(face_up)
        face_up = without_first(face_up)
        row, parents, children = seen.cards[card], PARENTS[card], CHILDREN[card]
        row.parents_unseen = size_of(parents & unseen)
        row.parents_on_top = size_of(parents & tops)
        row.parents_near = size_of(parents & near)
        row.children_unseen = size_of(children & unseen)
        row.children_home = size_of(children & home)
        row.children_ready = size_of(children & ready)
        row.children_buried = size_of(children & buried)

    table = seen.table
    table.home = size_of(home)
    table.face_down = cards_face_down(position)
    table.empty = empty_columns(position)
    table.kings_unseen = size_of(unseen & KINGS)
    for suit in range(SUITS):
        rank = position.foundation[suit] + 1
        table.next_home_unseen += rank <= KING and contains(unseen, card_of(suit, rank))


@compiled
def _write_column(
    position: Position, column: int, pile: int, tops: int, seen: Record
) -> tuple[int, int, int]:
    """Walk down a column. Returns its cards that are near, ready and buried, as sets."""
    near = ready = buried = above = 0
    breaks = stuck = top_run = rank = lowest_rank = fewest_steps = 0
    holds_child = False
    card = position.top[column]
    while is_card(card):
        beneath = position.beneath[card]
        in_run = can_build_on(card, beneath)
        under = pile & ~above & ~only(card)
        rank = RANK[card]
        steps = rank - position.foundation[SUIT[card]]
        lowest_rank = min(lowest_rank, rank) if above else rank
        fewest_steps = min(fewest_steps, steps) if above else steps
        top_run += breaks == 0

        row = seen.cards[card]
        row.beneath = beneath + 1 if under else 0
        row.in_run = in_run
        row.cards_under = size_of(under) + position.face_down[column]
        row.breaks_above = breaks
        row.stuck_above = stuck
        row.lower_under = size_of(under & LOWER_RANKED[card])
        row.lower_of_suit_under = size_of(under & LOWER_OF_SUIT[card])
        row.parents_under = size_of(under & PARENTS[card])
        row.parents_above = size_of(above & PARENTS[card])
        seen.table.over_lower_of_suit += under & LOWER_OF_SUIT[card] != 0

        near |= only(card) * ((breaks > 0) & (stuck == 0) & (not holds_child))
        ready |= only(card) * ((not in_run) & (breaks == 0))
        buried |= only(card) * ((not in_run) & (breaks > 0))
        is_break = (under != 0) & (not in_run)
        goes_home = is_next_home(position, card) & (not holds_child)
        breaks += is_break
        stuck += is_break & (not goes_home) & (PARENTS[card] & tops & ~pile == 0)
        holds_child = in_run
        above |= only(card)
        card = beneath

    summary = seen.columns[column]
    summary.top = position.top[column] + 1 if pile else 0
    summary.empty = is_empty(position, column)
    summary.breaks = breaks
    summary.stuck = stuck
    summary.top_run = top_run
    summary.bottom_rank = rank
    summary.lowest_rank = lowest_rank
    summary.fewest_steps_home = fewest_steps
    summary.in_next_round = column < stock_left(position)
    summary.in_last_round = column < min(stock_left(position), LAST_ROUND_COLUMNS)
    seen.table.breaks += breaks
    seen.table.stuck += stuck
    return near, ready, buried
