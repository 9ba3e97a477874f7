"""The arrays behind an environment's episodes, and the calls into the compiled core."""

import functools
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from easthaven_env.core import episodes as core
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.moves import ACTIONS
from easthaven_env.core.observing import HIDDEN_SLOTS
from easthaven_env.core.position import Array
from easthaven_env.deals import Deal
from easthaven_env.envs.options import Options, stack_pool
from easthaven_env.observations import layout_of
from easthaven_env.rules import rule_bits
from easthaven_env.view import View

NO_STEP_LIMIT = 2**62
_FIRST_HISTORY_LENGTH = 32


class Step(NamedTuple):
    observations: Array
    masks: Array
    rewards: Array
    flags: Array  # one row each for TERMINATED, TRUNCATED, WON and ILLEGAL


class Episodes:
    """Trusts its arguments: the environments check them. Every result is a fresh array."""

    def __init__(
        self,
        games: int,
        options: Options,
        deals: Iterable[Deal | int] | None = None,
        max_steps: int = NO_STEP_LIMIT,
        autoreset: int = core.DISABLED,
        threads: int = 1,
    ) -> None:
        self.games = games
        self.options = options
        self.started = False
        self._kept = np.zeros((games, layout_of(options.observation).size), np.uint8)
        self._size = self._kept.shape[1] + HIDDEN_SLOTS * options.hidden_cards
        self.set_deals(deals)
        self._records = np.zeros(games, core.EPISODE)
        self._history = np.zeros((games, _FIRST_HISTORY_LENGTH * options.avoid_repeats), np.int64)
        self._scratches = [np.zeros(1, core.SCRATCH) for _ in range(threads)]
        self._settings = np.zeros(1, core.SETTINGS)
        self._settings[0] = (
            rule_bits(options.rules),
            max_steps,
            autoreset,
            options.reward == "progress",
            options.avoid_repeats,
            options.auto_foundation,
        )
        # Under SAME_STEP, the rows of games that have just ended hold their last step.
        final_rows = games * (autoreset == core.SAME_STEP)
        self.final_observations = np.zeros((final_rows, self._size), np.uint8)
        self.final_masks = np.zeros((final_rows, ACTIONS), np.int8)

    def observation_space(self) -> spaces.Box:
        bounds = layout_of(self.options.observation).bounds
        bounds = np.pad(bounds, (0, self._size - len(bounds)), constant_values=CARDS)
        space = spaces.Box(0, bounds, dtype=np.uint8)
        # A saved model keeps its spaces and not its environment, so this tells how it was trained.
        shown = ("observation", "avoid_repeats", "auto_foundation")
        options = {name: getattr(self.options, name) for name in shown}
        vars(space)["easthaven_options"] = options | {"rules": str(self.options.rules)}
        return space

    def set_deals(self, deals: Iterable[Deal | int] | None) -> None:
        self._pool = stack_pool(deals)

    def seed(self, game: int, generator: Array) -> None:
        self._records["generator"][game] = generator

    def view(self, game: int) -> View:
        return View(self._records["position"][game].copy(), self.options.rules)

    def deal(self, game: int) -> Deal:
        return Deal(self._records["deal"][game].tolist())

    def positions(self) -> Array:
        return self._records["position"].copy()

    def ended(self) -> Array:
        return self._records["terminated"] | self._records["truncated"]

    def won(self) -> Array:
        return self._records["position"]["foundation"].sum(axis=1) == CARDS

    def reset(self, chosen: Array, deals: Array | None = None) -> tuple[Array, Array]:
        """Start the chosen games, on their rows of `deals` if given. Returns what `show` does."""
        if deals is not None:
            self._records["deal"][chosen] = deals[chosen]
        observations, masks = self._blank_outputs()
        core.reset_games(*self._state(0), chosen, deals is None, observations, masks)
        self.started = True
        return observations, masks

    def show(self) -> tuple[Array, Array]:
        """The observations and masks of the games as they stand."""
        return self.reset(np.zeros(self.games, np.bool_))

    def step(self, actions: Array) -> Step:
        rewards, flags = np.empty(self.games), np.empty((core.FLAGS, self.games), np.bool_)
        step = Step(*self._blank_outputs(), rewards, flags)
        threads = len(self._scratches)
        if threads == 1:
            longest = self._step_share(0, actions, step)
        else:
            pool = _thread_pool(os.getpid(), threads - 1)
            shares = [pool.submit(self._step_share, t, actions, step) for t in range(1, threads)]
            longest = max(self._step_share(0, actions, step), *(s.result() for s in shares))
        self._make_room(longest)
        return step

    def _step_share(self, thread: int, actions: Array, step: Step) -> int:
        threads = len(self._scratches)
        first, stop = self.games * thread // threads, self.games * (thread + 1) // threads
        finals = self.final_observations, self.final_masks
        return core.step_games(*self._state(thread), first, stop, actions, *step, *finals)

    def _state(self, thread: int) -> tuple[Array, Array, Array, Array, Array, Array]:
        games = self._records, self._history, self._kept
        return *games, self._settings, self._pool, self._scratches[thread]

    def _blank_outputs(self) -> tuple[Array, Array]:
        games = self.games
        return np.empty((games, self._size), np.uint8), np.empty((games, ACTIONS), np.int8)

    def _make_room(self, longest: int) -> None:
        """A step remembers at most one more position of a game."""
        if 0 < longest == self._history.shape[1]:
            self._history = np.pad(self._history, ((0, 0), (0, longest)))


@functools.cache
def _thread_pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(threads, thread_name_prefix=f"easthaven-{process}")
