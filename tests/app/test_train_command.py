import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from easthaven_app.cli import main
from easthaven_env import __version__
from easthaven_evaluation import evaluate
from easthaven_training import train_ppo, training_run

FIXTURE = Path(__file__).parents[1] / "fixtures/training-v1"
FEW_DEALS = "from easthaven_training import training_run as t; t.HELD_OUT = range(10_000, 10_010)"


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(training_run, "HELD_OUT", range(10_000, 10_010))


def train(kind, folder, *flags, minutes=0.0001):
    return main(["train", kind, "--out", str(folder), "--minutes", str(minutes), *flags])


def curve_in(folder):
    return json.loads((folder / "run.json").read_text())["curve"]


def test_a_stored_ppo_run_of_format_1_goes_on_and_its_folder_plays(tmp_path, capsys):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    before = curve_in(folder)
    assert train("ppo", folder, "--threads=1", minutes=before[-1]["seconds"] / 60 + 1e-4) == 0
    *kept, last = curve_in(folder)
    assert kept == before and last["games"] > before[-1]["games"]
    stored, now = (json.loads((f / "run.json").read_text())["settings"] for f in (FIXTURE, folder))
    assert now.pop("rollout") == stored.pop("steps") and stored.items() <= now.items()
    assert (now["optimizer"], now["idle_cost"], last["steps"] % 16_384) == ("adam", 0, 0)
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((folder / "run.json").read_text())["easthaven_version"] == __version__
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("held_out/win_rate")
    assert (logged[-1].step, logged[-1].value) == pytest.approx((last["games"], last["win_rate"]))
    assert "held-out deals" in capsys.readouterr().out
    assert evaluate([str(folder)], [10_000], budget=None)[0].steps[0] >= 5


def test_a_run_of_so_many_steps_repeats_exactly(tmp_path, monkeypatch):
    def weights(name):
        state = torch.load(tmp_path / name / "checkpoint.pt")["trainer"]["parameters"]["policy"]
        return torch.cat([each.flatten() for each in state.values()])

    monkeypatch.setattr(training_run, "CHECKPOINTS", 2)
    monkeypatch.setattr(training_run, "STEPS_A_STRETCH", (1, 1000))
    for slow in "export", "wins":
        monkeypatch.setattr(f"easthaven_training.ppo.trainer.PPOTrainer.{slow}", lambda *_: 0)
    small = {"steps": 512, "games": 16, "rollout": 8, "batch": 64, "width": 16, "threads": 1}
    flags = [f"--{name}={value}" for name, value in small.items()]
    assert main(["train", "ppo", "--out", str(tmp_path), "--seeds=2", *flags]) == 0
    card = train_ppo(tmp_path / "again", seed=1, **small)
    assert torch.equal(weights("again"), weights("seed-1"))
    assert not torch.equal(weights("seed-0"), weights("seed-1"))
    assert [point["steps"] for point in curve_in(tmp_path / "seed-1")] == [256, 512]
    assert card["command"] == json.loads((tmp_path / "seed-1/run.json").read_text())["command"]


def test_more_seeds_with_other_settings_are_refused(tmp_path, capsys):
    shutil.copytree(FIXTURE, tmp_path / "seed-0")
    assert train("ppo", tmp_path, "--seed=1", "--seeds=2", "--width=16") == 2
    assert "seed-0 holds a run with width=96, not 16" in capsys.readouterr().err
    assert [each.name for each in tmp_path.iterdir()] == ["seed-0"]


def test_runs_of_other_settings_or_lengths_are_not_averaged_in_silence(tmp_path):
    card = json.loads((FIXTURE / "run.json").read_text())
    for seed in 0, 1:
        folder = shutil.copytree(FIXTURE, tmp_path / f"seed-{seed}")
    card["settings"]["seed"], card["curve"][-1]["seconds"] = 1, 1000
    (folder / "run.json").write_text(json.dumps(card))
    with pytest.warns(UserWarning, match="trained for different lengths"):
        evaluate([tmp_path], [10_000], budget=None)
    card["settings"]["width"] = 16
    (folder / "run.json").write_text(json.dumps(card))
    with pytest.raises(ValueError, match=r"width=96 and .*seed-1 has 16"):
        evaluate([tmp_path], [10_000], budget=None)


@pytest.mark.slow
def test_a_killed_run_goes_on_from_its_checkpoint(tmp_path):
    folder = tmp_path / "run"
    code = f"{FEW_DEALS}; t.SECONDS_A_STRETCH = 1, 0.01; from easthaven_app.cli import main; main()"
    words = ["train", "planner", "--out", folder, "--effort=5"]
    with subprocess.Popen([sys.executable, "-Pc", code, *words], stderr=subprocess.DEVNULL) as run:
        while not (folder / "run.json").exists() and run.poll() is None:
            time.sleep(0.05)
        run.kill()
    before = curve_in(folder)
    assert train("planner", folder, "--effort=5", minutes=before[-1]["seconds"] / 60 + 0.01) == 0
    after = curve_in(folder)
    assert after[: len(before)] == before
    assert after[-1]["games"] > before[-1]["games"]


@pytest.mark.parametrize(
    ("kind", "flags", "cause"),
    [
        ("ppo", ["--seed=1"], "seed=0, not 1"),
        ("ppo", ["--rules=kings"], "rules=standard, not kings"),
        ("planner", [], "trainer=PPOSettings"),
        ("ppo", ["--device=abacus"], "cannot use the device 'abacus'"),
        ("ppo", ["--minutes=nan"], "not a number above 0"),
        ("ppo", ["--steps=5"], "minutes or steps"),
        ("ppo", ["--seeds=2"], "other files than runs of seeds"),
        ("ppo", ["--policy=mlp", "--critic=open"], "no critic of the open game"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_lost(kind, flags, cause, tmp_path, capsys):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    assert train(kind, folder, *flags) == 2
    assert cause in capsys.readouterr().err
    assert all(f.read_bytes() == (folder / f.name).read_bytes() for f in FIXTURE.iterdir())


def test_a_foreign_folder_a_damaged_checkpoint_and_a_second_run_are_refused(tmp_path, capsys):
    (tmp_path / "thesis.txt").write_text("mine")
    assert train("planner", tmp_path) == 2
    (tmp_path / "checkpoint.pt").write_text("half")
    assert train("planner", tmp_path) == 2
    with FileLock(tmp_path / ".lock"):
        assert train("planner", tmp_path) == 2
    foreign, damaged, busy = capsys.readouterr().err.splitlines()
    assert "holds other files" in foreign and "is damaged" in damaged and "another run" in busy


def test_a_full_disk_ends_in_one_line_and_loses_nothing(tmp_path, capsys):
    resource = pytest.importorskip("resource")
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        status = train("ppo", folder, minutes=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2 and "File too large" in capsys.readouterr().err.splitlines()[-1]
    left = {file.name: file.read_bytes() for file in folder.iterdir() if file.name != ".lock"}
    assert left == {file.name: file.read_bytes() for file in FIXTURE.iterdir()}
