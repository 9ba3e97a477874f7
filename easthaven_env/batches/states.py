"""What a batch keeps of each game, and the compiled calls that start, step and show them.

A game's *history* is the keys of the positions met since its last new card. Earlier ones can never
come back.
"""

import numpy as np

from easthaven_env.core.episodes import observe, settled_key
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    ACTIONS,
    DEAL,
    NO_ACTION,
    can_deal,
    key_after,
    list_actions,
    play,
    set_up,
)
from easthaven_env.core.position import (
    POSITION,
    TAKE_BACK,
    Array,
    Record,
    cards_home,
    cards_unseen,
    is_won,
)
from easthaven_env.core.safety import safe_action
from easthaven_env.core.shuffle import imagine_deal, random_below

# All of it is in sight of the player. The deals are kept apart.
STATE = np.dtype(
    [
        ("position", POSITION),
        ("seed", np.int64),
        ("steps", np.int64),
        ("idle_steps", np.int64),
        ("first", np.int64),  # where its history starts, in the array of keys
        ("met", np.int64),  # how long its history is
        ("unseen", np.int8),  # how many cards are unseen in those positions
        ("most_home", np.int8),  # in any of them
        ("won", np.bool_),
    ],
    align=True,
)
NOT_FOUND = -1
_FINENESS = 2**53  # of a random number


@compiled
def has_met(state: Record, keys: Array, key: int) -> bool:
    met = False
    for known in keys[state.first : state.first + state.met]:
        met |= known == key
    return met


@compiled
def _arrive(state: Record, keys: Array) -> None:
    """Note the position that a game has come to. Its history must have room for one more."""
    position = state.position
    unseen, home = cards_unseen(position), cards_home(position)
    if unseen != state.unseen:
        state.unseen, state.met = unseen, 0
    state.idle_steps += 1
    if state.met == 0 or home > state.most_home:
        state.most_home, state.idle_steps = home, 0
    if not has_met(state, keys, position.key):
        keys[state.first + state.met] = position.key
        state.met += 1
    state.won = is_won(position)


@compiled
def set_up_games(states: Array, keys: Array, deals: Array, rules: int) -> None:
    for row, state in enumerate(states):
        set_up(state.position, deals[row], rules)
        _arrive(state, keys)


@compiled
def imagine_games(states: Array, keys: Array, deals: Array, generator: Array, pack: Array) -> None:
    """Give each state, which holds a position, a deal that fits it and a seed."""
    for row, state in enumerate(states):
        imagine_deal(generator, state.position, deals[row], pack)
        state.seed = random_below(generator, 2**32)
        _arrive(state, keys)


@compiled
def find_illegal(states: Array, rows: Array, actions: Array, room: Array) -> int:
    """The index of the first action that is neither legal nor NO_ACTION, or NOT_FOUND."""
    for index, action in enumerate(actions):
        allowed = action == NO_ACTION
        if not allowed:
            for legal in room[: list_actions(states[rows[index]].position, room)]:
                allowed |= legal == action
        if not allowed:
            return index
    return NOT_FOUND


@compiled
def play_actions(states: Array, keys: Array, deals: Array, rows: Array, actions: Array) -> int:
    """Returns the longest history among the games that moved."""
    longest = 0
    for index, action in enumerate(actions):
        if action != NO_ACTION:
            state = states[rows[index]]
            play(state.position, deals[rows[index]], action)
            state.steps += 1
            _arrive(state, keys)
            longest = max(longest, state.met)
    return longest


@compiled
def mark_over(states: Array, rows: Array, room: Array, over: Array) -> None:
    for index, row in enumerate(rows):
        position = states[row].position
        over[index] = not can_deal(position) and list_actions(position, room) == 0


@compiled
def total_history(states: Array, rows: Array) -> int:
    total = 0
    for row in rows:
        total += states[row].met
    return total


@compiled
def copy_states(
    states: Array, keys: Array, rows: Array, copies: Array, copied_keys: Array, stride: int
) -> None:
    """The copies' histories start `stride` keys apart or, if that is 0, follow each other."""
    first = 0
    for index, row in enumerate(rows):
        state = states[row]
        copies[index] = state
        copies[index].first = first
        for at in range(state.met):
            copied_keys[first + at] = keys[state.first + at]
        first += stride or state.met


@compiled
def write_observations(states: Array, observations: Array) -> None:
    for row, state in enumerate(states):
        observe(state.position, observations[row])


@compiled
def write_safe_actions(states: Array, actions: Array) -> None:
    for row, state in enumerate(states):
        actions[row] = safe_action(state.position)


@compiled
def write_can_deal(states: Array, dealing: Array) -> None:
    for row, state in enumerate(states):
        dealing[row] = can_deal(state.position)


@compiled
def write_masks(
    states: Array,
    keys: Array,
    avoid_repeats: bool,
    auto_foundation: bool,
    scratches: Array,
    masks: Array,
) -> None:
    """Fill zeroed masks as an environment with these options would."""
    scratch = scratches[0]
    for row, state in enumerate(states):
        position = state.position
        for action in scratch.actions[: list_actions(position, scratch.actions)]:
            key = key_after(position, action)
            if auto_foundation and position.rules & TAKE_BACK and action != DEAL:
                key = settled_key(position, action, scratch.trial)
            masks[row, action] = not (avoid_repeats and has_met(state, keys, key))


@compiled
def write_random(
    states: Array, rows: Array, actions: Array, stream: int, generator: Array, numbers: Array
) -> None:
    """A number in [0, 1) for each row and action, from its game's seed and step and the stream."""
    for index, row in enumerate(rows):
        state = states[row]
        generator[0] = state.seed
        counter = (stream << 40) + state.steps * (ACTIONS + 1) + actions[index]
        generator[0] = random_below(generator, 2**62) ^ counter
        numbers[index] = random_below(generator, _FINENESS) / _FINENESS
