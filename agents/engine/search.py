"""Best-first search over the cards in sight, up to each move that would show a new one.

An *afterstate* is where such a line stops: a card is about to turn, or the stock to be dealt. The
search is given no deal, so there is nothing that it could peek at. Where the player knows the cards
that would show, an afterstate has the value of that one outcome.
"""

import math
from typing import NamedTuple

import numpy as np

from easthaven_agents.engine.network import (
    DEALING,
    LAYER,
    PLAYING,
    TURNING,
    aligned,
    encode,
    forward,
    head_of,
)
from easthaven_agents.engine.unwinding import applies_to
from easthaven_env.kernels import (
    ACTIONS,
    BASE,
    CARDS,
    COLUMN_CARDS,
    COLUMNS,
    DEAL,
    HOME,
    KEYS,
    LAST_ROUND_COLUMNS,
    NO_ACTION,
    NO_COLUMN,
    POSITION,
    TARGETS,
    Array,
    Position,
    Record,
    can_build_on,
    can_deal,
    card_moved,
    column_of,
    compiled,
    is_card,
    is_hidden_slot,
    is_next_home,
    landing_place,
    list_actions,
    move,
    reveal,
    safe_action,
    slots_due,
    stock_left,
)

NO_NODE = -1
NO_VALUE = -np.inf
OVERRUN = 8  # how far past its budget a search goes while it has found no afterstate
SURE = 6.0  # log-odds, so 99.75%: an afterstate this good ends the search
FREE_PLAY = 0.3  # the share of a node's promise that is its value with free play
CROWDING = 0.2  # the promise lost by each doubling of the nodes with the same progress
CROWD_BITS = 8

NODE = np.dtype(
    [
        ("position", POSITION),
        ("key", np.int64),  # like the position's, but blind to the order of alike columns
        ("progress", np.int64),  # the same for every arrangement of the loose cards
        ("parent", np.int32),
        ("slot", np.int32),  # in the table of keys
        ("value", np.float32),  # as an afterstate, in log-odds
        ("action", np.int16),  # from the parent; safe moves follow it
        ("turning", np.int8),  # the column whose card is about to turn, if any
    ],
    align=True,
)
ENTRY = np.dtype([("promise", np.float32), ("node", np.int32)])
SCRATCH = np.dtype(
    [
        ("layer", LAYER),
        ("node", NODE),  # for a static value
        ("outcome", POSITION),
        ("known_cards", np.int8, CARDS),  # as in a deal
        ("crowds", np.int32, 1 << CROWD_BITS),
        ("actions", np.int16, ACTIONS),
    ],
    align=True,
)


class Tree(NamedTuple):
    """The network, and room for one search at a time, whose root is node 0."""

    networks: Array
    nodes: Array
    heap: Array
    table: Array
    scratches: Array


def new_tree(network: Array, budget: int) -> Tree:
    room = OVERRUN * int(budget) + ACTIONS
    table = np.zeros(1 << room.bit_length(), np.int64)
    return Tree(network, np.empty(room, NODE), np.empty(room, ENTRY), table, aligned(SCRATCH))


@compiled
def _alike(position: Position, place: int) -> int:
    """Bases are alike if they hide as many cards, and are due as many from the stock."""
    if is_card(place) or place == HOME:
        return place
    column = place - BASE
    in_last_round = column < min(stock_left(position), LAST_ROUND_COLUMNS)
    return BASE + COLUMN_CARDS * in_last_round + position.face_down[column]


@compiled
def advance(node: Record, action: int) -> None:
    """Play a move and the safe moves that follow, until a card is about to turn."""
    position = node.position
    node.turning = NO_COLUMN
    while action != NO_ACTION and node.turning == NO_COLUMN:
        card = card_moved(action)
        node.key ^= KEYS[card, _alike(position, position.beneath[card])]
        node.key ^= KEYS[card, _alike(position, landing_place(position, action))]
        node.turning = move(position, action)
        action = safe_action(position)


@compiled
def _is_new(node: Record, table: Array) -> bool:
    """Enter a node's key. Should two positions share one, a line is missed and no more."""
    key = node.key | 1  # 0 marks a free slot
    slot = (key >> 1) & (len(table) - 1)
    while table[slot] != 0:
        if table[slot] == key:
            return False
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = key
    node.slot = slot
    return True


@compiled
def push(heap: Array, size: int, promise: float, node: int) -> None:
    at = size
    while at > 0 and heap[(at - 1) // 2].promise < promise:
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at].promise, heap[at].node = promise, node


@compiled
def pop(heap: Array, size: int) -> int:
    node, last, at = heap[0].node, size - 1, 0
    while 2 * at + 1 < last:
        child = 2 * at + 1
        child += child + 1 < last and heap[child + 1].promise > heap[child].promise
        if heap[child].promise <= heap[last].promise:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = heap[last]
    return node


@compiled
def question_of(afterstate: Record) -> int:
    return DEALING if afterstate.turning == NO_COLUMN else TURNING


@compiled
def _judge(tree: Tree, node: Record, is_informed: bool) -> float:
    """Set a node's value as an afterstate, and return how promising it is to play on from it.

    The value of dealing at once guides most: that of free play is flat across reversible moves.
    """
    network, layer, position = tree.networks[0], tree.scratches[0].layer, node.position
    encode(network, position, layer)
    node.value, node.progress = NO_VALUE, layer.survey.progress
    if node.turning != NO_COLUMN or can_deal(position):
        node.value = forward(network, layer, head_of(position, question_of(node)))
    free_play = NO_VALUE
    if node.turning == NO_COLUMN:
        free_play = forward(network, layer, head_of(position, PLAYING))
    if node.value == NO_VALUE:
        return free_play
    if is_informed:
        _use_known_cards(tree, node)
    return (1 - FREE_PLAY) * node.value + FREE_PLAY * free_play


