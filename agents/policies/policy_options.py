"""How a policy was shown the game in training, which is how it must be shown the game in play."""

from dataclasses import dataclass

from easthaven_env import Rules
from easthaven_env.internal import OBSERVATION_VERSION, layout_of, true_or_false

SWITCHES = ("avoid_repeats", "auto_foundation")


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
