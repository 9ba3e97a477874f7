"""Lists the facts that hold in a position. `facts.py` says what they mean."""

import numpy as np

import easthaven_agents.engine.facts as fact
from easthaven_agents.engine.unwinding import lay_out, unwind, unwind_from
from easthaven_env.kernels import (
    ACE,
    ALL_CARDS,
    CARDS,
    CHILDREN,
    COLUMNS,
    KING,
    KINGS,
    LAST_ROUND_COLUMNS,
    LAYOUT,
    LOWER_OF_SUIT,
    PARENTS,
    RANK,
    SUIT,
    SUITS,
    Array,
    Position,
    Record,
    State,
    can_build_on,
    cards_face_down,
    cards_on_top,
    children_of,
    compiled,
    contains,
    empty_columns,
    first_of,
    hash_of,
    home_cards,
    is_card,
    next_home,
    only,
    parents_of,
    room_in,
    rounds_left,
    size_of,
    stock_left,
    without_first,
)

LATE = 2  # rounds left; before that, the dearest facts are not worth their time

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
        survey.place[card] = fact.AT_HOME if contains(home, card) else fact.HIDDEN
    survey.ready = survey.buried = 0
    unseen = ALL_CARDS & ~home
    for column in range(COLUMNS):
        _survey_column(position, column, tops, survey)
        unseen &= ~survey.piles[column]

    facts[0] = fact.SPACES[empty_columns(position), size_of(unseen & KINGS)]
    facts[1] = fact.HIDING[rounds_left(position), cards_face_down(position)]
    for suit in range(SUITS):
        facts[2 + suit] = fact.FOUNDATION[position.foundation[suit]]
    count = 2 + SUITS
    for column in range(COLUMNS):
        count = _column_facts(position, column, survey, facts, count)
    while unseen:
        card = first_of(unseen)
        unseen = without_first(unseen)
        children = CHILDREN[card]
        facts[count] = fact.AWAITED[RANK[card], min(_steps_home(position, card), 5) - 1]
        facts[count + 1] = fact.USEFUL[
            RANK[card],
            size_of(PARENTS[card] & tops),
            size_of(children & survey.ready),
            size_of(children & survey.buried),
        ]
        count += 2
    start = lay_out(survey.layout, position)
    survey.progress = hash_of(start)
    return _unwound_facts(position, survey, start, facts, count)


@compiled
def _steps_home(position: Position, card: int) -> int:
    return RANK[card] - position.foundation[SUIT[card]]


