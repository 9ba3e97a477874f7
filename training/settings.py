"""The settings of both trainers. A flag, its checks and its stored form follow from each one."""

import math
import numbers
import os
import reprlib
import shlex
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

from easthaven_env import InputError, Rules
from easthaven_env.checks import one_of, true_or_false, whole_number


class Whole(NamedTuple):
    least: int = 0
    most: int = 2**63 - 1

    def check(self, value: Any, name: str) -> int:
        return whole_number(value, name, self.least, self.most)


class Real(NamedTuple):
    least: float
    most: float
    bounds: str  # in words

    def check(self, value: Any, name: str) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(f"{name} must be a number, not {reprlib.repr(value)}")
        if not self.least <= value <= self.most:  # type: ignore[operator]
            raise InputError(f"{name} must be a number {self.bounds}, not {reprlib.repr(value)}")
        return float(value)


class Choice(NamedTuple):
    choices: tuple[str, ...]

    def check(self, value: Any, name: str) -> str:
        return one_of(value, name, self.choices)


class Text:
    def check(self, value: Any, name: str) -> str:
        if not isinstance(value, str | os.PathLike):
            raise TypeError(f"{name} must be text, not {reprlib.repr(value)}")
        return os.fspath(value)


class Switch:
    def check(self, value: Any, name: str) -> bool:
        return true_or_false(value, name)


Values = Whole | Real | Choice | Text | Switch

RATE = Real(math.ulp(0), 1, "above 0 and at most 1")
SHARE = Real(0, math.nextafter(1, 0), "from 0 to below 1")
FRACTION = Real(0, 1, "from 0 to 1")
MINUTES = Real(math.ulp(0), 1_000_000, "above 0 and at most 1,000,000")


def setting(default: Any, values: Values, help: str, **details: Any) -> Any:
    """A field of a `Settings` class. If its default is None, None is a value too.

    Args:
        details: `fixed=False` lets it differ when a run goes on. `earlier` is the value that stored
            runs had before the setting existed, or before its default changed, and `formerly` is
            the name that they store it under. `metavar` is for argparse.
    """
    return field(default=default, metadata={"values": values, "help": help} | details)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What every kind of training is told. Making one checks its values."""

    kind: ClassVar[str]  # the word after `easthaven train`
    aliases: ClassVar[dict[str, str]] = {}  # a second name for some settings

    minutes: float | None = setting(
        None, MINUTES, "of training in all, not counting evaluation (default: 10)", fixed=False
    )
    rules: str = setting("standard", Text(), "the rules to train for")
    seed: int = setting(0, Whole(), "makes random choices repeat")
    start_from: str | None = setting(None, Text(), "the weights to begin with")

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", str(Rules.parse(self.rules)))
        for each in fields(self):
            value = getattr(self, each.name)
            if value is not None or each.default is not None:
                object.__setattr__(self, each.name, each.metadata["values"].check(value, each.name))

    @classmethod
    def without_aliases(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The same keywords, each under our own name for it."""
        names = {alias: name for name, alias in cls.aliases.items()}
        if twice := [alias for alias in given if names.get(alias) in given]:
            raise InputError(f"{twice[0]} is another name for {names[twice[0]]}; give one of them")
        return {names.get(name, name): value for name, value in given.items()}

    def stored(self) -> dict[str, Any]:
        """What a run's folder keeps, and holds the run to."""
        kept = {each.name: getattr(self, each.name) for each in _fixed_fields(self)}
        return {"trainer": type(self).__name__} | kept

    def command(self) -> str:
        """The command line that repeats the run."""
        words = ["easthaven", "train", self.kind, "--out", "DIR"]
        for each in fields(self):
            value = getattr(self, each.name)
            if value != each.default or each.name in ("rules", "seed"):
                typed = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
                words += [f"--{each.name.replace('_', '-')}", *[typed] * (value is not True)]
        return shlex.join(words)


