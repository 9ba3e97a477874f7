"""The game after the last deal: searched on imagined deals, and solved once every card is known."""

import numpy as np

from easthaven_agents.planner.unwinding import LAYOUT, lay_out, list_moves
from easthaven_env import Game, Verdict, View, solve
from easthaven_env.kernels import (
    ALL_CARDS,
    CARDS,
    COLUMN_CARDS,
    COLUMNS,
    Array,
    Position,
    Record,
    State,
    after,
    cards_unseen,
    compiled,
    first_of,
    hash_of,
    is_card,
    only,
)

_ANY_ORDER = np.random.default_rng(0)  # it only ever shuffles one card, or none

QUICK_BUDGET = 3000  # of the solver's positions, where only its verdict is wanted
LOST = -1
MOST_STEPS = 1000  # a search this long misses one win in 500
LONGEST_LINE = 2 * CARDS  # each card comes loose once, and goes home once
SEEN_BITS = 10

# Working room for a depth-first search.
ENDGAME = np.dtype(
    [
        ("layout", LAYOUT),
        ("states", np.int64, (LONGEST_LINE, 3)),  # along the line that is being tried
        ("tried", np.int64, LONGEST_LINE),  # the cards that were moved from each
        ("seen", np.int64, 1 << SEEN_BITS),  # hashes of states, which differ from search to search
        ("searches", np.int64),
    ],
    align=True,
)


@compiled
def is_endgame(position: Position) -> bool:
    """The last unseen card is known: it is the one that is missing."""
    return cards_unseen(position) <= 1


def _known_game(view: View) -> Game:
    """The one game that an endgame's view can be. It is made from the view alone."""
    return view.sample_game(_ANY_ORDER)


def wins_endgame(view: View) -> bool:
    return solve(_known_game(view), QUICK_BUDGET).verdict == Verdict.SOLVED


def solve_endgame(view: View, budget: int) -> dict[int, int]:
    """The action for each `View.key` on a winning line; none if the solver finds no such line."""
    game, plan = _known_game(view), {}
    for action in solve(game, budget).actions:
        plan[game.view().key] = action
        game.play(action)
    return plan


@compiled
def _lay_out_deal(layout: Record, position: Position, deal: Array) -> tuple[State, int]:
    """The state with a deal's face-down cards in their places, and the set of those cards."""
    covered, pinned, home = lay_out(layout, position)
    face_down = 0
    for column in range(COLUMNS):
        if position.face_down[column] == 0:
            continue
        run = pin = 0
        for depth in range(position.face_down[column]):
            card = deal[COLUMN_CARDS * column + depth]
            layout.uncovers[card], layout.pins[card] = run, pin
            run = only(card)
            pin = run if depth else run & ~layout.space_takes
            face_down |= run
        card = position.top[column]
        if is_card(card):
            while is_card(position.beneath[card]):
                card = position.beneath[card]
            layout.uncovers[card], layout.pins[card] = run, pin
        else:
            covered, pinned = covered & ~run, pinned ^ only(CARDS + column) | pin
    return (covered, pinned, home), face_down


@compiled
def _is_new(endgame: Record, state: State) -> bool:
    """A state that has been forgotten is only searched again."""
    key = hash_of(state)
    slot = key >> (64 - SEEN_BITS) & ((1 << SEEN_BITS) - 1)
    is_new = endgame.seen[slot] != key + endgame.searches
    endgame.seen[slot] = key + endgame.searches
    return is_new


@compiled
def take_backs_to_win(endgame: Record, position: Position, deal: Array) -> int:
    """Search a position without stock for a win on an imagined deal. Returns LOST if none is found.

    Otherwise it returns how often it took back a move that had turned a card, as no player could.
    """
    layout = endgame.layout
    state, face_down = _lay_out_deal(layout, position, deal)
    endgame.searches += 1
    depth = take_backs = tried = 0
    for _ in range(MOST_STEPS):
        covered, pinned, _home = state
        if pinned == 0:
            return take_backs
        safe, building, going_home, into_space = list_moves(layout, state)
        if safe:
            state = after(layout, state, first_of(safe), safe)
            continue
        if tried == 0 and not _is_new(endgame, state):
            tried = ALL_CARDS
        going_home &= ~building  # such a card can still go home from its holder
        cards = building & ~tried or going_home & ~tried or into_space & ~tried
        if cards:
            kept = endgame.states[depth]
            kept[0], kept[1], kept[2] = state
            endgame.tried[depth] = tried | only(first_of(cards))
            state = after(layout, state, first_of(cards), going_home)
            depth, tried = depth + 1, 0
        elif depth == 0:
            break
        else:
            depth -= 1
            kept, tried = endgame.states[depth], endgame.tried[depth]
            state = kept[0], kept[1], kept[2]
            take_backs += state[0] & ~covered & face_down != 0
    return LOST