# By whether a card holds a child, whether any break lies above it, and how many of those are stuck.
_PLACE = np.array(
    [
        [[fact.ON_TOP] * 3, [fact.NEAR, fact.BURIED, fact.DEEP]],
        [[fact.TAKEN] * 3, [fact.TAKEN_AND_BURIED] * 3],
    ],
    np.int8,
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
    in_pile = fact.ABOVE - contains(under, card)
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
        before = fact.AT_HOME if rank == ACE else _place_of(survey, card - 1, pile, under)
        facts[at] = fact.WAY_HOME[
            min(steps, 8) - 1, min(breaks, 5), min(survey.stuck_above[card], 3), int(run_length > 1)
        ]
        facts[at + 1] = fact.FOLLOWS[
            rank, before, int(under & LOWER_OF_SUIT[card] != 0), int(in_run)
        ]
        at += 2

        if not in_run:
            heads += 1
            parents = 0
            if rank != KING:
                first, second = first_of(PARENTS[card]), first_of(without_first(PARENTS[card]))
                parents = fact.PAIR[
                    _place_of(survey, first, pile, under), _place_of(survey, second, pile, under)
                ]
            facts[at] = fact.MOBILITY[parents, min(breaks, 2), 2 if under else min(face_down, 1)]
            facts[at + 1] = fact.PARENTAGE[parents, rank]
            if under:
                facts[at + 2] = fact.ON_CARD[rank, RANK[beneath], int(SUIT[beneath] == SUIT[card])]
                facts[at + 3] = fact.DELAYS[rank, min(fewest_steps, 6) - 1, min(run_length, 3) - 1]
                facts[at + 4] = fact.COVERS[rank, lowest_rank]
                at += 5
            else:
                facts[at + 2] = fact.ON_BASE[rank, face_down, min(breaks, 2)]
                bottom_rank = rank
                at += 3
        under |= only(card)
        lowest_rank, fewest_steps = min(lowest_rank, rank), min(fewest_steps, steps)

    last = int(column < min(stock_left(position), LAST_ROUND_COLUMNS))
    facts[at] = fact.SHAPE[last, face_down, min(heads, 7), min(survey.stuck[column], 3)]
    facts[at + 1] = fact.TOP[last, rank, min(heads, 3)]
    facts[at + 2] = fact.BOTTOM[last, bottom_rank, face_down, min(heads, 4)]
    facts[at + 3] = fact.URGENCY[last, min(fewest_steps, 7) - 1, face_down, min(heads, 4)]
    return at + 4


# Where play could lead, which takes too many steps for the network to see


@compiled
def _unwound_facts(position: Position, survey: Record, start: State, facts: Array, at: int) -> int:
    """Write facts from `at` on, and return where they end. The survey has the layout of `start`."""
    layout, rounds = survey.layout, rounds_left(position)
    covered, pinned, home = state = unwind(layout, start)
    welcome, spaces = room_in(state)
    unseen, deep, next_pinned = covered, covered, 0
    for column in range(COLUMNS):
        unseen &= ~survey.piles[column]
    cards = pinned & ALL_CARDS
    while cards:
        deep &= ~layout.uncovers[first_of(cards)]
        next_pinned |= layout.pins[first_of(cards)]
        cards = without_first(cards)
    taken = covered | ~(home | parents_of(welcome))

    all_pins = 0
    for column in range(COLUMNS):
        pile, face_down = survey.piles[column], position.face_down[column]
        pin, under, pins = pinned & pile, covered & pile, 0
        while pin & ALL_CARDS:
            card, above = first_of(pin), min(pins, 2)
            parents = _parents_of(card, (~home, taken, covered, deep, unseen, under))
            facts[at] = fact.PINNED[parents, above, _steps_after(home, card), min(spaces, 1)]
            facts[at + 1] = fact.PINNED_RANK[
                RANK[card], above, _under(layout, card), min(spaces, 2)
            ]
            pin, under = layout.pins[card], under & ~layout.uncovers[card]
            at, pins = at + 2, pins + 1
        last = int(column < min(stock_left(position), LAST_ROUND_COLUMNS))
        freed = size_of((survey.ready | survey.buried) & pile) - pins
        facts[at] = fact.REMAINS[last, face_down, min(pins, 5), min(freed, 2), min(spaces, 2)]
        at, all_pins = at + 1, all_pins + pins

    facts[at] = fact.OPENINGS[rounds, min(spaces, 4), min(size_of(pinned >> CARDS), 3)]
    facts[at + 1] = fact.TANGLE[min(spaces, 3), min(all_pins, 23)]
    at = _deadlock_facts(layout, state, unseen, rounds, facts, at + 2)
    if rounds <= LATE:
        at = _removal_facts(layout, state, spaces, facts, at)
    cards = next_home(home)
    while cards:
        card = first_of(cards)
        depth = contains(covered, card) + contains(deep, card) + contains(unseen, card)
        facts[at] = fact.REACHED[RANK[card], depth]
        at, cards = at + 1, without_first(cards)
    while unseen:
        card = first_of(unseen)
        facts[at] = fact.WOULD[
            _steps_after(home, card),
            int(contains(welcome, card)),
            size_of(CHILDREN[card] & pinned),
            size_of(CHILDREN[card] & next_pinned),
        ]
        at, unseen = at + 1, without_first(unseen)
    return at


Places = tuple[int, int, int, int, int, int]


@compiled
def _unwound_place(card: int, places: Places) -> int:
    """Each of the sets lies within the one before it, but for `under`, which overrides them."""
    not_home, taken, covered, deep, unseen, under = places
    place = contains(not_home, card) + contains(taken, card) + contains(covered, card)
    place += contains(deep, card) + contains(unseen, card)
    return fact.UNDER_ITSELF if contains(under, card) else place


@compiled
def _parents_of(card: int, places: Places) -> int:
    if RANK[card] == KING:
        return fact.NO_PARENTS
    first, second = first_of(PARENTS[card]), first_of(without_first(PARENTS[card]))
    return fact.PAIR[_unwound_place(first, places), _unwound_place(second, places)]


@compiled
def _steps_after(home: int, card: int) -> int:
    """How many cards must go home before this one, up to three."""
    return min(size_of(LOWER_OF_SUIT[card] & ~home), 3)


@compiled
def _under(layout: Record, card: int) -> int:
    """What is pinned once a card has left: nothing, a face-up card, or a face-down one."""
    pin = layout.pins[card]
    return (pin != 0) + (pin > ALL_CARDS)


@compiled
def _deadlock_facts(
    layout: Record, state: State, unseen: int, rounds: int, facts: Array, at: int
) -> int:
    """A card that stays pinned even in this relaxed game needs a space."""
    covered, pinned, home = state
    in_reach, passes = ALL_CARDS & ~(covered | home) | unseen, 0
    while True:
        while next_home(home) & in_reach:
            home |= next_home(home) & in_reach
        may_be_clear = layout.space_takes == KINGS and size_of(pinned & ALL_CARDS) < COLUMNS
        cards = pinned & (children_of(in_reach) | home | KINGS * may_be_clear)
        if not cards:
            break
        pinned &= ~cards
        while cards:
            card = first_of(cards)
            in_reach, pinned = in_reach | layout.uncovers[card], pinned | layout.pins[card]
            facts[at] = fact.FREED[min(passes, 7), (RANK[card] - 1) // 4, _under(layout, card)]
            at, cards = at + 1, without_first(cards)
        passes += 1
    cards = pinned & ALL_CARDS
    facts[at] = fact.DEADLOCKS[rounds, size_of(cards), min(passes, 7)]
    while cards:
        facts[at + 1] = fact.DEADLOCKED[RANK[first_of(cards)], _under(layout, first_of(cards))]
        at, cards = at + 1, without_first(cards)
    return at + 1


@compiled
def _removal_facts(layout: Record, state: State, spaces: int, facts: Array, at: int) -> int:
    covered, pinned, home = state
    cards, room = pinned & ALL_CARDS, min(spaces, 3)
    while cards:
        further = unwind_from(layout, state, first_of(cards))
        won = max(0, min(room_in(further)[1] + 1 - spaces, 3))
        to_turn = min(size_of((further[1] & ~pinned) >> CARDS), 2)
        facts[at] = fact.UNCOVERS[won, room, min(size_of(covered & ~further[0]) // 2, 7)]
        facts[at + 1] = fact.RELEASES[to_turn, room, min(size_of(further[2] & ~home), 3)]
        at, cards = at + 2, without_first(cards)
    return at
