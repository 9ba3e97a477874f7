import shlex
from dataclasses import dataclass, fields

import pytest

from easthaven_app.cli import _parser
from easthaven_env import Rules
from easthaven_training import train_planner, train_ppo
from easthaven_training.settings import (
    PlannerSettings,
    PPOSettings,
    Settings,
    Whole,
    setting,
    settings_to_resume,
)


@dataclass(frozen=True, kw_only=True)
class Later(Settings):
    depth: int = setting(3, Whole(), "new, and its default is not what older runs did", earlier=1)
    length: int = setting(8, Whole(), "renamed", formerly="size")


@pytest.mark.parametrize(
    "settings",
    [
        PPOSettings(),
        PPOSettings(minutes=1 / 3, rules="kings,take_back=true", entropy=0, games=7, policy="mlp"),
        PlannerSettings(start_from="my weights.npz", seed=2**60, learning_rate=1e-7),
    ],
)
def test_the_command_on_a_card_gives_the_same_settings(settings):
    args = vars(_parser("train").parse_args(shlex.split(settings.command())[1:]))
    given = {each.name: args[each.name] for each in fields(settings)}
    assert type(settings)(**{k: v for k, v in given.items() if v is not None}) == settings


def test_cleanrls_names_are_taken_too():
    flags = "train ppo --out x --gamma 0.9 --gae-lambda 0.8 --num-envs 7 --ent-coef 0.5"
    args = _parser("train").parse_args(flags.split())
    assert (args.discount, args.trace_decay, args.games, args.entropy) == (0.9, 0.8, 7, 0.5)


def test_an_older_run_goes_on_with_the_values_that_it_was_trained_with():
    stored = {"trainer": "Later", "rules": "standard", "seed": 0, "size": 5}
    resumed = settings_to_resume(Later, {"length": 5}, stored, "old")
    assert resumed == Later(depth=1, length=5)
    assert settings_to_resume(Later, {"length": 5}, resumed.stored(), "old") == resumed
    with pytest.raises(ValueError, match="depth=1, not 3"):
        settings_to_resume(Later, {"length": 5, "depth": 3}, stored, "old")
    with pytest.raises(ValueError, match="length=5, not 8"):
        settings_to_resume(Later, {}, stored, "old")


@pytest.mark.parametrize(
    ("train", "given", "cause"),
    [
        (train_ppo, {"width": 1}, "width must be from 2 to 4096"),
        (train_ppo, {"entropy": float("nan")}, "entropy must be a number from 0 to below 1"),
        (train_ppo, {"minutes": "ten"}, "minutes must be a number"),
        (train_ppo, {"seed": None}, "seed must be a whole number"),
        (train_ppo, {"policy": "cnn"}, "choose from moves, foresight, mlp"),
        (train_ppo, {"gamma": 2}, "discount must be a number from 0 to 1"),
        (train_ppo, {"num_envs": 2, "games": 2}, "num_envs is another name for games"),
        (train_ppo, {"effort": 5}, "effort"),
        (train_planner, {"rules": "klondike"}, "klondike"),
    ],
)
def test_python_checks_what_the_flags_do_before_it_makes_a_folder(train, given, cause, tmp_path):
    with pytest.raises((TypeError, ValueError), match=cause):
        train(tmp_path / "run", **given)
    assert not (tmp_path / "run").exists()


def test_rules_and_paths_are_stored_as_text(tmp_path):
    stored = PlannerSettings(rules=Rules.parse("kings"), start_from=tmp_path).stored()
    assert (stored["rules"], stored["start_from"]) == ("kings", str(tmp_path))
