"""Best-first search, with one queue for each round of the stock."""

from typing import Any

import numpy as np

from easthaven_env.core.jit import compiled
from easthaven_env.core.moves import ACTIONS, DEAL, NO_ACTION, list_actions, play
from easthaven_env.core.position import POSITION, ROUNDS, Array, Position, is_won, rounds_left
from easthaven_env.solver.blockage import RELAXED, is_blocked
from easthaven_env.solver.cost import WEIGHTS, cost_of
from easthaven_env.solver.keys import KEY_WORDS, pack, same_key, unpack
from easthaven_env.solver.pruning import forced_action, is_needless
from easthaven_env.solver.store import NO_NODE, NODE, enter_nodes, new_table, slot_of

SEARCHING, WON, EXHAUSTED, FULL = range(4)
COSTS = 1024
CROWDS = 4096
SLICE = 50_000
FIRST_CAPACITY = 4096

STATE = np.dtype(
    [
        ("key", np.int64, KEY_WORDS),
        ("stored", np.int64),
        ("turn", np.int64),
        ("w", np.int64, 14),
        ("per_round", np.int64, 6),
        ("cheapest", np.int64, ROUNDS + 1),
        ("waiting", np.int32, (ROUNDS + 1, COSTS)),
        ("crowd", np.int32, CROWDS),
        ("actions", np.int16, ACTIONS),
        ("deal", np.int8, 52),
    ],
    align=True,
)
State = Any


class Search:
    def __init__(self, position: Position, deal: Array, budget: int) -> None:
        self._start, self._deal, self._budget = position, deal, budget
        self._nodes = np.empty(budget + 1, NODE)
        self._state = np.zeros(1, STATE)[0]
        self._state["deal"] = deal
        self._state["w"] = WEIGHTS
        self._boards = np.zeros(2, POSITION)
        self._boards[:] = position
        self._relaxed = np.zeros(1, RELAXED)[0]

    @property
    def positions(self) -> int:
        return int(self._state["stored"])

    def run(self) -> int:
        capacity = min(FIRST_CAPACITY, self._budget)
        table = new_table(capacity)
        status = SEARCHING
        while True:
            status = _search(self._state, self._boards, self._relaxed, table, self._nodes, capacity)
            if status == FULL and capacity < self._budget:
                capacity = min(8 * capacity, self._budget)
                del table
                table = new_table(capacity)
                enter_nodes(table, self._nodes, 1, self.positions + 1)
            elif status != SEARCHING:
                return status

    def winning_line(self) -> list[int]:
        path = [self.positions]
        parents = self._nodes["parent"]
        while path[-1] != NO_NODE:
            path.append(int(parents[path[-1]]))
        self._boards[:] = self._start
        line = np.empty(2 * len(path) + 52, np.int16)
        count = _retrace(self._state, self._boards, self._nodes, np.array(path[:-2][::-1], np.int64), line)
        return line[:count].tolist()


@compiled
def _settle(position: Position, deal: Array) -> None:
    action = forced_action(position)
    while action != NO_ACTION:
        play(position, deal, action)
        action = forced_action(position)


@compiled
def _push(state: State, nodes: Array, node: int, queue: int, cost: int) -> None:
    cost = min(cost, COSTS - 1)
    nodes[node].next = state.waiting[queue, cost]
    state.waiting[queue, cost] = node
    state.cheapest[queue] = min(state.cheapest[queue], cost)


@compiled
def _pop(state: State, nodes: Array) -> int:
    for _ in range(ROUNDS + 1 + state.w[10]):
        state.turn += 1
        if state.turn > ROUNDS + state.w[10]:
            state.turn = 0
        queue = state.turn if state.turn <= ROUNDS else 0
        for cost in range(state.cheapest[queue], COSTS):
            node = state.waiting[queue, cost]
            if node != NO_NODE:
                state.cheapest[queue] = cost
                state.waiting[queue, cost] = nodes[node].next
                return node
        state.cheapest[queue] = COSTS
    return NO_NODE


@compiled
def _add(state: State, child: Position, table: Array, nodes: Array, slot: int, parent: int) -> None:
    state.stored += 1
    node = state.stored
    table[slot] = node
    for word in range(KEY_WORDS):
        nodes[node].key[word] = state.key[word]
    nodes[node].parent = parent
    mixed = child.dealt
    for suit in range(4):
        mixed = mixed * 14 + child.foundation[suit]
    for column in range(7):
        mixed = mixed * 3 + child.face_down[column]
    kind = mixed * 0x1E3779B97F4A7C15 >> 40 & CROWDS - 1
    state.crowd[kind] += 1
    cost = cost_of(child, state.deal, state.w)
    cost += int(state.w[8] * np.log2(np.float32(state.crowd[kind])))
    cost += int(state.w[9] * np.sqrt(np.float32(state.crowd[kind])) / 8)
    state.per_round[rounds_left(child)] += 1
    _push(state, nodes, node, rounds_left(child), cost)


@compiled
def _search(
    state: State, boards: Array, relaxed: Any, table: Array, nodes: Array, capacity: int
) -> int:
    parent, child, deal = boards[0], boards[1], state.deal
    if state.stored == 0:
        _settle(child, deal)
        pack(child, state.key)
        _add(state, child, table, nodes, slot_of(table, nodes, state.key), NO_NODE)
        if is_won(child):
            return WON
    for _ in range(SLICE):
        node = _pop(state, nodes)
        if node == NO_NODE:
            return EXHAUSTED
        unpack(nodes[node].key, deal, parent)
        if state.w[11] & 2 and is_blocked(relaxed, parent, deal):
            continue
        for index in range(list_actions(parent, state.actions)):
            action = state.actions[index]
            if is_needless(parent, action):
                continue
            boards[1] = boards[0]
            play(child, deal, action)
            _settle(child, deal)
            pack(child, state.key)
            slot = slot_of(table, nodes, state.key)
            if table[slot] != NO_NODE:
                continue
            if (state.w[11] & 4 or (state.w[11] & 1 and action == DEAL)) and is_blocked(relaxed, child, deal):
                continue
            if state.stored == capacity:
                _push(state, nodes, node, rounds_left(parent), 0)
                return FULL
            _add(state, child, table, nodes, slot, node)
            if is_won(child):
                return WON
    return SEARCHING


@compiled
def _retrace(state: State, boards: Array, nodes: Array, path: Array, line: Array) -> int:
    position, trial, deal = boards[0], boards[1], state.deal
    count = 0
    for step in range(len(path) + 1):
        action = forced_action(position)
        while action != NO_ACTION:
            play(position, deal, action)
            line[count] = action
            count += 1
            action = forced_action(position)
        if step == len(path):
            break
        for index in range(list_actions(position, state.actions)):
            boards[1] = boards[0]
            play(trial, deal, state.actions[index])
            _settle(trial, deal)
            pack(trial, state.key)
            if same_key(state.key, nodes[path[step]].key):
                play(position, deal, state.actions[index])
                line[count] = state.actions[index]
                count += 1
                break
    return count
