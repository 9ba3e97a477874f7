"""What chance and second chances cost, each beside its baseline, by CPU time.

The cases take turns and the best lap counts, as in `stepping.py`.
"""

import json
import time

import numpy as np
from stepping import Lap, best_laps, single, vector

from easthaven_agents import make_agent
from easthaven_agents.protocol import as_batch_agent
from easthaven_env import Games, Views

POSITIONS = 1000
MOST_OUTCOMES = 64
LOOPED = 25  # of the positions; the loop costs the same for each outcome


def measure() -> dict[str, float]:
    """Outcomes or steps a second."""
    views = _mid_game_positions()
    return best_laps(
        {
            "outcomes": _batched(views),
            "looped_outcomes": _looped(views[:LOOPED]),
            "single": single(),
            "retry_single": single("EasthavenRetry-v0"),
            "vector": vector(1024, steps=300),
            "retry_vector": vector(1024, steps=300, name="EasthavenRetry-v0"),
        }
    )


def _mid_game_positions() -> Views:
    """Where the heuristic stands after 10 to 30 moves."""
    games, agent = Games(range(10_000, 10_000 + POSITIONS)), as_batch_agent(make_agent("heuristic"))
    lengths = np.random.default_rng(0).integers(10, 31, POSITIONS)
    for step in range(lengths.max()):
        games.play(np.where(step < lengths, agent.act_batch(games.views()), -1))
    return games.views()


def _batched(positions: Views) -> Lap:
    rng = np.random.default_rng(0)

    def lap() -> float:
        views, began = positions[:], time.process_time()  # a copy has not listed its moves yet
        moves = views.moves()
        outcomes, _, _ = views[moves.game].afterstates(moves.action).outcomes(MOST_OUTCOMES, rng)
        return len(outcomes) / (time.process_time() - began)

    return lap


def _looped(positions: Views) -> Lap:
    """As many outcomes of each move, each from an imagined game of its own."""
    rng = np.random.default_rng(0)

    def lap() -> float:
        outcomes, began = [], time.process_time()
        for view in positions:
            for move in view.moves():
                turned = len(view.unseen) if move.turns_card else 1
                for _ in range(MOST_OUTCOMES if move.deals else turned):
                    game = view.sample_game(rng)
                    game.play(move.action)
                    outcomes.append(game.view())
        return len(outcomes) / (time.process_time() - began)

    return lap


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
