"""Best-first search. It drops no position but by a rule, so running out of them proves a loss."""

from typing import Any

import numpy as np

from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import ACTIONS, DEAL, NO_ACTION, play
from easthaven_env.core.position import COLUMNS, POSITION, Array, Position, Record, is_won
from easthaven_env.solver.blockage import GENEROUS_GAME, is_blocked
from easthaven_env.solver.endgame import gathering_action, loose_cards
from easthaven_env.solver.frontier import FRONTIER, pop, push
from easthaven_env.solver.keys import KEY_WORDS, PLACES, pack, unpack
from easthaven_env.solver.pruning import LONGEST_STEP, list_useful_actions, take_step
from easthaven_env.solver.store import (
    ENTRY,
    FULLEST,
    NO_NODE,
    NODE,
    enter_nodes,
    is_stored,
    same_key,
)

SEARCHING, WON, EXHAUSTED, OUT_OF_BUDGET = range(4)
SLICE = 50_000  # positions in one compiled call, which Ctrl-C has to wait for
FIRST_TABLE = 8192

# numba would compile a callee anew for each constant argument, and for each width of integer.
_int: Any = np.int64
_bool: Any = np.bool_

STATE = np.dtype(
    [
        ("stored", np.int64),
        ("key", np.int64, KEY_WORDS),
        ("places", np.int8, PLACES),
        ("boards", POSITION, 2),  # a position, and one that follows from it
        ("frontier", FRONTIER),
        ("generous_game", GENEROUS_GAME),
        ("actions", np.uint16, ACTIONS),
        ("step", np.uint16, LONGEST_STEP),
        ("deal", np.uint8, CARDS),
    ],
    align=True,
)


class Search:
    """One search, and its memory. The system hands over a node's pages only once they are used."""

    def __init__(self, start: Position, deal: Array, budget: int) -> None:
        self._start = np.frombuffer(start.tobytes(), POSITION)
        self._nodes = np.empty(budget + 1, NODE)
        self._table = np.zeros(FIRST_TABLE, ENTRY)
        self._state = np.zeros(1, STATE)[0]
        self._state["boards"] = self._start
        self._state["deal"] = deal

    @property
    def positions(self) -> int:
        return int(self._state["stored"])

    def run(self) -> int:
        """Returns WON, EXHAUSTED or OUT_OF_BUDGET."""
        while True:
            room = int(FULLEST * len(self._table))
            status = _search(self._state, self._table, self._nodes, room)
            if status != SEARCHING:
                return status
            if self.positions >= room:
                self._double_table()

    def _double_table(self) -> None:
        size, stop = 2 * len(self._table), self.positions + 1
        del self._table  # never hold both
        self._table = np.zeros(size, ENTRY)
        for first in range(1, stop, SLICE):
            enter_nodes(self._table, self._nodes, first, min(first + SLICE, stop))

    def winning_line(self) -> list[int]:
        """Every action from the start to the newest node, which is the win."""
        parents, path = self._nodes["parent"], [self.positions]
        while parents[path[-1]] != NO_NODE:
            path.append(parents[path[-1]])
        line = np.empty(len(path) * (COLUMNS + LONGEST_STEP), np.uint16)
        self._state["boards"] = self._start
        length = _retrace(self._state, self._nodes, np.array(path[-2::-1], np.int64), line)
        if length < 0:
            raise RuntimeError("the solver cannot replay its own win; please report this deal")
        return line[:length].tolist()


@compiled
def _store(state: Record, table: Array, nodes: Array, parent: int, check_blockage: bool) -> None:
    """Keep the second board, whose key is at hand. Unless it is proven lost, it waits its turn."""
    state.stored += 1
    node, position = state.stored, state.boards[1]
    for word in range(KEY_WORDS):
        nodes[node].key[word] = state.key[word]
    nodes[node].parent = parent
    enter_nodes(table, nodes, node, node + 1)
    if not (check_blockage and is_blocked(state.generous_game, position, state.deal)):
        push(state.frontier, nodes, node, position, state.deal)


@compiled
def _follow(state: Record, loose: int, action: int) -> int:
    """Make the second board what a step makes of the first. Returns the step's length."""
    state.boards[1] = state.boards[0]
    length = take_step(state.boards[1], state.deal, loose, action, state.step)
    pack(state.places, state.boards[1], state.key)
    return length


@compiled
def _search(state: Record, table: Array, nodes: Array, room: int) -> int:
    """Search for one slice, or until the table has no more room."""
    parent, child = state.boards[0], state.boards[1]
    if state.stored == 0:
        _follow(state, _int(0), _int(NO_ACTION))
        _store(state, table, nodes, _int(NO_NODE), _bool(True))
        if is_won(child):
            return WON
    for _ in range(SLICE):
        if state.stored >= room:
            break
        node = pop(state.frontier, nodes)
        if node == NO_NODE:
            return EXHAUSTED
        loose = unpack(state.places, nodes[node].key, state.deal, parent)
        for index in range(list_useful_actions(parent, loose, state.actions)):
            action = _int(state.actions[index])
            _follow(state, loose, action)
            if is_stored(table, nodes, state.key):
                continue
            if state.stored + 1 == len(nodes):
                return OUT_OF_BUDGET
            # Blockages come with the deals. Looking after other moves costs more than it saves.
            _store(state, table, nodes, node, action == DEAL)
            if is_won(child):
                return WON
    return SEARCHING


@compiled
def _retrace(state: Record, nodes: Array, path: Array, line: Array) -> int:
    """Find real actions that pass through the nodes' keys. Returns their number, or -1.

    A key forgets how columns and loose cards are arranged, so the search's own actions won't do.
    """
    position = state.boards[0]
    length = take_step(position, state.deal, _int(0), _int(NO_ACTION), line)
    for node in path:
        action = gathering_action(position)
        while action != NO_ACTION:
            play(position, state.deal, action)
            line[length] = action
            length += 1
            action = gathering_action(position)
        loose = loose_cards(position)
        for index in range(list_useful_actions(position, loose, state.actions)):
            step_length = _follow(state, loose, _int(state.actions[index]))
            if same_key(state.key, nodes[node].key):
                for played in range(step_length):
                    line[length + played] = state.step[played]
                length += step_length
                state.boards[0] = state.boards[1]
                break
    return length if is_won(position) else -1