@dataclass(frozen=True, kw_only=True)
class PPOSettings(Settings):
    """The keywords of `train_ppo`, which are the flags of `easthaven train ppo`."""

    kind = "ppo"
    aliases: ClassVar[dict[str, str]] = {  # CleanRL's
        "steps": "total_timesteps",
        "games": "num_envs",
        "rollout": "num_steps",
        "epochs": "update_epochs",
        "entropy": "ent_coef",
        "discount": "gamma",
        "trace_decay": "gae_lambda",
    }

    steps: int | None = setting(
        None, Whole(1), "to train for, in place of minutes; such a run repeats exactly", fixed=False
    )
    seeds: int | None = setting(
        None, Whole(1, 1000), "train this many runs, in DIR/seed-0 and so on", fixed=False
    )
    policy: str = setting(
        "moves",
        Choice(("moves", "foresight", "mlp")),
        "our MoveScoringPolicy, the same with facts about the next move, or the stock MlpPolicy",
    )
    reward: str = setting(
        "progress",
        Choice(("progress", "planner")),
        "the environment's, or what the planner's network makes of each move",
    )
    width: int = setting(96, Whole(2, 4096), "of our policy's layers")
    critic: str = setting(
        "hidden",
        Choice(("hidden", "open")),
        "which game our policy's critic sees; its actor never sees a hidden card",
    )
    undos: int = setting(0, Whole(0, 255), "in each game; any second chance picks the retry game")
    restarts: int = setting(0, Whole(0, 255), "in each game")
    memory: float = setting(
        0.0, FRACTION, "the chance that the policy is told a card that it has seen before"
    )
    recurrent: bool = setting(False, Switch(), "give the policy a learned memory of the cards")
    start_from: str | None = setting(
        None, Text(), "the folder of a run whose actor this one begins with", metavar="DIR"
    )
    idle_cost: float = setting(
        0.003, FRACTION, "what a move costs, in wins, once a policy dawdles", earlier=0.0
    )
    least_chance: float = setting(
        0.003,
        SHARE,
        "moves that were less likely, and not played, are skipped in learning",
        earlier=0.0,
    )
    reward_effort: int = setting(
        0, Whole(0, 100_000), "positions a search, for the planner's rewards", earlier=50
    )
    outcomes: int = setting(
        8, Whole(0, 10_000), "imagined new cards behind a reward from the planner", earlier=0
    )
    precision: str = setting(
        "auto", Choice(("auto", "float32", "bfloat16")), "auto is the CPU's fastest", fixed=False
    )
    games: int = setting(2048, Whole(1, 65_536), "played side by side", earlier=512)
    rollout: int = setting(
        16, Whole(2, 4096), "steps of each game between updates", formerly="steps", earlier=32
    )
    batch: int = setting(4096, Whole(2, 2**20), "steps in a minibatch", earlier=1024)
    epochs: int = setting(1, Whole(1, 100), "passes over each rollout")
    optimizer: str = setting(
        "muon", Choice(("muon", "adam")), "Muon leaves all but matrices to Adam", earlier="adam"
    )
    learning_rate: float = setting(
        8e-3, RATE, "at the start; it falls to 0", metavar="RATE", earlier=4e-3
    )
    entropy: float = setting(
        0.01, SHARE, "PPO's entropy bonus at the start; it falls to 0", metavar="BONUS"
    )
    discount: float = setting(0.997, FRACTION, "of later rewards, for each step")
    trace_decay: float = setting(0.9, FRACTION, "the lambda of generalised advantage estimation")
    longest_game: int = setting(250, Whole(1, 1_000_000), "steps after which a game is cut short")
    imitate: float = setting(
        0.0, SHARE, "copy the planner for this share of the run, first", metavar="SHARE"
    )
    imitation_rate: float = setting(
        4e-3, RATE, "the learning rate at the start of imitation; it falls to 0", metavar="RATE"
    )
    imitation_reuse: int = setting(
        3, Whole(1, 100), "how often a move of the planner is learned from, on average"
    )
    device: str = setting("cpu", Text(), "a torch device", fixed=False)
    threads: int | None = setting(
        None, Whole(1, 1024), "for torch (default: its own choice)", fixed=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minutes is not None and self.steps is not None:
            raise InputError("give a run minutes or steps, and not both")
        if self.critic == "open" and self.imitate:
            raise InputError("the planner's games have no hidden cards for the open game's critic")
        if self.policy == "mlp" and self.critic == "open":
            raise InputError("the stock MlpPolicy has no critic of the open game; use policy moves")
        if self.retries and (self.imitate or self.reward == "planner" or self.critic == "open"):
            raise InputError(
                "imitation, the planner's rewards and the open critic are for games of one "
                "attempt; leave them out, or the undos and restarts"
            )
        if not self.retries and (self.memory or self.recurrent):
            raise InputError("one attempt leaves nothing to remember; give undos or restarts")
        if self.recurrent and self.policy != "moves":
            raise InputError(f"policy {self.policy} cannot be recurrent; use policy moves")
        if self.recurrent and self.batch < self.rollout:
            raise InputError("a recurrent policy needs a batch of at least one game's rollout")

    @property
    def retries(self) -> bool:
        """Whether the run has second chances, and so plays `EasthavenRetry-v0`."""
        return bool(self.undos or self.restarts)


@dataclass(frozen=True, kw_only=True)
class PlannerSettings(Settings):
    """The keywords of `train_planner`, which are the flags of `easthaven train planner`."""

    kind = "planner"

    start_from: str | None = setting(None, Text(), "the .npz weights to begin with", metavar="FILE")
    effort: int = setting(300, Whole(1, 100_000), "positions a search, in self-play")
    trace_decay: float = setting(0.5, FRACTION, "the lambda of TD(lambda)", earlier=0.6)
    luck_samples: int = setting(
        16, Whole(1, 10_000), "imagined outcomes that label a line of play", earlier=12
    )
    stop_within: float = setting(
        0.1,
        Real(0, 0.5, "from 0 to 0.5"),
        "a game whose chance of a win is this near to 0 or 1 may be cut short",
        earlier=0.0,
    )
    replays: int = setting(
        0, Whole(0, 100), "how often a game is played again from a close decision", earlier=0
    )
    learning_rate: float = setting(3e-3, RATE, "at the start; it falls to 0", metavar="RATE")
    own_rate: float = setting(0.3, RATE, "how fast unshared weights learn, in proportion")
    weight_decay: float = setting(0.02, FRACTION, "AdamW's")
    games_per_round: int = setting(128, Whole(1, 1_000_000), "played between updates")
    smoothing: float = setting(0.95, SHARE, "of the running average of the weights, which plays")
    memory: int = setting(
        300_000, Whole(1, 100_000_000), "the samples that are kept, at 1.2 kB each", earlier=500_000
    )
    batch: int = setting(1024, Whole(1, 1_000_000), "samples in an update")
    reuse: float = setting(
        1.0, Real(0, 100, "from 0 to 100"), "how often a sample is learned from, on average"
    )
    workers: int = setting(1, Whole(1, 1024), "processes that play the games", fixed=False)
    ray: str | None = setting(
        None, Text(), "play on this Ray cluster", metavar="ADDRESS", fixed=False
    )
    device: str = setting("cpu", Text(), "a torch device to learn on", fixed=False)


def settings_to_resume(
    kind: type[Settings], given: Mapping[str, Any], stored: Mapping[str, Any], folder: object
) -> Settings:
    """The settings with which a stored run goes on, if those given are the ones that it had."""
    asked, earlier = kind(**given), {}

    def refuse(name: str, had: Any, value: Any) -> InputError:
        return InputError(
            f"{folder} holds a run with {name}={had}, not {value}; choose a new folder"
        )

    if stored.get("trainer") != kind.__name__:
        raise refuse("trainer", stored.get("trainer"), kind.__name__)
    for each in _fixed_fields(asked):
        before = each.metadata.get("earlier", each.default)
        had = stored.get(each.name, stored.get(each.metadata.get("formerly", ""), before))
        if each.name not in given and had == before:
            earlier[each.name] = had
        elif had != getattr(asked, each.name):
            raise refuse(each.name, had, getattr(asked, each.name))
    return kind(**given, **earlier)


def _fixed_fields(settings: Settings) -> list[Field[Any]]:
    return [each for each in fields(settings) if each.metadata.get("fixed", True)]
