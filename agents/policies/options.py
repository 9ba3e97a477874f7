"""How a policy was shown the game in training, which is how it must be shown the game in play."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from easthaven_env import Rules
from easthaven_env.internal import OBSERVATION_VERSION, layout_of, true_or_false

SWITCHES = ("avoid_repeats", "auto_foundation")
SHOWN = ("observation", *SWITCHES, "rules")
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

    def __post_init__(self) -> None:
        layout_of(self.observation)
        for switch in SWITCHES:
            true_or_false(getattr(self, switch), switch)
        if self.rules is not None:
            object.__setattr__(self, "rules", Rules.parse(self.rules))

    def as_metadata(self) -> dict[str, str]:
        options = vars(self) | {"observation_version": OBSERVATION_VERSION}
        return {name: str(value).lower() for name, value in options.items() if value is not None}


def options_shown(options: Mapping[str, Any]) -> dict[str, Any]:
    """Of the options that built an environment, those that bear on play. None is as not given."""
    if unknown := options.keys() - {*SHOWN, *_UNSEEN, *_OF_VECTORS}:
        raise TypeError(f"unknown option {min(unknown)!r}; a policy takes its environment's")
    return {name: options[name] for name in SHOWN if options.get(name) is not None}
