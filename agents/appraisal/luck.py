"""The network's value of a line, and the luck of the cards that followed it in a played game."""

from easthaven_agents.planner import (
    DEALING,
    TURNING,
    Tree,
    answer,
    chance_of,
    expected_value,
    head_of,
    look_at,
    static_value,
)
from easthaven_env.kernels import DEAL, NO_COLUMN, Array, Record, compiled, int64, move

LUCK_OUTCOMES = int64(256)  # that a round of a played game is compared with


@compiled
def afterstate_value(tree: Tree, afterstate: Record) -> float:
    network, layer, position = tree.networks[0], tree.scratches[0].layer, afterstate.position
    look_at(network, position, layer)
    question = DEALING if afterstate.turning == NO_COLUMN else TURNING
    return chance_of(answer(network, layer, head_of(position, question)))


@compiled
def write_luck(
    tree: Tree, rollouts: Array, before: Array, actions: Array, after: Array, luck: Array
) -> None:
    """For positions before and after actions that show new cards."""
    afterstate, pack = rollouts[0].afterstate[0], rollouts[0].sampler.pack
    for index, action in enumerate(actions):
        afterstate.position = before[index]
        afterstate.turning = NO_COLUMN if action == DEAL else move(afterstate.position, action)
        pack.generator[0] = afterstate.position.key
        expected = expected_value(tree, afterstate, pack, LUCK_OUTCOMES)
        tree.nodes[0].position = after[index]
        luck[index] = static_value(tree) - expected
