"""The best afterstates of a search, and the values of outcomes that may follow them.

All candidates meet the same imagined cards, so that luck mostly cancels between them. An outcome
that leaves no stock is valued by a search to the end of the game, and any other by the network.
"""

import numpy as np

from easthaven_agents.planner.chance import PACK, gather_unseen, reveal
from easthaven_agents.planner.endgame import ENDGAME, LOST, is_endgame, take_backs_to_win
from easthaven_agents.planner.search import (
    NO_NODE,
    NO_VALUE,
    Tree,
    chance_of,
    pop,
    push,
    search,
    static_value,
)
from easthaven_agents.planner.unwinding import applies_to
from easthaven_env.kernels import (
    CARDS,
    COLUMN_CARDS,
    COLUMNS,
    NO_COLUMN,
    Array,
    Record,
    cards_unseen,
    compiled,
    deal_round,
    int64,
    is_hidden_slot,
    shuffle,
    stock_left,
)

# How often the planner wins a deal on which the search had to take back so many moves.
WON_AFTER_TAKE_BACKS = np.array([1.0, 0.91, 0.87, 0.84, 0.81, 0.73])
REPLY_BUDGET = 100  # positions, for the search that follows an imagined outcome
REPLY_ENDINGS = 32  # imagined deals that value its line, if that is the last deal

SAMPLER = np.dtype([("pack", PACK), ("endgame", ENDGAME), ("seed", np.int64)], align=True)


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


@compiled
def empties_stock(afterstate: Record) -> bool:
    """Whether its outcomes can be searched to the end of the game."""
    dealt = COLUMNS if afterstate.turning == NO_COLUMN else 0
    return stock_left(afterstate.position) <= dealt and applies_to(afterstate.position)


@compiled
def _distinct_outcomes(afterstate: Record) -> int:
    """After so many the series repeats, having turned each unseen card once. 0 if it never does."""
    turns = afterstate.turning != NO_COLUMN and not empties_stock(afterstate)
    return cards_unseen(afterstate.position) * turns


@compiled
def _imagine_outcome(sampler: Record, afterstate: Record, number: int) -> None:
    """Write the pack's deal for one of a numbered series of outcomes, which are taken in order.

    One shuffle is rotated through all its places, so each card comes equally often to each.
    """
    pack, position = sampler.pack, afterstate.position
    if pack.left == 0:
        gather_unseen(pack, position)
        pack.generator[0] = sampler.seed + (number // pack.size << 32)
        shuffle(pack.generator, pack.cards[: pack.size])
        pack.left = pack.size - number % pack.size
    at = pack.left = pack.left - 1
    if afterstate.turning != NO_COLUMN and not empties_stock(afterstate):
        column = afterstate.turning
        pack.deal[COLUMN_CARDS * column + position.face_down[column] - 1] = pack.cards[at]
        return
    for slot in range(CARDS - 1, -1, -1):
        if is_hidden_slot(position, slot):
            pack.deal[slot] = pack.cards[at]
            at = (at if at else pack.size) - 1


@compiled
def _value_to_the_end(tree: Tree, sampler: Record, afterstate: Record) -> float:
    tree.nodes[0] = afterstate
    position, deal = tree.nodes[0].position, sampler.pack.deal
    if afterstate.turning == NO_COLUMN:
        deal_round(position, deal)
    take_backs = take_backs_to_win(sampler.endgame, position, deal)
    if take_backs == LOST:
        return 0.0
    return WON_AFTER_TAKE_BACKS[min(take_backs, len(WON_AFTER_TAKE_BACKS) - 1)]


@compiled
def sample_values(
    tree: Tree, sampler: Record, afterstate: Record, values: Array, first: int
) -> int:
    """Value the outcomes from number `first` on. Returns the effort, in positions.

    The earlier ones are in `values` already. The tree is only room to work in.
    """
    period, spent = _distinct_outcomes(afterstate), 0
    sampler.pack.left = 0
    for number in range(first, len(values)):
        if 0 < period <= number:
            values[number] = values[number - period]
            continue
        _imagine_outcome(sampler, afterstate, number)
        if empties_stock(afterstate):
            values[number] = _value_to_the_end(tree, sampler, afterstate)
        else:
            reveal(tree, afterstate, sampler.pack.deal)
            values[number] = static_value(tree)
        spent += 1
    return spent


@compiled
def sample_corrections(
    tree: Tree, samplers: Array, afterstate: Record, values: Array, first: int
) -> int:
    """Like `sample_values`, for what a search from each outcome finds beyond its static value.

    The tree has room for REPLY_BUDGET. The second sampler is for what follows that search's line.
    """
    period, spent = _distinct_outcomes(afterstate), 0
    sampler, inner, nodes = samplers[0], samplers[1], tree.nodes
    sampler.pack.left = 0
    for number in range(first, len(values)):
        if 0 < period <= number:
            values[number] = values[number - period]
            continue
        _imagine_outcome(sampler, afterstate, number)
        reveal(tree, afterstate, sampler.pack.deal)
        values[number], spent = 0.0, spent + 1
        if is_endgame(nodes[0].position):
            continue
        values[number] -= static_value(tree)
        best, used = search(tree, int64(REPLY_BUDGET))
        spent += used
        if best == NO_NODE:
            continue
        if not empties_stock(nodes[best]):
            values[number] += chance_of(nodes[best].value)
            continue
        nodes[1] = nodes[best]  # the root is written over
        inner.seed, inner.pack.left = sampler.seed + number + 1, 0
        for ending in range(REPLY_ENDINGS):
            _imagine_outcome(inner, nodes[1], ending)
            values[number] += _value_to_the_end(tree, inner, nodes[1]) / REPLY_ENDINGS
        spent += REPLY_ENDINGS
    return spent
