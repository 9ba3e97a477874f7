"""A search that prunes nothing and merges nothing. It shares only the rules with the solver."""

import numba
import numpy as np

from easthaven_env.core.moves import ACTIONS, list_actions, play
from easthaven_env.core.position import POSITION, is_won
from easthaven_env.deals import deal_array
from easthaven_env.view import position_of


def can_be_won(game, limit):
    """True or False, or None if more than `limit` positions come before the answer."""
    seen = np.empty(limit + ACTIONS, POSITION)
    seen[0] = position_of(game.view())
    table = np.full(4 * len(seen), -1, np.int32)
    stack = np.zeros(len(seen), np.int32)
    actions = np.empty(ACTIONS, np.int16)
    return (False, True, None)[_explore(seen, deal_array(game.deal), table, stack, actions, limit)]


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
            slot = seen[count].key % len(table)
            while table[slot] >= 0 and not _same_places(seen[table[slot]], seen[count]):
                slot = (slot + 1) % len(table)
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
