"""Lists the facts that hold in a position. `facts.py` says what they mean."""

import numpy as np

from easthaven_agents.planner.facts import (
    ABOVE,
    AT_HOME,
    AWAITED,
    BOTTOM,
    BURIED,
    COVERS,
    DEEP,
    DELAYS,
    FOLLOWS,
    FOUNDATION,
    HIDDEN,
    HIDING,
    MOBILITY,
    NEAR,
    ON_BASE,
    ON_CARD,
    ON_TOP,
    PAIR,
    PARENTAGE,
    SHAPE,
    SPACES,
    TAKEN,
    TAKEN_AND_BURIED,
    TOP,
    URGENCY,
    USEFUL,
    WAY_HOME,
)
from easthaven_agents.planner.unwinding import LAYOUT, lay_out
from easthaven_agents.planner.unwound_features import list_unwound_facts
from easthaven_env.kernels import (
    ACE,
    ALL_CARDS,
    CARDS,
    CHILDREN,
    COLUMNS,
    KING,
    KINGS,
    LAST_ROUND_COLUMNS,
    LOWER_OF_SUIT,
    PARENTS,
    RANK,
    SUIT,
    SUITS,
    Array,
    Position,
    Record,
    can_build_on,
    cards_face_down,
    cards_on_top,
    compiled,
    contains,
    empty_columns,
    first_of,
    hash_of,
    home_cards,
    is_card,
    only,
    rounds_left,
    size_of,
    stock_left,
    without_first,
)

# Working room: what one walk down the columns finds out.
SURVEY = np.dtype(
    [
        ("piles", np.int64, COLUMNS),  # each column's face-up cards, as a set
        ("ready", np.int64),  # the heads under no break
        ("buried", np.int64),  # the other heads
        ("progress", np.int64),  # a hash, the same for every arrangement of the loose cards
        ("layout", LAYOUT),
        ("cards", np.int8, (COLUMNS, CARDS)),  # each column from its top
        ("stuck", np.int8, COLUMNS),
        ("place", np.int8, CARDS),
        ("breaks_above", np.int8, CARDS),
        ("run_length", np.int8, CARDS),  # from this card up
        ("stuck_above", np.int8, CARDS),
    ],
    align=True,
)


@compiled
def list_facts(position: Position, survey: Record, facts: Array) -> int:
    """Write the facts that hold, and return how many there are."""
    tops, home = cards_on_top(position), home_cards(position)
    for card in range(CARDS):
        survey.place[card] = AT_HOME if contains(home, card) else HIDDEN
    survey.ready = survey.buried = 0
    unseen = ALL_CARDS & ~home
    for column in range(COLUMNS):
        _survey_column(position, column, tops, survey)
        unseen &= ~survey.piles[column]

    facts[0] = SPACES[empty_columns(position), size_of(unseen & KINGS)]
    facts[1] = HIDING[rounds_left(position), cards_face_down(position)]
    for suit in range(SUITS):
        facts[2 + suit] = FOUNDATION[position.foundation[suit]]
    count = 2 + SUITS
    for column in range(COLUMNS):
        count = _column_facts(position, column, survey, facts, count)
    while unseen:
        card = first_of(unseen)
        unseen = without_first(unseen)
        children = CHILDREN[card]
        facts[count] = AWAITED[RANK[card], min(_steps_home(position, card), 5) - 1]
        facts[count + 1] = USEFUL[
            RANK[card],
            size_of(PARENTS[card] & tops),
            size_of(children & survey.ready),
            size_of(children & survey.buried),
        ]
        count += 2
    start = lay_out(survey.layout, position)
    survey.progress = hash_of(start)
    return list_unwound_facts(position, survey, start, facts, count)


@compiled
def _steps_home(position: Position, card: int) -> int:
    return RANK[card] - position.foundation[SUIT[card]]


# By whether a card holds a child, whether any break lies above it, and how many of those are stuck.
_PLACE = np.array(
    [[[ON_TOP] * 3, [NEAR, BURIED, DEEP]], [[TAKEN] * 3, [TAKEN_AND_BURIED] * 3]], np.int8
)


