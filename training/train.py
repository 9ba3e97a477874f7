"""The calls behind `easthaven train`. Torch is loaded only when one of them runs."""

import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from easthaven_env.internal import InputError, require_extra
from easthaven_training.settings import PlannerSettings, PPOSettings


def train_ppo(out: str | os.PathLike[str], **settings: Any) -> Any:
    """Train a policy with MaskablePPO in the folder `out`, or go on with the run that it holds.

    The settings are the flags of `easthaven train ppo`, as in `learning_rate=0.001`.
    Returns what the folder's `run.json` holds, or with `seeds`, a list of those.
    """
    require_extra("train")
    from easthaven_training.ppo.trainer import PPOTrainer
    from easthaven_training.training_run import run_training

    settings = PPOSettings.without_aliases(settings)
    asked, folder = PPOSettings(**settings), Path(out)
    if asked.seeds is None:
        return run_training(PPOTrainer, PPOSettings, settings, folder)
    if any(not entry.name.startswith((".", "seed-")) for entry in folder.glob("*")):
        raise InputError(f"{folder} holds other files than runs of seeds; choose a new folder")
    return [
        run_training(
            PPOTrainer, PPOSettings, {**settings, "seed": n, "seeds": None}, folder / f"seed-{n}"
        )
        for n in range(asked.seed, asked.seed + asked.seeds)
    ]


def train_planner(out: str | os.PathLike[str], **settings: Any) -> dict[str, Any]:
    """Train the planner's network in the folder `out`, or go on with the run that it holds.

    The settings are the flags of `easthaven train planner`, as in `effort=100`.
    Returns what the folder's `run.json` holds.
    """
    require_extra("train")
    from easthaven_training.planner.trainer import PlannerTrainer
    from easthaven_training.training_run import run_training

    with ExitStack() as workers:
        make_trainer = partial(PlannerTrainer, workers=workers)
        return run_training(make_trainer, PlannerSettings, settings, Path(out))
