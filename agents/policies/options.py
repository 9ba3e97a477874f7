"""How a policy was shown the game in training, which is how it must be shown the game in play."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from easthaven_env import InputError, Rules
from easthaven_env.checks import true_or_false
from easthaven_env.envs.options import Options
from easthaven_env.kernels import ACTIONS, ALL_ACTIONS, HIDDEN_SLOTS, SecondChances
from easthaven_env.observations import KIND_OF_SIZE, OBSERVATION_VERSION, layout_of

SWITCHES = ("avoid_repeats", "auto_foundation")
SHOWN = ("observation", *SWITCHES, "rules")
RETRY: dict[str, Any] = {"undos": 0, "restarts": 2, "memory": 0.0}  # EasthavenRetry-v0's defaults
RETRY_BYTES = HIDDEN_SLOTS + 2  # that it adds to an observation
KINDS = KIND_OF_SIZE | {size + RETRY_BYTES: kind for size, kind in KIND_OF_SIZE.items()}
# Of a file for the retry game, or with a state. Releases that cannot play one refuse this version.
SECOND_FORMAT = f"{OBSERVATION_VERSION}, format 2"
# An environment's other options, which change nothing that a policy sees.
_UNSEEN = ("reward", "deals", "starts", "max_episode_steps", "render_mode")
_OF_VECTORS = ("num_envs", "num_threads", "autoreset_mode", "env_id")


@dataclass(frozen=True)
class PolicyOptions:
    """The environment options that a policy was trained with."""

    observation: str = "compact"
    avoid_repeats: bool = False
    auto_foundation: bool = False
    rules: Rules | str | None = None  # None if they are not known
    undos: int | None = None  # these three are None but in EasthavenRetry-v0
    restarts: int | None = None
    memory: float | None = None

    def __post_init__(self) -> None:
        layout_of(self.observation)
        for switch in SWITCHES:
            true_or_false(getattr(self, switch), switch)
        if self.rules is not None:
            object.__setattr__(self, "rules", Rules.parse(self.rules))
        if (chances := self.second_chances) is not None:
            Options(Rules(), second_chances=chances)  # the environment's own limits
            vars(self).update(vars(chances))
        if self.undos and self.auto_foundation:
            raise InputError(
                "a policy cannot be scored with both undos and auto_foundation: outside the "
                "environment, a safe move that turns a card costs an undo of its own"
            )

    @property
    def second_chances(self) -> SecondChances | None:
        given = {name: value for name in RETRY if (value := getattr(self, name)) is not None}
        return SecondChances(**RETRY | given) if given else None

    @property
    def sizes(self) -> tuple[int, int]:
        """Of an observation, and of a mask."""
        size = layout_of(self.observation).size
        return (size, ACTIONS) if self.undos is None else (size + RETRY_BYTES, ALL_ACTIONS)

    def as_metadata(self, has_state: bool = False) -> dict[str, str]:
        is_first = self.undos is None and not has_state
        version = OBSERVATION_VERSION if is_first else SECOND_FORMAT
        options = vars(self) | {"observation_version": version}
        return {name: str(value).lower() for name, value in options.items() if value is not None}


def options_shown(options: Mapping[str, Any]) -> dict[str, Any]:
    """Of the options that built an environment, those that bear on play. None is as not given."""
    if unknown := options.keys() - {*SHOWN, *RETRY, *_UNSEEN, *_OF_VECTORS}:
        raise TypeError(f"unknown option {min(unknown)!r}; a policy takes its environment's")
    given = {name: options[name] for name in (*SHOWN, *RETRY) if options.get(name) is not None}
    return RETRY | given if options.get("env_id") == "EasthavenRetry-v0" else given


def options_fitting(size: int, options: dict[str, Any], title: str) -> dict[str, Any]:
    """With those that follow from the size of a policy's input, which is one of `KINDS`."""
    if options.get("observation", KINDS[size]) != KINDS[size]:
        raise InputError(f"{title} reads the {KINDS[size]} observation, and no other")
    if size in KIND_OF_SIZE and options.keys() & RETRY:
        raise InputError(f"{title} cannot read EasthavenRetry-v0; wrap it in a RetryingAgent")
    return ({} if size in KIND_OF_SIZE else RETRY) | options | {"observation": KINDS[size]}
