"""The calls behind `easthaven train`. Torch is loaded only when one of them runs."""

import gc
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from easthaven_env import InputError
from easthaven_env.checks import require_extra
from easthaven_training.settings import PlannerSettings, PPOSettings, settings_to_resume


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Python would spend a second on searching torch's modules for garbage as they load."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_collecting_rarely()
def train_ppo(out: str | os.PathLike[str], **settings: Any) -> Any:
    """Train a policy with MaskablePPO in the folder `out`, or go on with the run that it holds.

    The settings are the flags of `easthaven train ppo`, as in `learning_rate=0.001`.
    Returns what the folder's `run.json` holds, or with `seeds`, a list of those.
    """
    require_extra("train")
    # Threads that spin while they wait are ruinous on a shared core. Torch reads this as it loads.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    from easthaven_training.ppo.trainer import PPOTrainer
    from easthaven_training.training_run import CHECKPOINT_FILE, read_checkpoint, run_training

    settings = PPOSettings.without_aliases(settings)
    asked, folder = PPOSettings(**settings), Path(out)
    if asked.seeds is None:
        return run_training(PPOTrainer, PPOSettings, settings, folder)
    if any(not entry.name.startswith((".", "seed-")) for entry in folder.glob("*")):
        raise InputError(f"{folder} holds other files than runs of seeds; choose a new folder")
    for file in sorted(folder.glob(f"seed-*/{CHECKPOINT_FILE}")):  # they are all one method
        stored = read_checkpoint(file.parent)["card"]["settings"] | {"seed": asked.seed}
        settings = asdict(settings_to_resume(PPOSettings, settings, stored, file.parent))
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
