"""Easthaven-v0, EasthavenOpen-v0 and EasthavenRetry-v0: one game."""

from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium
import numpy as np

from easthaven_env.checks import OneThread, whole_number
from easthaven_env.core.chance import new_generator
from easthaven_env.core.position import Array
from easthaven_env.deals import Deal
from easthaven_env.envs.episodes import Episodes, OnEpisodes
from easthaven_env.envs.options import (
    RENDER_FPS,
    RENDER_MODES,
    RESET_OPTIONS,
    Options,
    check_reset_options,
    pool_for_reset,
)
from easthaven_env.envs.rendering import Renderer
from easthaven_env.game import View
from easthaven_env.rules import Rules, SecondChances


class EasthavenEnv(OnEpisodes, gymnasium.Env[Array, Any]):
    """Easthaven solitaire, showing only what a player sees.

    ## Description
    Seven columns of three cards, two of them face down. Build down in alternating colours, deal
    the stock onto the columns, and bring all 52 cards to the foundations.

    ## Actions
    `Discrete(417)`. `8c + j` moves card `c` to column `j`, `8c + 7` plays it to its foundation,
    and `416` deals. `info["action_mask"]` and `action_masks()` say which are allowed. Any other
    changes nothing, costs a step and sets `info["illegal_action"]`.

    ## Observation
    A flat `uint8` array. `split_observation` names its parts.

    ## Rewards
    1 for a win. With `reward="progress"`, also 0.01 a card home and 0.02 a card turned.

    ## Episode end
    Terminates on a win (`info["is_success"]`) or when no action is allowed. `gymnasium.make`
    truncates it after 1,000 steps.

    ## Arguments
    - `rules`: a `Rules` or a preset's name.
    - `observation`: "compact" or "rich".
    - `reward`: "win" or "progress".
    - `avoid_repeats`: mask moves back to a position met since the last new card.
    - `auto_foundation`: play provably safe cards to the foundations.
    - `deals`: numbers or `Deal`s to draw from, in place of shuffling. `set_deals` replaces them.
    - `starts`: views to draw from, in place of openings. Their unknown cards are shuffled.
    - `render_mode`: "ansi", "rgb_array" or "human".
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        rules: Rules | str = "standard",
        *,
        observation: str = "compact",
        reward: str = "win",
        avoid_repeats: bool = False,
        auto_foundation: bool = False,
        deals: Iterable[Deal | int] | None = None,
        starts: Iterable[View] | None = None,
        render_mode: str | None = None,
    ) -> None:
        switches = avoid_repeats, auto_foundation
        options = Options(Rules.parse(rules), observation, reward, *switches, **self._variant)
        self._one_thread = OneThread("environment")
        self._episodes = Episodes(1, options, deals, starts)
        self._renderer = Renderer(render_mode)
        self._action, self._last_action = np.zeros(1, np.int64), options.actions - 1
        self.render_mode = render_mode
        self.observation_space = self._episodes.observation_space()
        self.action_space = gymnasium.spaces.Discrete(options.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """The options are a "deal", a `View` as the "position", or "starts" to draw one from."""
        given = check_reset_options(options, *RESET_OPTIONS)
        pool = pool_for_reset(given, 1, self._episodes.options.rules)
        with self._one_thread:
            super().reset(seed=seed)
            if self._seeded_from is not self.np_random:
                self._seeded_from = self.np_random
                self._episodes.seed(0, new_generator(self.np_random))
            observations, masks = self._episodes.reset(np.ones(1, np.bool_), pool)
        return observations[0], self._finish(masks[0], bool(self._episodes.won()[0]), illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        with self._one_thread:
            self._action[0] = whole_number(action, "an action", most=self._last_action)
            observations, masks, rewards, flags = self._started().step(self._action)
        terminated, _, won, illegal = flags.ravel().tolist()
        info = self._finish(masks[0], won, illegal)
        return observations[0], rewards.item(), terminated, False, info

    def action_masks(self) -> Array:
        """An int8 array: 1 for each action that is allowed now."""
        with self._one_thread:
            return self._started().show()[1][0]

    def view(self) -> View:
        """The position, for an agent that plays from a `View`."""
        with self._one_thread:
            return self._started().view(0)

    def render(self) -> Any:
        return self._renderer.render(self.view())

    def close(self) -> None:
        self._renderer.close()

    def _finish(self, mask: Array, won: bool, illegal: bool) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return {"action_mask": mask, "is_success": won, "illegal_action": illegal}


class EasthavenOpenEnv(EasthavenEnv):
    """`EasthavenEnv` with every card in sight, for a critic that sees all.

    ## Observation
    `EasthavenEnv`'s, and then 45 bytes that each hold 1 + a hidden card, or 0 for none: two for
    each column, the next to turn first, and 31 for the stock, the next to be dealt first.
    """

    _variant: Mapping[str, Any] = {"hidden_cards": True}


class EasthavenRetryEnv(EasthavenEnv):
    """`EasthavenEnv` with second chances, as a test of memory.

    ## Actions
    `Discrete(419)`. `417` hides the latest new cards again, and goes back to where the line that
    showed them began. `418` goes back to the start of the episode.

    ## Observation
    `EasthavenEnv`'s, then 45 bytes for the hidden cards that are known, laid out as in
    `EasthavenOpenEnv`, and then the undos and the restarts that are left.

    ## Episode end
    As before, but `gymnasium.make` truncates it after 3,000 steps.

    ## Further arguments
    - `undos`, `restarts`: how many an episode has, up to 255.
    - `memory`: the chance that a card which is hidden again is shown as known.
    """

    def __init__(
        self, *args: Any, undos: int = 0, restarts: int = 2, memory: float = 0.0, **options: Any
    ) -> None:
        self._variant = {"retries": True, "second_chances": SecondChances(undos, restarts, memory)}
        super().__init__(*args, **options)


def deal_in(env: Any) -> Deal:
    """For our own recorder, which lets an agent play this deal elsewhere."""
    return env.unwrapped._started().deal(0)
