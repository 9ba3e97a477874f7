"""The settings of `train_planner`, and so the flags of `easthaven train planner`."""

from dataclasses import dataclass

from easthaven_training.settings import (
    FRACTION,
    RATE,
    SHARE,
    Real,
    Settings,
    Text,
    Whole,
    setting,
)


@dataclass(frozen=True, kw_only=True)
class PlannerSettings(Settings):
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