@compiled
def _survey_column(position: Position, column: int, tops: int, survey: Record) -> None:
    card = position.top[column]
    other_tops = tops & ~only(card)
    pile = depth = breaks = stuck = run_length = 0
    while is_card(card):
        beneath = position.beneath[card]
        is_head = not can_build_on(card, beneath)
        survey.cards[column, depth] = card
        survey.place[card] = _PLACE[min(run_length, 1), min(breaks, 1), min(stuck, 2)]
        survey.breaks_above[card] = breaks
        survey.stuck_above[card] = stuck
        survey.run_length[card] = run_length + 1
        survey.ready |= only(card) * (is_head & (breaks == 0))
        survey.buried |= only(card) * (is_head & (breaks > 0))

        is_break = is_head & is_card(beneath)
        goes_home = (_steps_home(position, card) == 1) & (run_length == 0)
        stuck += is_break & (not goes_home) & (PARENTS[card] & other_tops == 0)
        breaks += is_break
        run_length = 0 if is_head else run_length + 1
        pile |= only(card)
        depth += 1
        card = beneath
    survey.piles[column] = pile
    survey.stuck[column] = stuck


@compiled
def _place_of(survey: Record, card: int, pile: int, under: int) -> int:
    """Where `card` is, to a card of `pile` that lies over the cards `under`."""
    in_pile = ABOVE - contains(under, card)
    elsewhere = survey.place[card]
    return in_pile if contains(pile, card) else elsewhere


@compiled
def _column_facts(position: Position, column: int, survey: Record, facts: Array, at: int) -> int:
    """Walk up a column."""
    pile, face_down = survey.piles[column], position.face_down[column]
    under = heads = rank = bottom_rank = 0
    lowest_rank = fewest_steps = KING
    for depth in range(size_of(pile) - 1, -1, -1):
        card = survey.cards[column, depth]
        beneath, rank, steps = position.beneath[card], RANK[card], _steps_home(position, card)
        in_run = can_build_on(card, beneath)
        breaks, run_length = survey.breaks_above[card], survey.run_length[card]
        before = AT_HOME if rank == ACE else _place_of(survey, card - 1, pile, under)
        facts[at] = WAY_HOME[
            min(steps, 8) - 1, min(breaks, 5), min(survey.stuck_above[card], 3), int(run_length > 1)
        ]
        facts[at + 1] = FOLLOWS[rank, before, int(under & LOWER_OF_SUIT[card] != 0), int(in_run)]
        at += 2

        if not in_run:
            heads += 1
            parents = 0
            if rank != KING:
                first, second = first_of(PARENTS[card]), first_of(without_first(PARENTS[card]))
                parents = PAIR[
                    _place_of(survey, first, pile, under), _place_of(survey, second, pile, under)
                ]
            facts[at] = MOBILITY[parents, min(breaks, 2), 2 if under else min(face_down, 1)]
            facts[at + 1] = PARENTAGE[parents, rank]
            if under:
                facts[at + 2] = ON_CARD[rank, RANK[beneath], int(SUIT[beneath] == SUIT[card])]
                facts[at + 3] = DELAYS[rank, min(fewest_steps, 6) - 1, min(run_length, 3) - 1]
                facts[at + 4] = COVERS[rank, lowest_rank]
                at += 5
            else:
                facts[at + 2] = ON_BASE[rank, face_down, min(breaks, 2)]
                bottom_rank = rank
                at += 3
        under |= only(card)
        lowest_rank, fewest_steps = min(lowest_rank, rank), min(fewest_steps, steps)

    last = int(column < min(stock_left(position), LAST_ROUND_COLUMNS))
    facts[at] = SHAPE[last, face_down, min(heads, 7), min(survey.stuck[column], 3)]
    facts[at + 1] = TOP[last, rank, min(heads, 3)]
    facts[at + 2] = BOTTOM[last, bottom_rank, face_down, min(heads, 4)]
    facts[at + 3] = URGENCY[last, min(fewest_steps, 7) - 1, face_down, min(heads, 4)]
    return at + 4