@compiled
def _use_known_cards(tree: Tree, afterstate: Record) -> None:
    scratch, turning = tree.scratches[0], afterstate.turning
    for slot in range(*slots_due(afterstate.position, turning)):
        if scratch.known_cards[slot] < 0:
            return
    scratch.outcome = afterstate.position
    reveal(scratch.outcome, scratch.known_cards, turning)
    afterstate.value = _static_log_odds(tree, scratch.outcome)


@compiled
def _is_idle(position: Position, action: int) -> bool:
    """Whether a move only rearranges runs where nothing more will be dealt, and frees nothing."""
    stock, target = stock_left(position), action % TARGETS
    if not stock <= target < COLUMNS or not applies_to(position):
        return False
    card = card_moved(action)
    holder = position.beneath[card]
    if holder == HOME or column_of(position, holder) < stock:
        return False
    if is_card(holder):
        return can_build_on(card, holder) and not is_next_home(position, holder)
    return position.face_down[holder - BASE] == 0 and not is_card(position.top[target])


@compiled
def chance_of(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@compiled
def settle(node: Record, position: Position) -> None:
    """Make a root of a position in which no card waits to be turned."""
    node.position, node.key, node.parent = position, 0, NO_NODE
    advance(node, safe_action(node.position))


@compiled
def _static_log_odds(tree: Tree, position: Position) -> float:
    node, network, layer = tree.scratches[0].node, tree.networks[0], tree.scratches[0].layer
    settle(node, position)
    encode(network, node.position, layer)
    question = PLAYING if node.turning == NO_COLUMN else TURNING
    return forward(network, layer, head_of(node.position, question))


@compiled
def static_value(tree: Tree, position: Position) -> float:
    """The chance of a win, without a search."""
    return chance_of(_static_log_odds(tree, position))


@compiled
def afterstate_value(tree: Tree, afterstate: Record) -> float:
    network, layer, position = tree.networks[0], tree.scratches[0].layer, afterstate.position
    encode(network, position, layer)
    return chance_of(forward(network, layer, head_of(position, question_of(afterstate))))


@compiled
def search(tree: Tree, position: Position, known: Array, budget: int) -> tuple[int, int]:
    """Returns the best afterstate, or NO_NODE, and how many nodes were used."""
    _, nodes, heap, table, scratches = tree
    scratch, root, is_informed = scratches[0], nodes[0], False
    for slot in range(CARDS):
        scratch.known_cards[slot] = known[slot] - 1
        is_informed |= known[slot] != 0 and is_hidden_slot(position, slot)
    settle(root, position)
    if is_informed:  # known cards set apart the columns that they will show in
        root.key = root.position.key
    scratch.crowds[:] = 0
    push(heap, 0, _judge(tree, root, is_informed), 0)
    _is_new(root, table)
    waiting, used = int(root.turning == NO_COLUMN), 1
    best = NO_NODE if root.value == NO_VALUE else 0

    while waiting and used < budget * (OVERRUN if best == NO_NODE else 1):
        if best != NO_NODE and nodes[best].value > SURE:
            break
        parent = pop(heap, waiting)
        waiting -= 1
        for index in range(list_actions(nodes[parent].position, scratch.actions)):
            action = scratch.actions[index]
            if action == DEAL or _is_idle(nodes[parent].position, action):
                continue
            nodes[used] = nodes[parent]
            node = nodes[used]
            node.parent, node.action = parent, action
            advance(node, action)
            if is_informed:
                node.key = node.position.key
            if not _is_new(node, table):
                continue
            promise = _judge(tree, node, is_informed)
            if node.turning == NO_COLUMN:
                crowd = node.progress >> (64 - CROWD_BITS) & ((1 << CROWD_BITS) - 1)
                scratch.crowds[crowd] += 1
                promise -= CROWDING * math.log2(scratch.crowds[crowd])
                push(heap, waiting, promise, used)
                waiting += 1
            if node.value > (NO_VALUE if best == NO_NODE else nodes[best].value):
                best = used
            used += 1

    for index in range(used):
        table[nodes[index].slot] = 0
    return best, used


@compiled
def _are_alike(node: Record, other: Record) -> bool:
    """Loose cards can be arranged after a turn as well as before. A deal covers the top ones."""
    alike = node.progress == other.progress and node.turning == other.turning
    if alike and node.turning == NO_COLUMN:
        for column in range(min(stock_left(node.position), COLUMNS)):
            alike &= node.position.top[column] == other.position.top[column]
    return alike


@compiled
def list_candidates(tree: Tree, used: int, least_value: float, candidates: Array) -> int:
    """Write the indices of a search's best afterstates, no two alike. Returns their number."""
    nodes, waiting, count = tree.nodes, 0, 0
    for index in range(used):
        if nodes[index].value != NO_VALUE and nodes[index].value >= least_value:
            push(tree.heap, waiting, nodes[index].value, index)
            waiting += 1
    while waiting and count < len(candidates):
        candidates[count] = pop(tree.heap, waiting)
        waiting -= 1
        is_new = True
        for earlier in candidates[:count]:
            is_new &= not _are_alike(nodes[candidates[count]], nodes[earlier])
        count += is_new
    return count


def plan_for(nodes: Array, afterstate: int) -> dict[int, int]:
    """The action for each `View.key` on the way to an afterstate, but for the safe moves."""
    parents, line = nodes["parent"], [afterstate]
    while line[-1] != 0:
        line.append(parents[line[-1]])
    steps = nodes[line[::-1]]
    actions = steps["action"][1:].tolist()
    if steps["turning"][-1] == NO_COLUMN:
        actions.append(DEAL)
    return dict(zip(steps["position"]["key"].tolist(), actions, strict=False))
