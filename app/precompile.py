"""Compiling everything ahead. A function compiles when it is first called, so each is used once."""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from pathlib import Path

import gymnasium
import numpy as np

from easthaven_agents import Engine, make_agent, play_out
from easthaven_agents.loading.specs import BUILT_IN
from easthaven_app.web.moves import liftable_cards
from easthaven_env import DEAL, Deal, Game, Games, InputError, Views, solve
from easthaven_env.checks import MissingExtraError, require_extra
from easthaven_env.kernels import NO_COLUMN, cache, hidden_slots, position_of, slots_due
from easthaven_env.observations import LAYOUTS
from easthaven_evaluation.parallel import in_order, open_executors

_DEAL = 10_000  # the first that is not kept for published figures


def precompile(workers: int = 1) -> Path:
    """Returns the folder of the cache."""
    if not cache.is_writable():
        raise InputError(f"{cache.ROOT} cannot be written; set NUMBA_CACHE_DIR to another folder")
    parts = [(part,) for part in (_engine, _environments, _solver, _games, _agents)]
    with open_executors(_Runner, min(workers, len(parts))) as executors:
        list(in_order(executors, "run", parts))
    return cache.ROOT


class _Runner:
    def run(self, part: Callable[[], None]) -> None:
        part()


def _engine() -> None:
    """With the trainers, which call much of the same code."""
    engine, games = Engine(), Games([_DEAL])
    play_out(make_agent("planner"), games[:])
    before = games.views()
    games.play([DEAL])
    engine.lines(before[0])
    engine.values(before)
    engine.values(before.afterstates([DEAL]))
    engine.luck(before, [DEAL], games.views())
    slots_due(position_of(before[0]), NO_COLUMN)
    with suppress(MissingExtraError):
        require_extra("train")
        from easthaven_training.precompile import precompile_trainers

        precompile_trainers()


def _environments() -> None:
    """`EasthavenOpen-v0`, and a pool of starts, share the code of `EasthavenRetry-v0`."""
    for name, observation in product(("Easthaven-v0", "EasthavenRetry-v0"), LAYOUTS):
        gymnasium.make(name, observation=observation).reset()


def _solver() -> None:
    """Among so many deals one is won, and one outgrows the first table of positions."""
    for number in range(_DEAL, _DEAL + 20):
        solve(Game(Deal.numbered(number), "single"), 20_000)


def _games() -> None:
    game, rng = Game(Deal.numbered(_DEAL), "takeback"), np.random.default_rng(0)
    game.play(DEAL)
    view = game.view()
    view.moves()
    view.safe_action()
    view.observation()
    view.sample_game(rng)
    liftable_cards(view)
    hidden_slots(position_of(view))
    views = Views.of([Games.of([game]).views(), view])
    views.action_masks(avoid_repeats=True, auto_foundation=True)
    views.random()
    views.sample_games(1, rng)
    views.afterstates([DEAL, DEAL]).sample(rng)
    _ = view.known, view.rounds_left, view.won, views.known


def _agents() -> None:
    for name in BUILT_IN.keys() - {"planner"}:
        play_out(make_agent(name), Games([_DEAL]))
