"""Best-first search. It drops no position but by a rule, so running out of them proves a loss."""

import numpy as np

from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.endgame import ENDGAME, LOST, is_provable, search_endgame
from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import ACTIONS, NO_ACTION, can_deal, play
from easthaven_env.core.position import (
    COLUMNS,
    POSITION,
    Array,
    Position,
    Record,
    is_won,
    stock_left,
)
from easthaven_env.solver.blockage import PROOF, is_blocked
from easthaven_env.solver.cost import cost_of, penalty_of
from easthaven_env.solver.frontier import FRONTIER, pop, push
from easthaven_env.solver.keys import KEY_WORDS, PLACES, pack, unpack
from easthaven_env.solver.loose import gathering_action, loose_cards
from easthaven_env.solver.pruning import LONGEST_STEP, list_useful_actions, take_step
from easthaven_env.solver.store import (
    ENTRY,
    FULLEST,
    NO_NODE,
    NODE,
    PENALTY,
    enter_nodes,
    is_stored,
    same_key,
)
from easthaven_env.solver.tuning import TUNING, tuning_for

SEARCHING, WON, EXHAUSTED, OUT_OF_BUDGET, BLOCKED = range(5)
SLICE = 10_000  # positions in one compiled call, which Ctrl-C has to wait for
FIRST_TABLE = 8192
RECENT = 256  # so many of the newest positions are also kept whole, to spare unpacking them

STATE = np.dtype(
    [
        ("stored", np.int64),
        ("key", np.int64, KEY_WORDS),
        ("places", np.int8, PLACES),
        ("boards", POSITION, 2),  # a position, and one that follows from it
        ("recent", POSITION, RECENT),
        ("frontier", FRONTIER),
        ("tuning", TUNING),
        ("proof", PROOF),
        ("endgame", ENDGAME),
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
        self._penalties = np.empty(budget + 1, PENALTY)
        self._table = np.zeros(FIRST_TABLE, ENTRY)
        self._state = np.zeros(1, STATE)[0]
        self._state["boards"] = self._start
        self._state["deal"] = deal
        self._state["tuning"] = tuning_for(int(start["rules"]))

    @property
    def positions(self) -> int:
        """The start counts, even if it was proven lost and never stored."""
        return max(int(self._state["stored"]), 1)

    def run(self) -> int:
        """Returns WON, EXHAUSTED or OUT_OF_BUDGET."""
        while True:
            room = int(FULLEST * len(self._table))
            status = _search(self._state, self._table, self._nodes, self._penalties, room)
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
def _is_blocked(state: Record, position: Position) -> bool:
    """The longer a search has lasted, the more a proof may save, and the harder it is tried."""
    tuning, state.proof.rounds = state.tuning, 0
    if is_provable(position):
        return search_endgame(state.endgame, position, state.deal, tuning.endgame_steps) == LOST
    most = tuning.most_effort if stock_left(position) > 0 else tuning.most_late_effort
    effort = min(tuning.first_effort + state.stored // tuning.positions_per_effort, most)
    return is_blocked(state.proof, position, state.deal, effort)


@compiled
def _store(state: Record, table: Array, nodes: Array, penalties: Array, parent: int) -> int:
    """Keep the second board, whose key is at hand, unless it is proven lost."""
    position, penalty = state.boards[1], penalties[parent]
    # Blockages come with the deals, and a position that has one need not be remembered.
    if position.dealt != state.boards[0].dealt or parent == NO_NODE:
        if _is_blocked(state, position):
            return BLOCKED
        penalty = penalty_of(state.proof.rounds, state.tuning)
    if state.stored + 1 == len(nodes):
        return OUT_OF_BUDGET
    state.stored += 1
    node = state.stored
    for word in range(KEY_WORDS):
        nodes[node].key[word] = state.key[word]
    nodes[node].parent, penalties[node] = parent, penalty
    enter_nodes(table, nodes, node, node + 1)
    state.recent[node % RECENT] = position
    cost = cost_of(position, state.deal, state.tuning) + penalty
    push(state.frontier, nodes, node, position, cost, state.tuning)
    return WON if is_won(position) else SEARCHING


@compiled
def _follow(state: Record, loose: int, action: int) -> int:
    """Make the second board what a step makes of the first. Returns the step's length."""
    state.boards[1] = state.boards[0]
    length = take_step(state.boards[1], state.deal, loose, action, state.step)
    pack(state.places, state.boards[1], state.key)
    return length


@compiled
def _expand(state: Record, table: Array, nodes: Array, penalties: Array, node: int) -> int:
    position = state.boards[0]
    state.boards[0], loose = state.recent[node % RECENT], 0
    # Unpacking also gathers the loose cards, which `list_useful_actions` relies on.
    if node + RECENT <= state.stored or loose_cards(position):
        loose = unpack(state.places, nodes[node].key, state.deal, position)
    # A position can be blocked only if dealing leads to a blockage, so the deal is tried first.
    status = BLOCKED if stock_left(position) > 0 and not can_deal(position) else SEARCHING
    for index in range(list_useful_actions(position, loose, state.actions) - 1, -1, -1):
        worth_proving = status == BLOCKED and state.stored >= state.tuning.proving_from
        if worth_proving and _is_blocked(state, position):
            break
        _follow(state, loose, state.actions[index])
        status = SEARCHING
        if not is_stored(table, nodes, state.key):
            status = _store(state, table, nodes, penalties, node)
        if status in (WON, OUT_OF_BUDGET):
            return status
    return SEARCHING


@compiled
def _search(state: Record, table: Array, nodes: Array, penalties: Array, room: int) -> int:
    """Search for one slice, or until the table has no more room."""
    if state.stored == 0:
        _follow(state, 0, NO_ACTION)
        if _store(state, table, nodes, penalties, NO_NODE) == WON:
            return WON
    for _ in range(SLICE):
        if state.stored >= room:
            break
        node = pop(state.frontier, nodes, state.tuning)
        status = EXHAUSTED if node == NO_NODE else _expand(state, table, nodes, penalties, node)
        if status != SEARCHING:
            return status
    return SEARCHING


@compiled
def _retrace(state: Record, nodes: Array, path: Array, line: Array) -> int:
    """Find real actions that pass through the nodes' keys. Returns their number, or -1.

    A key forgets how columns and loose cards are arranged, so the search's own actions won't do.
    """
    position = state.boards[0]
    length = take_step(position, state.deal, 0, NO_ACTION, line)
    for node in path:
        action = gathering_action(position)
        while action != NO_ACTION:
            play(position, state.deal, action)
            line[length] = action
            length += 1
            action = gathering_action(position)
        loose = loose_cards(position)
        for index in range(list_useful_actions(position, loose, state.actions)):
            step_length = _follow(state, loose, state.actions[index])
            if same_key(state.key, nodes[node].key):
                for played in range(step_length):
                    line[length + played] = state.step[played]
                length += step_length
                state.boards[0] = state.boards[1]
                break
    return length if is_won(position) else -1
