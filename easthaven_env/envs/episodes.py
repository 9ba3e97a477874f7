"""The arrays behind an environment's episodes, and the calls into the compiled core."""

import functools
import os
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from easthaven_env.checks import InputError, OneThread
from easthaven_env.core import episodes as core
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.history import FIRST_STRIDE, new_keys, with_room
from easthaven_env.core.observing import HIDDEN_SLOTS
from easthaven_env.core.position import Array
from easthaven_env.core.rich import Sets
from easthaven_env.deals import Deal
from easthaven_env.envs.options import NO_POOL, Options, PlainSpec, Pool, deal_pool, start_pool
from easthaven_env.game import View, Views, views_of_episodes
from easthaven_env.observations import layout_of
from easthaven_env.rules import rule_bits

NO_STEP_LIMIT = 2**62
WATCHED_STEPS = 2000  # of all games together; the libraries' checkers take fewer
MOSTLY = 0.9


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
        starts: Iterable[View] | None = None,
        max_steps: int = NO_STEP_LIMIT,
        autoreset: int = core.DISABLED,
        threads: int = 1,
    ) -> None:
        if deals is not None and starts is not None:
            raise InputError("give a pool of deals or one of starts, not both")
        self.games = games
        self.options = options
        self.started = False
        self.set_deals(deals)
        if starts is not None:
            self._pool = start_pool(starts, options.rules)
        self._bounds = self._observation_bounds()
        self._kept = np.zeros((games, layout_of(options.observation).size), np.uint8)
        is_rich = options.observation == "rich"
        self._rich_sets = np.zeros((games, len(Sets._fields)), np.int64) if is_rich else None
        self._records = np.zeros(games, core.EPISODE)
        self._keys = new_keys(self._records, FIRST_STRIDE * options.avoid_repeats)
        self._line_starts = options.second_chances.line_starts(games)
        self._scratches = [np.zeros(1, core.SCRATCH) for _ in range(threads)]
        self._watched = self._illegal = 0
        settings = np.zeros(1, core.SETTINGS)
        settings[0] = (
            rule_bits(options.rules),
            max_steps,
            autoreset,
            options.second_chances.record(),
            options.reward == "progress",
            options.avoid_repeats,
            options.auto_foundation,
        )
        settings["retry"]["allowed"] = options.retries
        for scratch in self._scratches:
            scratch["settings"] = settings
        self._shapes = (games, len(self._bounds)), (games, options.actions)
        # Under SAME_STEP, the rows of games that have just ended hold their last step.
        final_rows = games * (autoreset == core.SAME_STEP)
        self.final_observations = np.zeros((final_rows, len(self._bounds)), np.uint8)
        self.final_masks = np.zeros((final_rows, options.actions), np.int8)

    def _observation_bounds(self) -> Array:
        options, chances = self.options, self.options.second_chances
        more = [CARDS] * HIDDEN_SLOTS * (options.hidden_cards or options.retries)
        more += [max(chances.undos, 1), max(chances.restarts, 1)] * options.retries
        return np.append(layout_of(options.observation).bounds, np.array(more, np.uint8))

    def observation_space(self) -> spaces.Box:
        space = spaces.Box(0, self._bounds.copy(), dtype=np.uint8)
        # A saved model keeps its spaces and not its environment, so this tells how it was trained.
        shown = ("observation", "avoid_repeats", "auto_foundation")
        options: dict[str, Any] = {name: getattr(self.options, name) for name in shown}
        if self.options.retries:
            options |= vars(self.options.second_chances)
        vars(space)["easthaven_options"] = options | {"rules": str(self.options.rules)}
        return space

    def set_deals(self, deals: Iterable[Deal | int] | None) -> None:
        self._pool = NO_POOL if deals is None else deal_pool(deals, warn=True)

    def seed(self, game: int, generator: Array) -> None:
        self._records["generator"][game] = generator

    def view(self, game: int) -> View:
        record = self._records[game]
        return View(record["position"].copy(), self.options.rules, record["retry"].copy())

    def views(self) -> Views:
        return views_of_episodes(self._records, self._keys, self.options.rules)

    def deal(self, game: int) -> Deal:
        return Deal(self._records["deal"][game].tolist())

    def ended(self) -> Array:
        return self._records["terminated"] | self._records["truncated"]

    def won(self) -> Array:
        return self._records["position"]["foundation"].sum(axis=1) == CARDS

    def reset(self, chosen: Array, pool: Pool | None = None) -> tuple[Array, Array]:
        """Start the chosen games, from another pool if given. Returns what `show` does."""
        pool, step = pool or self._pool, self._blank_step()
        rows = np.arange(self.games) % len(pool) if pool.in_order else core.ANY_ROW
        self._step_share(0, 1, pool, True, np.where(chosen, rows, core.NO_ROW), step)
        self.started = True
        return step.observations, step.masks

    def show(self) -> tuple[Array, Array]:
        """The observations and masks of the games as they stand."""
        return self.reset(np.zeros(self.games, np.bool_))

    def step(self, actions: Array) -> Step:
        step, threads = self._blank_step(), len(self._scratches)
        work = threads, self._pool, False, actions, step
        if threads == 1:
            longest = self._step_share(0, *work)
        else:
            helpers = _thread_pool(os.getpid(), threads - 1)
            shares = [helpers.submit(self._step_share, t, *work) for t in range(1, threads)]
            longest = max(self._step_share(0, *work), *(share.result() for share in shares))
        if longest:
            self._keys = with_room(self._keys, self._records, longest)
        if self._watched < WATCHED_STEPS:
            self._watch(step.flags[core.ILLEGAL] & ~step.flags[core.TERMINATED])
        return step

    def _watch(self, illegal: Array) -> None:
        self._watched += self.games
        self._illegal += int(np.count_nonzero(illegal))
        if self._watched >= WATCHED_STEPS and self._illegal > MOSTLY * self._watched:
            warnings.warn(
                f"{self._illegal / self._watched:.0%} of the first actions were illegal, and did "
                "nothing: the policy does not seem to get the mask. For a trainer that wants it "
                "inside the observation, wrap the environment in easthaven_env.mask_in_observation",
                stacklevel=4,
            )

    def _step_share(
        self, thread: int, threads: int, pool: Pool, resets: bool, actions: Array, step: Step
    ) -> int:
        has_extras = self.options.retries or self.options.hidden_cards or len(pool.starts)
        return core.step_games(
            self._records,
            self._keys,
            self._kept,
            self._rich_sets,
            pool.deals,
            (self._line_starts, pool.starts) if has_extras else None,
            self._scratches[thread],
            self.games * thread // threads,
            self.games * (thread + 1) // threads,
            resets,
            actions,
            *step,
            self.final_observations,
            self.final_masks,
        )

    def _blank_step(self) -> Step:
        return Step(
            np.empty(self._shapes[0], np.uint8),
            np.empty(self._shapes[1], np.int8),
            np.empty(self.games),
            np.empty((core.FLAGS, self.games), np.bool_),
        )


class OnEpisodes:
    """What a single and a vector environment have in common."""

    spec: Any = PlainSpec()
    _variant: Mapping[str, Any] = {}  # the further `Options` of a subclass
    _seeded_from: np.random.Generator | None = None
    _episodes: Episodes
    _one_thread: OneThread

    @property
    def easthaven_options(self) -> Options:
        """Lets `PolicyAgent` find, through any wrappers, how a model was trained."""
        return self._episodes.options

    def set_deals(self, deals: Iterable[Deal | int] | None) -> None:
        """Replace the pool that later resets draw from. With None, they shuffle."""
        with self._one_thread:
            self._episodes.set_deals(deals)

    def views(self) -> Views:
        """What the players see, with what `avoid_repeats` remembers."""
        with self._one_thread:
            return self._started().views()

    def _started(self) -> Episodes:
        if not self._episodes.started:
            raise ResetNeeded("call reset() first, for all games")
        return self._episodes


@functools.cache
def _thread_pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(threads, thread_name_prefix=f"easthaven-{process}")
