"""What all training shares: the clock, checkpoints, held-out deals, logs and the curve."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

import torch
from filelock import FileLock, Timeout
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from easthaven_env.internal import InputError, atomic_file, write_atomically
from easthaven_evaluation.internal import wilson_interval
from easthaven_training.learning_curve import draw_curve
from easthaven_training.settings import Settings, settings_to_resume

RUN_FORMAT = 1
DEFAULT_MINUTES = 10
HELD_OUT = range(10_000, 12_000)  # training shuffles its own deals, so it never meets these
CHECKPOINTS = 10  # in a run, unless that would leave more than a few minutes between them
LONGEST_STRETCH = 180.0

Card = dict[str, Any]


class Trainer(Protocol):
    games: int  # played so far

    def learn(self, progress: float) -> dict[str, float]:
        """Work for about a second, `progress` of the way through. Returns figures to log."""

    def wins(self, deals: range) -> int: ...

    def export(self, folder: Path, card: Card) -> None: ...

    def state(self) -> dict[str, Any]:
        """Tensors and plain values only."""

    def restore(self, state: dict[str, Any]) -> None: ...


def run_training(
    make_trainer: Callable[[Any], Trainer],
    kind: type[Settings],
    given: Mapping[str, Any],
    folder: Path,
) -> Card:
    """Train until the folder holds as much training as was asked for. Returns the model's card."""
    settings = kind(**given)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            checkpoint = _read_checkpoint(folder)
            if checkpoint is not None:
                settings = settings_to_resume(kind, given, checkpoint["card"]["settings"], folder)
            trainer, curve = make_trainer(settings), []
            if checkpoint is not None:
                trainer.restore(checkpoint["trainer"])
                curve = checkpoint["card"]["curve"]
            card = {
                "format": RUN_FORMAT,
                "rules": settings.rules,
                "settings": settings.stored(),
                "command": settings.command(),
                "held_out": len(HELD_OUT),
                "curve": curve,
            }
            _Run(trainer, folder, card).until(60 * (settings.minutes or DEFAULT_MINUTES))
    except Timeout:
        raise InputError(f"another run is training in {folder}") from None
    return card


def _read_checkpoint(folder: Path) -> dict[str, Any] | None:
    path = folder / "checkpoint.pt"
    if not path.exists():
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder} holds other files and no checkpoint; choose a new folder")
        return None
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        version = checkpoint["card"]["format"]
    except Exception as error:  # torch has no one kind for a damaged file
        raise InputError(f"{path} is damaged, or is not one of our checkpoints") from error
    if version != RUN_FORMAT:
        raise InputError(f"{path} has format {version}, and this release reads {RUN_FORMAT}")
    return checkpoint


class _Run:
    def __init__(self, trainer: Trainer, folder: Path, card: Card) -> None:
        self.trainer, self.folder, self.card = trainer, folder, card
        last = card["curve"][-1] if card["curve"] else {}
        self.seconds = last.get("seconds", 0.0)
        self.cpu_seconds = last.get("cpu_seconds", 0.0)

    def until(self, end: float) -> None:
        self._checkpoint()  # first of all, so that the folder is known for ours
        stretch = min(end / CHECKPOINTS, LONGEST_STRETCH)
        layout = "training {percentage:3.0f}%|{bar}| {remaining} left{postfix}"
        with (
            SummaryWriter(str(self.folder / "tensorboard")) as log,
            tqdm(total=end, initial=min(self.seconds, end), bar_format=layout) as bar,
        ):
            while self.seconds < end:
                pause = min(self.seconds + stretch, end)
                while self.seconds < pause:
                    for name, value in self._learn(self.seconds / end).items():
                        log.add_scalar(name, value, self.trainer.games)
                    bar.update(min(self.seconds, end) - bar.n)
                win_rate = self._measure()
                log.add_scalar("held_out/win_rate", win_rate, self.trainer.games)
                bar.set_postfix_str(f"wins {win_rate:.1%} of held-out deals")
                self._checkpoint()
                self._publish()
        self._publish()  # again, for a run that was stopped after its last checkpoint

    def _learn(self, progress: float) -> dict[str, float]:
        """Only this counts as training time."""
        start, cpu_start = time.perf_counter(), time.process_time()
        figures = self.trainer.learn(progress)
        self.seconds += time.perf_counter() - start
        self.cpu_seconds += time.process_time() - cpu_start
        return figures

    def _measure(self) -> float:
        wins, deals = self.trainer.wins(HELD_OUT), len(HELD_OUT)
        point = {
            "seconds": self.seconds,
            "cpu_seconds": self.cpu_seconds,
            "games": self.trainer.games,
            "win_rate": wins / deals,
            "interval": list(wilson_interval(wins, deals)),
        }
        self.card["curve"].append(point)
        return wins / deals

    def _checkpoint(self) -> None:
        with atomic_file(self.folder / "checkpoint.pt") as file:
            torch.save({"card": self.card, "trainer": self.trainer.state()}, file)

    def _publish(self) -> None:
        """All of this follows from the checkpoint."""
        self.trainer.export(self.folder, self.card)
        write_atomically(self.folder / "run.json", json.dumps(self.card, indent=2) + "\n")
        draw_curve(self.card["curve"], len(HELD_OUT), self.folder / "curve.png")
