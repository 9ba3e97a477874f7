"""Full rollouts: after a line, the planner itself plays imagined deals to their end."""

import math
from collections.abc import Sequence
from threading import Event

import numpy as np

from easthaven_agents.appraisal import Appraiser, reaches_card
from easthaven_agents.internal import as_batch_agent, batches_for, play_batch
from easthaven_env import View
from easthaven_env.kernels import Array
from easthaven_evaluation.advice.lines import is_exact, quick_values, standard_error
from easthaven_evaluation.advice.luck import luck_along
from easthaven_evaluation.advice.stopping import check_stop


def full_values(
    appraiser: Appraiser,
    view: View,
    line: Sequence[int],
    count: int,
    seed: int = 0,
    stop: Event | None = None,
) -> Array:
    """Each game's result less its luck. With one seed, all lines meet the same deals."""
    if is_exact(view) or not reaches_card(view, line):
        return quick_values(appraiser, view, line, count)
    games = view.sample_games(count, np.random.default_rng([view.key % 2**64, seed]))
    copies, planner, lines = games[:], as_batch_agent(appraiser.planner), []
    for action in line:
        games.play(np.full(count, action))
    for batch in batches_for(planner, count):
        played = play_batch(planner, games, batch, lambda _: check_stop(stop))
        lines += [[*line, *played.line(game)] for game in range(len(batch))]
    return games.won - luck_along(appraiser, copies, lines).sum(axis=1)


def full_error(view: View, values: Array) -> float:
    """The standard error, allowing that the next rollout may be the first to go the other way."""
    return 0.0 if is_exact(view) else math.hypot(standard_error(values), 1 / len(values))
