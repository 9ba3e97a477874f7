"""What may follow an afterstate: imagined cards, drawn from the unseen ones."""

import numpy as np

from easthaven_agents.planner.search import Tree, static_value
from easthaven_env.kernels import (
    CARDS,
    COLUMN_CARDS,
    COLUMNS,
    NO_COLUMN,
    STOCK_START,
    UNSEEN,
    Array,
    Position,
    Record,
    compiled,
    deal_round,
    shuffle,
    stock_left,
    turn_top_card,
)

# The unseen cards, drawn without putting back until too few are left: averages settle sooner so.
PACK = np.dtype(
    [
        ("generator", np.uint64, 1),
        ("size", np.int64),
        ("left", np.int64),
        ("cards", np.int8, CARDS),
        ("deal", np.int8, CARDS),  # only the slots about to be shown are filled
    ],
    align=True,
)


@compiled
def gather_unseen(pack: Record, position: Position) -> None:
    pack.size = pack.left = 0
    for card in range(CARDS):
        if position.beneath[card] == UNSEEN:
            pack.cards[pack.size] = card
            pack.size += 1


@compiled
def reveal(tree: Tree, afterstate: Record, deal: Array) -> None:
    """Make the root the position that follows an afterstate, on this deal."""
    tree.nodes[0] = afterstate
    if afterstate.turning == NO_COLUMN:
        deal_round(tree.nodes[0].position, deal)
    else:
        turn_top_card(tree.nodes[0].position, deal, afterstate.turning)


@compiled
def imagine(tree: Tree, afterstate: Record, pack: Record) -> None:
    """Make the root a position that could follow an afterstate."""
    position, column = afterstate.position, afterstate.turning
    if column == NO_COLUMN:
        first, count = STOCK_START + position.dealt, min(COLUMNS, stock_left(position))
    else:
        first, count = COLUMN_CARDS * column + position.face_down[column] - 1, 1
    if pack.left < count:
        shuffle(pack.generator, pack.cards[: pack.size])
        pack.left = pack.size
    for slot in range(first, first + count):
        pack.left -= 1
        pack.deal[slot] = pack.cards[pack.left]
    reveal(tree, afterstate, pack.deal)


@compiled
def expected_value(tree: Tree, afterstate: Record, pack: Record, samples: int) -> float:
    gather_unseen(pack, afterstate.position)
    if afterstate.turning != NO_COLUMN:
        samples = min(samples, pack.size)  # every card once is exact
    total = 0.0
    for _ in range(samples):
        imagine(tree, afterstate, pack)
        total += static_value(tree)
    return total / samples
