"""The settings of `train_ppo`, and so the flags of `easthaven train ppo`.

They are outside `ppo/`, which cannot be imported without torch.
"""

from dataclasses import dataclass

from easthaven_env.internal import InputError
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
        "auto",
        Choice(("auto", "float32", "bfloat16")),
        "auto is bfloat16 on a CPU that is fast at it",
        fixed=False,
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
