"""The three environments for many games, in one compiled call a step."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import loky
import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from easthaven_env.checks import InputError, OneThread, one_of, whole_number
from easthaven_env.core import episodes as core
from easthaven_env.core.chance import new_generator
from easthaven_env.core.position import Array
from easthaven_env.deals import Deal
from easthaven_env.envs.episodes import NO_STEP_LIMIT, Episodes, OnEpisodes
from easthaven_env.envs.options import (
    RENDER_FPS,
    RENDER_MODES,
    RESET_OPTIONS,
    RETRY_ACTIONS,
    Options,
    check_reset_options,
    pool_for_reset,
)
from easthaven_env.envs.rendering import Renderer
from easthaven_env.game import MAX_ACTIONS, View
from easthaven_env.rules import Rules, SecondChances

MAX_GAMES = 1_000_000
GAMES_PER_THREAD = 2048  # with fewer, waking a thread costs more than it saves

_AUTORESET = {
    AutoresetMode.NEXT_STEP: core.NEXT_STEP,
    AutoresetMode.SAME_STEP: core.SAME_STEP,
    AutoresetMode.DISABLED: core.DISABLED,
}


class EasthavenVectorEnv(OnEpisodes, VectorEnv):
    """Plays exactly as a `SyncVectorEnv` over `EasthavenEnv` would, and takes the same options.

    ## Further arguments
    - `autoreset_mode`: any `AutoresetMode`. Under DISABLED an ended game stands until it is reset.
    - `max_episode_steps`: where episodes are truncated: None for the usual 1,000, -1 for nowhere.
    - `num_threads`: by default one for each 2,048 games, up to the number of cores.
    """

    _usual_limit = MAX_ACTIONS

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules | str = "standard",
        *,
        observation: str = "compact",
        reward: str = "win",
        avoid_repeats: bool = False,
        auto_foundation: bool = False,
        deals: Iterable[Deal | int] | None = None,
        starts: Iterable[View] | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        num_threads: int | None = None,
    ) -> None:
        self.num_envs = whole_number(num_envs, "num_envs", 1, MAX_GAMES)
        if max_episode_steps is None or max_episode_steps == -1:  # as in gymnasium.make
            max_episode_steps = NO_STEP_LIMIT if max_episode_steps else self._usual_limit
        if num_threads is None:
            num_threads = max(1, min(loky.cpu_count(), self.num_envs // GAMES_PER_THREAD))
        switches = avoid_repeats, auto_foundation
        options = Options(Rules.parse(rules), observation, reward, *switches, **self._variant)
        self._one_thread = OneThread("vector environment")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._episodes = Episodes(
            self.num_envs,
            options,
            deals,
            starts,
            whole_number(max_episode_steps, "max_episode_steps", 1, NO_STEP_LIMIT),
            _AUTORESET[self.autoreset_mode],
            whole_number(num_threads, "num_threads", 1, 1024),
        )
        self._everyone = np.ones(self.num_envs, np.bool_)
        self._renderer = Renderer(render_mode)
        self.render_mode = render_mode
        self.metadata = {
            "render_modes": RENDER_MODES,
            "render_fps": RENDER_FPS,
            "autoreset_mode": self.autoreset_mode,
        }
        self.single_observation_space = self._episodes.observation_space()
        self.single_action_space = spaces.Discrete(options.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Game `i` gets seed `seed + i`. The options are a "deal" or a "position", one or one for
        each game, "starts" to draw from, and "reset_mask", which says which games to reset.
        """
        given = check_reset_options(options, *RESET_OPTIONS, "reset_mask")
        chosen = self._check_reset_mask(given.get("reset_mask"))
        pool = pool_for_reset(given, self.num_envs, self._episodes.options.rules)
        with self._one_thread:
            self._seed(seed, chosen)
            observations, masks = self._episodes.reset(chosen, pool)
            info = _info(chosen, masks, self._episodes.won(), np.zeros(self.num_envs, np.bool_))
        return observations, self._shown(info)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        with self._one_thread:
            observations, masks, rewards, flags = self._started().step(self._check_actions(actions))
            terminated, truncated = flags[core.TERMINATED], flags[core.TRUNCATED]
            won, illegal = flags[core.WON], flags[core.ILLEGAL]
            has_finals = self.autoreset_mode is AutoresetMode.SAME_STEP
            if has_finals and np.count_nonzero(ended := terminated | truncated):
                info = _info(self._everyone, masks, won & ~ended, illegal & ~ended)
                info |= self._final_info(ended, won, illegal)
            else:
                info = _info(self._everyone, masks, won, illegal)
        return observations, rewards, terminated, truncated, self._shown(info)

    def action_masks(self) -> Array:
        """One int8 row for each game: 1 for each action that is allowed now."""
        with self._one_thread:
            return self._started().show()[1]

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """As in Gymnasium's own vector environments: each game's attribute, or method's result."""
        if name in ("action_masks", "view", "render"):
            found = getattr(self, "views" if name == "view" else name)(*args, **kwargs)
            return (None,) * self.num_envs if found is None else tuple(found)
        found = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        return (found(*args, **kwargs) if callable(found) else found,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Only "deals" can be set, to one pool for all games, as by `set_deals`."""
        one_of(name, "attribute to set", ["deals"])
        self.set_deals(values)

    def render(self) -> Any:
        """One frame for each game. The "human" window shows the first game."""
        games = range(self.num_envs if self.render_mode in ("ansi", "rgb_array") else 1)
        with self._one_thread:
            frames = tuple(self._renderer.render(self._started().view(game)) for game in games)
        return None if frames[0] is None else frames

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_renderer"):  # also called on an object whose arguments were refused
            self._renderer.close()

    def _shown(self, info: dict[str, Any]) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return info

    def _final_info(self, ended: Array, won: Array, illegal: Array) -> dict[str, Any]:
        observations = np.full(self.num_envs, None, object)
        masks = np.zeros_like(self._episodes.final_masks)
        for game in np.flatnonzero(ended):
            observations[game] = self._episodes.final_observations[game].copy()
            masks[game] = self._episodes.final_masks[game]
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": _info(ended, masks, won & ended, illegal & ended),
            "_final_info": ended.copy(),
        }

    def _seed(self, seed: int | Sequence[int | None] | None, chosen: Array) -> None:
        seeds: list[int | None] = []
        if isinstance(seed, Sequence | np.ndarray):
            seeds = [None if one is None else whole_number(one, "a seed") for one in seed]
            if len(seeds) != self.num_envs:
                raise InputError(f"expected {self.num_envs} seeds, not {len(seeds)}")
        elif seed is not None:
            first = whole_number(seed, "the seed")
            seeds = list(range(first, first + self.num_envs))
            super().reset(seed=first)
            if chosen.all():
                self._seeded_from = self.np_random
        if self._seeded_from is not self.np_random:
            self._seeded_from = self.np_random
            for game in np.flatnonzero(chosen).tolist():
                self._episodes.seed(game, new_generator(self.np_random))
        for game, one in enumerate(seeds):
            if one is not None and chosen[game]:
                self._episodes.seed(game, new_generator(seeding.np_random(one)[0]))

    def _check_reset_mask(self, reset_mask: Any) -> Array:
        if reset_mask is None:
            return self._everyone
        chosen = np.array(reset_mask)
        if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not chosen.all():
            self._started()
        return chosen

    def _check_actions(self, given: Any) -> Array:
        actions = np.asarray(given)
        if actions.dtype.kind not in "iu":
            raise TypeError(f"actions must be whole numbers, not {actions.dtype}")
        if actions.shape != (self.num_envs,):
            raise InputError(f"actions must have shape ({self.num_envs},), not {actions.shape}")
        actions = actions.astype(np.int64)
        count = self._episodes.options.actions
        unsigned = actions.view(np.uint64)  # so a negative action is huge
        is_any_outside = unsigned[unsigned.argmax()] >= count  # far quicker than `max` or `any`
        if is_any_outside and (outside := (unsigned >= count) & ~self._episodes.ended()).any():
            raise InputError(f"actions must be from 0 to {count - 1}, not {actions[outside][0]}")
        return actions


class EasthavenOpenVectorEnv(EasthavenVectorEnv):
    """The vector form of `EasthavenOpenEnv`."""

    _variant: Mapping[str, Any] = {"hidden_cards": True}


class EasthavenRetryVectorEnv(EasthavenVectorEnv):
    """The vector form of `EasthavenRetryEnv`."""

    _usual_limit = RETRY_ACTIONS

    def __init__(
        self, *args: Any, undos: int = 0, restarts: int = 2, memory: float = 0.0, **options: Any
    ) -> None:
        self._variant = {"retries": True, "second_chances": SecondChances(undos, restarts, memory)}
        super().__init__(*args, **options)


def _info(present: Array, masks: Array, won: Array, illegal: Array) -> dict[str, Any]:
    return {
        "action_mask": masks,
        "is_success": won,
        "illegal_action": illegal,
        "_action_mask": present.copy(),
        "_is_success": present.copy(),
        "_illegal_action": present.copy(),
    }
