"""A search that prunes nothing and merges nothing. It shares only the rules with the solver."""

import numba
import numpy as np

from easthaven_env.core.moves import ACTIONS, list_actions, play
from easthaven_env.core.position import POSITION, is_won
from easthaven_env.deals import deal_array
from easthaven_env.game import position_of


def can_be_won(game, limit):
    """True or False, or None if more than `limit` positions come before the answer."""
    seen = np.empty(limit + ACTIONS, POSITION)
    seen[0] = position_of(game.view())
    table = np.full(4 * len(seen), -1, np.int32)
    stack = np.zeros(len(seen), np.int32)
    actions = np.empty(ACTIONS, np.int16)
    return (False, True, None)[_explore(seen, deal_array(game.deal), table, stack, actions, limit)]


def winnable_near(game, line, limit):
    """Positions that can be won, among the `limit` nearest to a winning line."""
    seen, deal = np.empty(len(line) + limit + ACTIONS, POSITION), deal_array(game.deal)
    seen[0] = position_of(game.view())
    for step, action in enumerate(line):
        seen[step + 1] = seen[step]
        play(seen[step + 1], deal, action)
    assert is_won(seen[len(line)])
    table = np.full(4 * len(seen), -1, np.int32)
    moves, actions = np.empty((16 * len(seen), 2), np.int32), np.empty(ACTIONS, np.int16)
    count = _spread(seen, len(line) + 1, deal, table, moves, actions)
    before, after = moves[:count].T
    wins = np.arange(len(seen)) <= len(line)
    while (found := wins[after] & ~wins[before]).any():
        wins[before[found]] = True
    return seen[wins]


@numba.njit(_nrt=False)
def _slot_of(seen, table, node):
    slot = seen[node].key % len(table)
    while table[slot] >= 0 and not _same_places(seen[table[slot]], seen[node]):
        slot = (slot + 1) % len(table)
    return slot


@numba.njit(_nrt=False)
def _spread(seen, count, deal, table, moves, actions):
    """Breadth first. Writes each move as the two positions that it joins, and counts them."""
    for node in range(count):
        table[_slot_of(seen, table, node)] = node
    node = made = 0
    while node < count and made + ACTIONS < len(moves):
        for index in range(list_actions(seen[node], actions)):
            seen[count] = seen[node]
            play(seen[count], deal, actions[index])
            slot = _slot_of(seen, table, count)
            if table[slot] < 0 and count + 1 < len(seen):
                table[slot] = count
                count += 1
            if table[slot] >= 0:
                moves[made, 0], moves[made, 1] = node, table[slot]
                made += 1
        node += 1
    return made


@numba.njit(_nrt=False)
def _explore(seen, deal, table, stack, actions, limit):
    count = waiting = 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        if is_won(seen[node]):
            return 1
        if count >= limit:
            return 2
        for index in range(list_actions(seen[node], actions)):
            seen[count] = seen[node]
            play(seen[count], deal, actions[index])
            slot = _slot_of(seen, table, count)
            if table[slot] < 0:
                table[slot] = stack[waiting] = count
                waiting += 1
                count += 1
    return 0


@numba.njit(_nrt=False)
def _same_places(one, other):
    same = True
    for card in range(52):
        same &= one.beneath[card] == other.beneath[card]
    return same
