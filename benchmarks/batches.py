"""Agents and games in batches, and one at a time, against a released commit, by CPU time.

Each case is run by both releases in turn, and the best of a few laps counts.
"""

import itertools
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import easthaven_agents
import easthaven_env
from easthaven_agents import PolicyAgent, make_agent
from easthaven_env import Deal, Game, Move, View
from easthaven_training import evaluate

LAPS = 3
_FIRST_DEALS = itertools.count(20_000, 3000)


def _evaluated(agent: Any, has_batches: bool = True) -> tuple[int, float]:
    """One game at a time costs the same on fewer deals. Each lap has its own, so none is cached."""
    first, began = next(_FIRST_DEALS), time.process_time()
    deals = range(first, first + (3000 if has_batches else 300))
    evaluate([agent], deals, budget=None)
    return len(deals), began


def _network() -> PolicyAgent:
    """A user's own small network, untrained, as in the first release's tutorial."""
    import torch

    torch.manual_seed(0)
    layers = torch.nn.Sequential(
        torch.nn.Linear(1253, 64), torch.nn.ReLU(), torch.nn.Linear(64, 417)
    )

    def logits(observations: Any, masks: Any) -> Any:
        return layers(torch.as_tensor(observations) / 13).masked_fill(~torch.as_tensor(masks), -1e8)

    return PolicyAgent(logits, "rich", avoid_repeats=True)


class _OnlyAct:
    """It does next to nothing, so the time is the loop's. It resigns after a hundred steps."""

    steps = 0

    def reset(self, seed: int | None = None) -> None:
        self._last_step = self.steps + 100

    def act(self, view: View) -> int | None:
        self.steps += 1
        actions = view.legal_actions()
        return actions[self.steps % len(actions)] if self.steps < self._last_step else None


class _Reader:
    """As users write them: it reads the moves and the columns, and keeps out of circles."""

    steps = 0

    def reset(self, seed: int | None = None) -> None:
        self._met: set[int] = set()

    def act(self, view: View) -> int | None:
        def score(move: Move) -> tuple[int, ...]:
            hidden = 0 if move.source is None else view.face_down[move.source]
            height = 0 if move.target is None else len(view.columns[move.target])
            return move.to_foundation, move.turns_card, not move.deals, hidden, -height

        self.steps += 1
        self._met.add(view.key)
        moves = [move for move in view.moves() if move.key not in self._met]
        return max(moves, key=score).action if moves and len(self._met) < 100 else None


def _only_act(agent: _OnlyAct | _Reader) -> tuple[int, float]:
    _, began = _evaluated(agent, has_batches=False)
    return agent.steps, began


def _random_steps() -> tuple[int, float]:
    """Up to a hundred from each opening. Setting the games up is not timed."""
    games, rng = easthaven_env.Games(_OPENINGS), np.random.default_rng(0)
    began = time.process_time()
    for _ in range(100):
        moves = games.views().moves()
        games.play(moves.best(rng.random(len(moves)), repeats=True))
    return int(games.views().steps.sum()), began


def _rollouts() -> tuple[int, float]:
    view, rng = Game(_OPENINGS[2]).view(), np.random.default_rng(0)
    agent: Any = make_agent("heuristic")
    began = time.process_time()
    return len(easthaven_agents.play_out(agent, view.sample_games(2000, rng))), began


_OPENINGS = [*map(Deal.numbered, range(10_000, 12_000))]
# Each returns how much it did, and when its clock began.
CASES: dict[str, Callable[[], tuple[int, float]]] = {
    "heuristic": lambda: _evaluated("heuristic"),
    "ppo": lambda: _evaluated("ppo"),
    "function": lambda: _evaluated(_network()),
    "only_act": lambda: _only_act(_OnlyAct()),
    "only_act_reading": lambda: _only_act(_Reader()),
    "random_steps": _random_steps,
    "rollouts": _rollouts,
}


def baseline_of(case: str) -> str:
    """An agent with only `act` was played fastest by the first release, which had no batches."""
    from released import BASELINE, FIRST  # not on the path of a release's process

    return FIRST if case.startswith("only_act") else BASELINE


def measure() -> dict[str, dict[str, float]]:
    """For each case, the games or steps a second of both releases."""
    from released import output_of

    return {
        case: {
            name: float(output_of(__file__, case, commit=commit))
            for name, commit in (("today", None), ("released", baseline_of(case)))
        }
        for case in CASES
    }


def _rate(case: Callable[[], tuple[int, float]]) -> float:
    """The first lap compiles, and is never the best."""
    rates = []
    for _ in range(1 + LAPS):
        count, began = case()
        rates.append(count / (time.process_time() - began))
    return max(rates)


if __name__ == "__main__":
    print(_rate(CASES[sys.argv[1]]) if sys.argv[1:] else json.dumps(measure(), indent=2))
