"""PPO for Easthaven. `MoveNetwork` needs only torch, and the rest needs the `train` extra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from easthaven_env.checks import require_extra

if TYPE_CHECKING:
    from easthaven_training.ppo.export import export_policy
    from easthaven_training.ppo.network import MoveNetwork
    from easthaven_training.ppo.policy import MoveScoringPolicy
    from easthaven_training.ppo.vec_env import EasthavenVecEnv

__all__ = ["EasthavenVecEnv", "MoveNetwork", "MoveScoringPolicy", "export_policy"]

# Each is imported when it is first used, so that a loop of one's own loads no Stable-Baselines3.
_HOMES = {
    "EasthavenVecEnv": ("vec_env", "sb3_contrib"),
    "MoveNetwork": ("network", "torch"),
    "MoveScoringPolicy": ("policy", "sb3_contrib"),
    "export_policy": ("export", "torch", "onnx", "onnxscript"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home, *needed = _HOMES[name]
    require_extra("train", *needed)
    return getattr(import_module(f"{__name__}.{home}"), name)


def __dir__() -> list[str]:
    return __all__
