"""What a batch keeps of each game, and the compiled calls that start, step and show them."""

import numpy as np

from easthaven_env.core.cardsets import contains, first_of, only, without_first
from easthaven_env.core.chance import (
    count_outcomes,
    imagine_deal,
    imagine_outcome,
    pick_outcome,
    random_below,
    random_fraction,
    slots_due,
)
from easthaven_env.core.history import GAME, has_met, is_repeat, remember
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import (
    ACTIONS,
    DEAL,
    NO_ACTION,
    NO_COLUMN,
    column_turned_by,
    key_after,
    list_actions,
    play,
    set_up,
)
from easthaven_env.core.observing import observe, write_hidden
from easthaven_env.core.position import Array, Position, Record, cards_unseen, is_won
from easthaven_env.core.retry import ALL_ACTIONS, UNDO, begin_line, can_go_back, go_back
from easthaven_env.core.safety import safe_action

STATE = np.dtype(
    [
        *GAME,
        ("won", np.bool_),
        ("over", np.bool_),
        ("imagined", np.bool_),  # its deal fits only the cards that were unseen at its start
        ("move_count", np.int16),  # its legal actions, but for going back
        ("legal", np.int64, ALL_ACTIONS // 64 + 1),  # all of them, as bits
        ("seed", np.int64),
    ],
    align=True,
)
NOT_FOUND = -1


@compiled
def note_legal(state: Record, room: Array) -> None:
    state.legal[:] = 0
    state.move_count = list_actions(state.position, room)
    for action in room[: state.move_count]:
        state.legal[action >> 6] |= only(action & 63)
    state.won, state.over = is_won(state.position), state.move_count == 0
    for action in range(UNDO, ALL_ACTIONS * state.retry.allowed):
        if can_go_back(state, action):
            state.legal[action >> 6] |= only(action & 63)
            state.over = False


@compiled
def _arrive(state: Record, keys: Array, room: Array) -> None:
    remember(state, keys)
    note_legal(state, room)


@compiled
def arrive_all(states: Array, keys: Array, room: Array) -> None:
    """For states that have been given a position. One with a history has met that already."""
    for state in states:
        if state.met == 0:
            remember(state, keys)
        if state.seed == 0:
            state.seed = state.position.key & 0xFFFFFFFF
        note_legal(state, room)


@compiled
def pass_through(state: Record, keys: Array, positions: Array) -> None:
    for position in positions:
        state.position = position
        remember(state, keys)


@compiled
def set_up_games(states: Array, keys: Array, deals: Array, rules: int, room: Array) -> None:
    for row, state in enumerate(states):
        set_up(state.position, deals[row], rules)
        _arrive(state, keys, room)


@compiled
def imagine_games(states: Array, deals: Array, generator: Array, cards: Array, room: Array) -> None:
    """Give each state a deal that fits it and a seed. It has nothing to go back to."""
    for row, state in enumerate(states):
        retry = state.retry
        imagine_deal(generator, state.position, retry.known, deals[row], cards)
        state.seed, state.imagined = random_below(generator, 2**32), True
        if retry.allowed:
            retry.undos = retry.restarts = retry.lines = 0
            retry.allowed = False
            note_legal(state, room)


@compiled
def find_illegal(states: Array, rows: Array, actions: Array, most: int) -> int:
    """The index of the first action that is neither NO_ACTION nor legal and below `most`."""
    for index, action in enumerate(actions):
        legal = states[rows[index]].legal
        is_legal = 0 <= action < most and contains(legal[action >> 6], action & 63)
        if not is_legal and action != NO_ACTION:
            return index
    return NOT_FOUND


@compiled
def play_actions(
    states: Array,
    keys: Array,
    deals: Array,
    line_starts: Array,
    rows: Array,
    actions: Array,
    generator: Array,
    room: Array,
) -> int:
    """Returns the longest history among the games that moved."""
    longest = 0
    for index, action in enumerate(actions):
        row = rows[index]
        state = states[row]
        if action == NO_ACTION:
            continue
        if action < ACTIONS:
            play(state.position, deals[row], action)
            if state.retry.allowed and cards_unseen(state.position) < state.unseen:
                begin_line(state, line_starts[row])
        else:
            generator[0] = ~state.seed ^ state.steps << 32  # apart from the player's own numbers
            go_back(state, line_starts[row], deals[row], action, generator)
        state.steps += 1
        _arrive(state, keys, room)
        longest = max(longest, state.met)
    return longest


@compiled
def _copy_history(state: Record, keys: Array, copy: Record, copied_keys: Array, first: int) -> None:
    for at in range(state.met):
        copied_keys[first + at] = keys[state.first + at]
    copy.first = first


@compiled
def copy_states(states: Array, keys: Array, rows: Array, copies: Array, copied_keys: Array) -> None:
    """The copies' histories follow each other."""
    first = 0
    for index, row in enumerate(rows):
        copies[index] = states[row]
        _copy_history(states[row], keys, copies[index], copied_keys, first)
        first += states[row].met


@compiled
def spread_histories(states: Array, keys: Array, spread_keys: Array, stride: int) -> None:
    """Give each state a copy of its history, with room to grow."""
    for row, state in enumerate(states):
        _copy_history(state, keys, state, spread_keys, row * stride)


@compiled
def total_history(states: Array, rows: Array) -> int:
    total = 0
    for row in rows:
        total += states[row].met
    return total


# Afterstates: each is a state, and an action whose new cards have not shown yet


@compiled
def _slots_shown_by(position: Position, action: int) -> tuple[int, int]:
    turning = NO_COLUMN if action == NO_ACTION else column_turned_by(position, action)
    return slots_due(position, turning) if action == DEAL or turning != NO_COLUMN else (0, 0)


@compiled
def describe_due(states: Array, actions: Array, firsts: Array, due: Array, counts: Array) -> None:
    """The first slot that shows, how many do, and in how many ways they can."""
    for row, state in enumerate(states):
        position, action = state.position, actions[row]
        firsts[row], stop = _slots_shown_by(position, action)
        due[row], counts[row] = stop - firsts[row], 1
        if due[row]:
            turning = column_turned_by(position, action)
            counts[row] = count_outcomes(position, state.retry.known, turning)


@compiled
def imagine_cards(
    states: Array,
    actions: Array,
    counts: Array,
    most: int,
    generator: Array,
    pack: Record,
    cards: Array,
) -> None:
    """A row of cards for each outcome of each afterstate, or for `most` if it has more."""
    at = 0
    for row, state in enumerate(states):
        position, action = state.position, actions[row]
        first, stop = _slots_shown_by(position, action)
        if first == stop:
            at += 1
            continue
        turning = column_turned_by(position, action)
        for slot, entry in enumerate(state.retry.known):
            pack.known[slot] = entry
        pack.seed, pack.left = random_below(generator, 2**62), 0
        for number in range(min(counts[row], most)):
            if counts[row] <= most:
                pick_outcome(pack, position, turning, number)
            else:
                imagine_outcome(pack, position, turning, number)
            for slot in range(first, stop):
                cards[at, slot - first] = pack.deal[slot]
            at += 1


@compiled
def show_cards(
    states: Array,
    keys: Array,
    actions: Array,
    rows: Array,
    cards: Array,
    outcomes: Array,
    outcome_keys: Array,
    deal: Array,
    room: Array,
) -> None:
    """Write what these cards make of these afterstates. The histories follow each other."""
    next_key = 0
    for index, row in enumerate(rows):
        outcomes[index] = states[row]
        outcome, action = outcomes[index], actions[row]
        first, stop = _slots_shown_by(outcome.position, action)
        for slot in range(first, stop):
            deal[slot] = cards[index, slot - first]
        if first < stop:
            outcome.first = next_key
            outcome.retry.lines += outcome.retry.allowed
        else:
            _copy_history(states[row], keys, outcome, outcome_keys, next_key)
        if action != NO_ACTION:
            play(outcome.position, deal, action)
            outcome.steps += 1
            _arrive(outcome, outcome_keys, room)
        next_key += outcome.met


# What is shown


@compiled
def list_moves(states: Array, keys: Array, games: Array, actions: Array, repeats: Array) -> None:
    """An entry for each legal move of each game, ascending."""
    at = 0
    for game, state in enumerate(states):
        word, bits = 0, state.legal[0]
        for _ in range(state.move_count):
            while bits == 0:
                word += 1
                bits = state.legal[word]
            games[at], actions[at] = game, 64 * word + first_of(bits)
            repeats[at] = has_met(state, keys, key_after(state.position, actions[at]))
            bits = without_first(bits)
            at += 1


@compiled
def write_settled_repeats(
    states: Array, keys: Array, games: Array, actions: Array, trials: Array, repeats: Array
) -> None:
    """Like `list_moves`, for where the table settles after the safe moves that follow."""
    for index, action in enumerate(actions):
        repeats[index] = is_repeat(states[games[index]], keys, action, True, trials)


@compiled
def choose_best(games: Array, actions: Array, scores: Array, best: Array, chosen: Array) -> None:
    """Each game's first action that scores above its `best`, and highest."""
    for index, game in enumerate(games):
        is_better = scores[index] > best[game]
        chosen[game] = actions[index] if is_better else chosen[game]
        best[game] = scores[index] if is_better else best[game]


@compiled
def write_observations(states: Array, observations: Array) -> None:
    for row, state in enumerate(states):
        observe(state.position, observations[row])


@compiled
def write_known(states: Array, known: Array) -> None:
    for row, state in enumerate(states):
        write_hidden(state.position, state.retry.known, 0, known[row])


@compiled
def write_safe_actions(states: Array, actions: Array) -> None:
    for row, state in enumerate(states):
        actions[row] = safe_action(state.position)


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
        numbers[index] = random_fraction(generator)
