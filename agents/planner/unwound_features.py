"""Lists the facts about where play could lead, which take too many steps for the network to see."""

from easthaven_agents.planner.facts import (
    DEADLOCKED,
    DEADLOCKS,
    FREED,
    NO_PARENTS,
    OPENINGS,
    PAIR,
    PINNED,
    PINNED_RANK,
    REACHED,
    RELEASES,
    REMAINS,
    TANGLE,
    UNCOVERS,
    UNDER_ITSELF,
    WOULD,
)
from easthaven_agents.planner.unwinding import unwind, unwind_from
from easthaven_env.kernels import (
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
    Array,
    Position,
    Record,
    State,
    children_of,
    compiled,
    contains,
    first_of,
    next_home,
    parents_of,
    room_in,
    rounds_left,
    size_of,
    stock_left,
    without_first,
)

LATE = 2  # rounds left; before that, the dearest facts are not worth their time


@compiled
def list_unwound_facts(
    position: Position, survey: Record, start: State, facts: Array, at: int
) -> int:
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
            facts[at] = PINNED[parents, above, _steps_after(home, card), min(spaces, 1)]
            facts[at + 1] = PINNED_RANK[RANK[card], above, _under(layout, card), min(spaces, 2)]
            pin, under = layout.pins[card], under & ~layout.uncovers[card]
            at, pins = at + 2, pins + 1
        last = int(column < min(stock_left(position), LAST_ROUND_COLUMNS))
        freed = size_of((survey.ready | survey.buried) & pile) - pins
        facts[at] = REMAINS[last, face_down, min(pins, 5), min(freed, 2), min(spaces, 2)]
        at, all_pins = at + 1, all_pins + pins

    facts[at] = OPENINGS[rounds, min(spaces, 4), min(size_of(pinned >> CARDS), 3)]
    facts[at + 1] = TANGLE[min(spaces, 3), min(all_pins, 23)]
    at = _deadlock_facts(layout, state, unseen, rounds, facts, at + 2)
    if rounds <= LATE:
        at = _removal_facts(layout, state, spaces, facts, at)
    cards = next_home(home)
    while cards:
        card = first_of(cards)
        depth = contains(covered, card) + contains(deep, card) + contains(unseen, card)
        facts[at] = REACHED[RANK[card], depth]
        at, cards = at + 1, without_first(cards)
    while unseen:
        card = first_of(unseen)
        facts[at] = WOULD[
            _steps_after(home, card),
            int(contains(welcome, card)),
            size_of(CHILDREN[card] & pinned),
            size_of(CHILDREN[card] & next_pinned),
        ]
        at, unseen = at + 1, without_first(unseen)
    return at


Places = tuple[int, int, int, int, int, int]


@compiled
def _place_of(card: int, places: Places) -> int:
    """Each of the sets lies within the one before it, but for `under`, which overrides them."""
    not_home, taken, covered, deep, unseen, under = places
    place = contains(not_home, card) + contains(taken, card) + contains(covered, card)
    place += contains(deep, card) + contains(unseen, card)
    return UNDER_ITSELF if contains(under, card) else place


@compiled
def _parents_of(card: int, places: Places) -> int:
    if RANK[card] == KING:
        return NO_PARENTS
    first, second = first_of(PARENTS[card]), first_of(without_first(PARENTS[card]))
    return PAIR[_place_of(first, places), _place_of(second, places)]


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
    """A card that stays pinned even in this generous game needs a space."""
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
            facts[at] = FREED[min(passes, 7), (RANK[card] - 1) // 4, _under(layout, card)]
            at, cards = at + 1, without_first(cards)
        passes += 1
    cards = pinned & ALL_CARDS
    facts[at] = DEADLOCKS[rounds, size_of(cards), min(passes, 7)]
    while cards:
        facts[at + 1] = DEADLOCKED[RANK[first_of(cards)], _under(layout, first_of(cards))]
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
        facts[at] = UNCOVERS[won, room, min(size_of(covered & ~further[0]) // 2, 7)]
        facts[at + 1] = RELEASES[to_turn, room, min(size_of(further[2] & ~home), 3)]
        at, cards = at + 2, without_first(cards)
    return at
