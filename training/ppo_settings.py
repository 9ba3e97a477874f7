"""The settings of `train_ppo`, and so the flags of `easthaven train ppo`.

They are outside `ppo/`, which cannot be imported without torch.
"""

from dataclasses import dataclass

from easthaven_training.settings import (
    FRACTION,
    RATE,
    SHARE,
    Choice,
    Settings,
    Text,
    Whole,
    setting,
)


@dataclass(frozen=True, kw_only=True)
class PPOSettings(Settings):
    kind = "ppo"

    policy: str = setting(
        "moves", Choice(("moves", "mlp")), "our MoveScoringPolicy, or the stock MlpPolicy"
    )
    reward: str = setting(
        "progress",
        Choice(("progress", "planner")),
        "the environment's, or what the planner's network makes of each move",
    )
    width: int = setting(96, Whole(2, 4096), "of our policy's layers")
    games: int = setting(512, Whole(1, 65_536), "played side by side")
    rollout: int = setting(
        32, Whole(2, 4096), "steps of each game between updates", formerly="steps"
    )
    batch: int = setting(1024, Whole(2, 2**20), "steps in a minibatch")
    epochs: int = setting(1, Whole(1, 100), "passes over each rollout")
    learning_rate: float = setting(4e-3, RATE, "at the start; it falls to 0", metavar="RATE")
    entropy: float = setting(
        0.01, SHARE, "PPO's entropy bonus at the start; it falls to 0", metavar="BONUS"
    )
    discount: float = setting(0.997, FRACTION, "of later rewards, for each step")
    trace_decay: float = setting(0.9, FRACTION, "the λ of generalised advantage estimation")
    longest_game: int = setting(250, Whole(1, 1_000_000), "steps after which a game is cut short")
    imitate: float = setting(
        0.0, SHARE, "copy the planner for this share of the run, first", metavar="SHARE"
    )
    imitation_rate: float = setting(
        4e-3, RATE, "the learning rate at the start of imitation; it falls to 0", metavar="RATE"
    )
    imitation_reuse: int = setting(
        3, Whole(1, 100), "how often an example is learned from, on average"
    )
    device: str = setting("cpu", Text(), "a torch device", fixed=False)
    threads: int | None = setting(
        None, Whole(1, 1024), "for torch (default: its own choice)", fixed=False
    )
