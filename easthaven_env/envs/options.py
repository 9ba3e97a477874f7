"""The options that the environments take, checked."""

import functools
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import islice
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from easthaven_env.checks import InputError, one_of, true_or_false, whole_number
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.episodes import START
from easthaven_env.core.moves import ACTIONS
from easthaven_env.core.position import Array
from easthaven_env.core.retry import ALL_ACTIONS
from easthaven_env.deals import MOST_DEALS, Deal, list_deals, stack_deals
from easthaven_env.game import MAX_ACTIONS, View, position_of, retry_of
from easthaven_env.observations import layout_of
from easthaven_env.rules import Rules, SecondChances

PUBLISHED = 10_000  # win rates are measured on the deals below this number
RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 4
RETRY_ACTIONS = 3 * MAX_ACTIONS  # where episodes with second chances are truncated
RESET_OPTIONS = "deal", "position", "starts"
MOST_SHOWN = 255  # second chances of each kind, which an observation counts in a byte


@dataclass(frozen=True)
class Options:
    """What decides how a game is played and shown."""

    rules: Rules
    observation: str = "compact"
    reward: str = "win"
    avoid_repeats: bool = False
    auto_foundation: bool = False
    hidden_cards: bool = False  # whether the observation shows them, as in EasthavenOpen-v0
    retries: bool = False  # whether it shows known cards, and may go back, as in EasthavenRetry-v0
    second_chances: SecondChances = field(default_factory=SecondChances)

    def __post_init__(self) -> None:
        layout_of(self.observation)
        one_of(self.reward, "reward", ("win", "progress"))
        true_or_false(self.avoid_repeats, "avoid_repeats")
        true_or_false(self.auto_foundation, "auto_foundation")
        whole_number(self.second_chances.undos, "undos", most=MOST_SHOWN)
        whole_number(self.second_chances.restarts, "restarts", most=MOST_SHOWN)

    @property
    def actions(self) -> int:
        return ALL_ACTIONS if self.retries else ACTIONS


@dataclass(frozen=True)
class Pool:
    """The deals, or else the positions, that episodes start from. With neither, they shuffle."""

    deals: Array
    starts: Array
    in_order: bool = False  # each game takes its own row, or the only one, and does not draw

    def __len__(self) -> int:
        return max(len(self.deals), len(self.starts), 1)


NO_POOL = Pool(np.empty((0, CARDS), np.int8), np.empty(0, START))


def deal_pool(deals: Iterable[Deal | int], warn: bool = False) -> Pool:
    pool = Pool(stack_deals(listed := list_deals(deals)), NO_POOL.starts)
    if warn and any(d in _published() if isinstance(d, Deal) else d < PUBLISHED for d in listed):
        warnings.warn(
            f"the pool holds some of deals 0..{PUBLISHED - 1}, on which win rates are published; "
            "a policy that trains on them cannot be scored fairly. Use higher numbers",
            stacklevel=4,
        )
    return pool


def start_pool(views: Any, rules: Rules) -> Pool:
    """Of views, or of their text, which is how an environment's spec stores them."""
    if isinstance(views, str | bytes) or not isinstance(views, Iterable):
        raise TypeError(f"starts must be a collection of Views, not {type(views).__name__}")
    listed = [*islice(views, MOST_DEALS + 1)]
    starts = np.zeros(whole_number(len(listed), "the number of starts", 1, MOST_DEALS), START)
    for start, given in zip(starts, listed, strict=True):
        view = View.parse(given) if isinstance(given, str) else given
        start["position"], start["known"] = position_of(view), retry_of(view)["known"]
        if view.rules != rules:
            raise InputError(
                f"the position has the rules {view.rules}, and the environment {rules}"
            )
        if not view.legal_actions():
            raise InputError("an episode cannot start from a position that is won, or has no move")
    return Pool(NO_POOL.deals, starts)


def pool_for_reset(given: Mapping[str, Any], games: int, rules: Rules) -> Pool | None:
    """From the option "deal" or "position", each one for all games or one a game, or "starts"."""
    names = [name for name in RESET_OPTIONS if given.get(name) is not None]
    if len(names) > 1:
        raise InputError(f"a reset takes one of {' and '.join(names)}, not several")
    if not names:
        return None
    name, value = names[0], given[names[0]]
    if name == "starts":
        return start_pool(value, rules)
    is_one = isinstance(value, str | dict) or not isinstance(value, Iterable)
    values = [value] if is_one else value
    pool = deal_pool(values) if name == "deal" else start_pool(values, rules)
    if not is_one and len(pool) != games:
        raise InputError(f"expected one {name} or {games}, not {len(pool)}")
    return replace(pool, in_order=True)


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


class PlainSpec:
    """An environment's `spec`, whose arguments become values that JSON holds and we take back.

    Gymnasium itself writes a `Rules` or a `Deal` as its fields, which we also take.
    """

    def __get__(self, env: Any, _: type | None = None) -> Any:
        return None if env is None else vars(env).get("spec")

    def __set__(self, env: Any, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec = replace(spec, kwargs={name: _plain(each) for name, each in spec.kwargs.items()})
        vars(env)["spec"] = spec


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, View):
        return str(value)
    if isinstance(value, np.generic):
        return value.item()
    is_pool = isinstance(value, Iterable) and not isinstance(value, str | dict)
    return [*map(_plain, value)] if is_pool else value
