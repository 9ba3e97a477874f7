"""Rewards from the planner's value network, which have none of the luck of the cards.

Whether a game is won says little about any one move. So here each line of play up to the next new
card is an episode of its own, and a move earns what it adds to the planner's chance of a win.
"""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from easthaven_agents.planner import (
    DEALING,
    NO_NODE,
    TURNING,
    Tree,
    advance,
    answer,
    chance_of,
    head_of,
    is_endgame,
    look_at,
    new_tree,
    search,
    static_value,
)
from easthaven_env.kernels import DEAL, NO_COLUMN, Array, compiled, positions_in
from easthaven_training.ppo.vec_env import EasthavenVecEnv

EFFORT = 50
MOVE_COST = 0.001  # in chance of a win; without it a policy dawdles
SCALE = 10.0  # brings returns to the size that PPO's default weights suit


class CoachedVecEnv(EasthavenVecEnv):
    """Needs `auto_foundation`, as the planner plays so, and actions that the masks allow."""

    def __init__(self, network: Array, num_envs: int, **options: Any) -> None:
        super().__init__(num_envs, **options)
        self._tree = new_tree(network, EFFORT)

    def reset(self) -> Array:
        observations = super().reset()
        self._look()
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        before, after = self._chances, np.empty(self.num_envs, np.float32)
        _judge_afterstates(self._tree, self._positions, self._actions, after)
        shows = ~np.isnan(after)
        observations, _, ended, infos = super().step_wait()
        self._look()
        after[~shows] = self._chances[~shows]
        for game in np.flatnonzero(ended & ~shows):
            after[game] = infos[game]["is_success"]
        return observations, SCALE * (after - before - MOVE_COST), ended | shows, infos

    def _look(self) -> None:
        self._positions = positions_in(self.games)
        self._chances = np.empty(self.num_envs, np.float32)
        _judge_positions(self._tree, self._positions, EFFORT, self._chances)


@compiled
def _judge_positions(tree: Tree, positions: Array, effort: int, chances: Array) -> None:
    root = tree.nodes[0]
    for game, position in enumerate(positions):
        root.position = position
        if is_endgame(position):
            chances[game] = static_value(tree)
        else:
            best, _ = search(tree, effort)
            chances[game] = 0.0 if best == NO_NODE else chance_of(tree.nodes[best].value)


@compiled
def _judge_afterstates(tree: Tree, positions: Array, actions: Array, chances: Array) -> None:
    """The chance just before a move shows its new cards; NaN if it shows none."""
    node, network, layer = tree.nodes[0], tree.networks[0], tree.scratches[0].layer
    for game, action in enumerate(actions):
        node.position, chances[game] = positions[game], np.nan
        if action != DEAL:
            advance(node, action)
        if action == DEAL or node.turning != NO_COLUMN:
            look_at(network, node.position, layer)
            head = head_of(node.position, DEALING if action == DEAL else TURNING)
            chances[game] = chance_of(answer(network, layer, head))
