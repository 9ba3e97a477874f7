"""The luck of the new cards in played games. On average it is zero, for any fair player."""

from collections.abc import Sequence

import numpy as np

from easthaven_agents.appraisal import Appraiser
from easthaven_env import Games, Views
from easthaven_env.kernels import Array


def luck_along(appraiser: Appraiser, games: Games, lines: Sequence[Sequence[int]]) -> Array:
    """Play each game's actions. Returns a row for each game, with the luck of each action."""
    actions = np.full((len(lines), max(map(len, lines), default=0)), -1)
    for row, line in zip(actions, lines, strict=True):
        row[: len(line)] = line
    luck, after = np.zeros(actions.shape), games.views()
    for step, column in enumerate(actions.T):
        games.play(column)
        before, after = after, games.views()
        if (shows := _unseen(after) < _unseen(before)).any():
            luck[shows, step] = appraiser.luck(before[shows], column[shows], after[shows])
    return luck


def _unseen(views: Views) -> Array:
    return views.stock + views.face_down.sum(axis=1)
