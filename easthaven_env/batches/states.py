"""What a batch keeps of each game, and the compiled calls that start, step and show them.

A game's *history* is the keys of the positions met since its last new card. Earlier ones can never
come back.
"""

import numpy as np

from easthaven_env.core.cardsets import contains, first_of, only, without_first
from easthaven_env.core.episodes import settled_key
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    ACTIONS,
    DEAL,
    NO_ACTION,
    key_after,
    list_actions,
    play,
    set_up,
)
from easthaven_env.core.observing import observe
from easthaven_env.core.position import (
    POSITION,
    Array,
    Record,
    cards_home,
    cards_unseen,
    is_won,
)
from easthaven_env.core.safety import safe_action
from easthaven_env.core.shuffle import imagine_deal, random_below

WORDS = ACTIONS // 64 + 1
# All of it is in sight of the player. The deals are kept apart.
STATE = np.dtype(
    [
        ("position", POSITION),
        ("legal", np.int64, WORDS),  # its legal actions, as bits
        ("legal_count", np.int64),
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
def _has_met(state: Record, keys: Array, key: int) -> bool:
    met = False
    for known in keys[state.first : state.first + state.met]:
        met |= known == key
    return met


@compiled
def _is_legal(state: Record, action: int) -> bool:
    return contains(state.legal[action >> 6], action & 63)


@compiled
def note_legal(state: Record, room: Array) -> None:
    state.legal[:] = 0
    state.legal_count = list_actions(state.position, room)
    for action in room[: state.legal_count]:
        state.legal[action >> 6] |= only(action & 63)


@compiled
def _arrive(state: Record, keys: Array, room: Array) -> None:
    """Note the position that a game has come to. Its history must have room for one more."""
    position = state.position
    unseen, home = cards_unseen(position), cards_home(position)
    if unseen != state.unseen:
        state.unseen, state.met = unseen, 0
    state.idle_steps += 1
    if state.met == 0 or home > state.most_home:
        state.most_home, state.idle_steps = home, 0
    if not _has_met(state, keys, position.key):
        keys[state.first + state.met] = position.key
        state.met += 1
    state.won = is_won(position)
    note_legal(state, room)


@compiled
def set_up_games(states: Array, keys: Array, deals: Array, rules: int, room: Array) -> None:
    for row, state in enumerate(states):
        set_up(state.position, deals[row], rules)
        _arrive(state, keys, room)


@compiled
def imagine_games(
    states: Array, keys: Array, deals: Array, generator: Array, pack: Array, room: Array
) -> None:
    """Give each state, which holds a position, a deal that fits it and a seed."""
    for row, state in enumerate(states):
        imagine_deal(generator, state.position, deals[row], pack)
        state.seed = random_below(generator, 2**32)
        _arrive(state, keys, room)


@compiled
def find_illegal(states: Array, rows: Array, actions: Array) -> int:
    """The index of the first action that is neither legal nor NO_ACTION, or NOT_FOUND."""
    for index, action in enumerate(actions):
        is_legal = 0 <= action < ACTIONS and _is_legal(states[rows[index]], action)
        if not is_legal and action != NO_ACTION:
            return index
    return NOT_FOUND


@compiled
def play_actions(
    states: Array, keys: Array, deals: Array, rows: Array, actions: Array, room: Array
) -> int:
    """Returns the longest history among the games that moved."""
    longest = 0
    for index, action in enumerate(actions):
        if action != NO_ACTION:
            state = states[rows[index]]
            play(state.position, deals[rows[index]], action)
            state.steps += 1
            _arrive(state, keys, room)
            longest = max(longest, state.met)
    return longest


@compiled
def list_moves(states: Array, keys: Array, games: Array, actions: Array, repeats: Array) -> None:
    """An entry for each legal action of each game, ascending."""
    at = 0
    for game, state in enumerate(states):
        word, bits = 0, state.legal[0]
        for _ in range(state.legal_count):
            while bits == 0:
                word += 1
                bits = state.legal[word]
            games[at], actions[at] = game, 64 * word + first_of(bits)
            repeats[at] = _has_met(state, keys, key_after(state.position, actions[at]))
            bits = without_first(bits)
            at += 1


@compiled
def choose_best(games: Array, actions: Array, scores: Array, best: Array, chosen: Array) -> None:
    """Each game's first action that scores above its `best`, and highest."""
    for index, game in enumerate(games):
        is_better = scores[index] > best[game]
        chosen[game] = actions[index] if is_better else chosen[game]
        best[game] = scores[index] if is_better else best[game]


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
def write_settled_repeats(
    states: Array, keys: Array, games: Array, actions: Array, trials: Array, repeats: Array
) -> None:
    """Like `list_moves`, for where the table settles after the safe moves that follow."""
    for index, action in enumerate(actions):
        state = states[games[index]]
        key = settled_key(state.position, action, trials) if action != DEAL else 0
        repeats[index] = action != DEAL and _has_met(state, keys, key)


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
