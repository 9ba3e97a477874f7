"""MaskablePPO for Easthaven. All of it needs the `train` extra."""

from easthaven_env.internal import require_extra

require_extra("train")

from easthaven_training.ppo.export import export_policy  # noqa: E402
from easthaven_training.ppo.policy import MoveScoringPolicy  # noqa: E402
from easthaven_training.ppo.vec_env import EasthavenVecEnv  # noqa: E402

__all__ = ["EasthavenVecEnv", "MoveScoringPolicy", "export_policy"]
