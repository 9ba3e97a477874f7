"""The options that both environments take, checked."""

import functools
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from easthaven_env.checks import one_of, true_or_false
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.position import Array
from easthaven_env.deals import Deal, list_deals, stack_deals
from easthaven_env.observations import layout_of
from easthaven_env.rules import Rules

PUBLISHED = 10_000  # win rates are measured on the deals below this number
RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 4


@dataclass(frozen=True)
class Options:
    """What decides how a game is played and shown."""

    rules: Rules
    observation: str = "compact"
    reward: str = "win"
    avoid_repeats: bool = False
    auto_foundation: bool = False
    hidden_cards: bool = False  # whether the observation shows them, as in EasthavenOpen-v0

    def __post_init__(self) -> None:
        layout_of(self.observation)
        one_of(self.reward, "reward", ("win", "progress"))
        true_or_false(self.avoid_repeats, "avoid_repeats")
        true_or_false(self.auto_foundation, "auto_foundation")


def stack_pool(deals: Iterable[Deal | int] | None) -> Array:
    """The deals that resets draw from. With none, they shuffle."""
    if deals is None:
        return np.empty((0, CARDS), np.int8)
    pool = stack_deals(listed := list_deals(deals))
    if any(d in _published() if isinstance(d, Deal) else d < PUBLISHED for d in listed):
        warnings.warn(
            f"the pool holds some of deals 0..{PUBLISHED - 1}, on which win rates are published; "
            "a policy that trains on them cannot be scored fairly. Use higher numbers",
            stacklevel=4,
        )
    return pool


@functools.cache
def _published() -> frozenset[Deal]:
    return frozenset(map(Deal.numbered, range(PUBLISHED)))


def check_render_mode(render_mode: str | None) -> str | None:
    return None if render_mode is None else one_of(render_mode, "render_mode", RENDER_MODES)


def check_reset_options(options: Mapping[str, Any] | None, *known: str) -> Mapping[str, Any]:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise TypeError(f"reset options must be a dict, not {type(options).__name__}")
    for name in options:
        one_of(name, "reset option", known)
    return options
