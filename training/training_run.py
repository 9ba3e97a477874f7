"""What all training shares: the clock, checkpoints, held-out deals, logs and the curve."""

import io
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import torch
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from tqdm import tqdm

from easthaven_env import InputError, __version__
from easthaven_env.files import locked_folder, write_atomically
from easthaven_training.learning_curve import (
    HELD_OUT,
    RUN_FORMAT,
    ModelCard,
    win_rate_of,
    write_card,
)
from easthaven_training.settings import Settings, settings_to_resume

CHECKPOINT_FILE = "checkpoint.pt"
DEFAULT_MINUTES = 10
CHECKPOINTS = 10  # in a run, as far as the stretches between them allow
SECONDS_A_STRETCH = 10.0, 180.0  # the least and the most; measuring a stretch takes seconds
STEPS_A_STRETCH = 1_000_000, 10_000_000


class Trainer(Protocol):
    """One that also counts its `steps` can be given a number of them, in place of minutes."""

    games: int  # played so far

    def learn(self, progress: float) -> dict[str, float]:
        """Work for about a second, `progress` of the way through. Returns figures to log."""

    def wins(self, deals: range) -> int: ...

    def export(self, folder: Path, card: ModelCard) -> None: ...

    def state(self) -> dict[str, Any]:
        """Tensors and plain values only."""

    def restore(self, state: dict[str, Any]) -> None: ...


def run_training(
    make_trainer: Callable[[Any], Trainer],
    kind: type[Settings],
    given: Mapping[str, Any],
    folder: Path,
) -> ModelCard:
    """Train until the folder holds as much training as was asked for. Returns the model's card."""
    settings = kind(**given)
    with locked_folder(folder):
        checkpoint = read_checkpoint(folder) if _holds_a_run(folder) else None
        if checkpoint is None:
            trainer, curve = make_trainer(settings), []
        else:
            settings = settings_to_resume(kind, given, checkpoint["card"]["settings"], folder)
            trainer = make_trainer(replace(settings, start_from=None))  # it may be gone by now
            trainer.restore(checkpoint["trainer"])
            curve = checkpoint["card"]["curve"]
        card = {
            "format": RUN_FORMAT,
            "easthaven_version": __version__,
            "rules": settings.rules,
            "settings": settings.stored(),
            "command": settings.command(),
            "held_out": len(HELD_OUT),
            "curve": curve,
        }
        run = _Run(trainer, folder, card)
        if steps := getattr(settings, "steps", None):
            run.until(steps, lambda: trainer.steps, STEPS_A_STRETCH)  # type: ignore[attr-defined]
        else:
            seconds = 60 * (settings.minutes or DEFAULT_MINUTES)
            run.until(seconds, lambda: run.seconds, SECONDS_A_STRETCH)
    return card


def _holds_a_run(folder: Path) -> bool:
    if (folder / CHECKPOINT_FILE).exists():
        return True
    if any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder} holds other files and no checkpoint; choose a new folder")
    return False


def read_checkpoint(folder: Path) -> dict[str, Any]:
    path = folder / CHECKPOINT_FILE
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        version = checkpoint["card"]["format"]
    except Exception as error:  # torch has no one kind for a damaged file
        raise InputError(f"{path} is damaged, or is not one of our checkpoints") from error
    if version != RUN_FORMAT:
        raise InputError(f"{path} has format {version}, and this release reads {RUN_FORMAT}")
    return checkpoint


def check_device(name: str) -> torch.device:
    try:
        device = torch.device(
            ("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name
        )
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"torch cannot use the device {name!r} here") from error
    return device


class _Run:
    def __init__(self, trainer: Trainer, folder: Path, card: ModelCard) -> None:
        self.trainer, self.folder, self.card = trainer, folder, card
        last = card["curve"][-1] if card["curve"] else {}
        self.seconds = last.get("seconds", 0.0)
        self.cpu_seconds = last.get("cpu_seconds", 0.0)

    def until(self, end: float, done: Callable[[], float], limits: tuple[float, float]) -> None:
        """All three are in one unit, seconds or steps."""
        self._checkpoint()  # first of all, so that the folder is known for ours
        if done() >= end:
            self._publish()  # the run may have been stopped just after its last checkpoint
        stretch = min(end / min(max(end // limits[0], 1), CHECKPOINTS), limits[1])
        layout = "training {percentage:3.0f}%|{bar}| {remaining} left{postfix}"
        log = _TensorBoardLog(self.folder / "tensorboard")
        with tqdm(total=end, initial=min(done(), end), bar_format=layout) as bar:
            while done() < end:
                pause = min((done() // stretch + 1) * stretch, end)
                while True:
                    log.add(self._learn(done() / end), self.trainer.games)
                    bar.update(min(done(), end) - bar.n)
                    if done() >= pause:
                        break
                win_rate = self._measure()
                log.add({"held_out/win_rate": win_rate}, self.trainer.games)
                bar.set_postfix_str(f"wins {win_rate:.1%} of held-out deals")
                self._checkpoint()
                self._publish()

    def _learn(self, progress: float) -> dict[str, float]:
        """Only this counts as training time."""
        start, cpu_start = time.perf_counter(), self._cpu_time()
        figures = self.trainer.learn(progress)
        self.seconds += time.perf_counter() - start
        self.cpu_seconds += self._cpu_time() - cpu_start
        return figures

    def _cpu_time(self) -> float:
        return time.process_time() + getattr(self.trainer, "worker_seconds", 0.0)

    def _measure(self) -> float:
        point = {"seconds": self.seconds, "cpu_seconds": self.cpu_seconds}
        point |= {
            n: getattr(self.trainer, n) for n in ("games", "steps") if hasattr(self.trainer, n)
        }
        point |= win_rate_of(self.trainer.wins(HELD_OUT), len(HELD_OUT))
        self.card["curve"].append(point)
        return point["win_rate"]

    def _checkpoint(self) -> None:
        content = io.BytesIO()  # torch would turn a full disk into an error of its own
        torch.save({"card": self.card, "trainer": self.trainer.state()}, content)
        write_atomically(self.folder / CHECKPOINT_FILE, content.getvalue())

    def _publish(self) -> None:
        """All of this follows from the checkpoint."""
        self.trainer.export(self.folder, self.card)
        write_card(self.folder, self.card)


class _TensorBoardLog:
    """TensorBoard's own writer has a thread, where a full disk would be a crash."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time():.0f}.{os.getpid()}"
        self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def add(self, figures: Mapping[str, float], step: int) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in figures.items()]
        self._append(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        try:
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None
