"""`easthaven train ppo` and `easthaven train planner`. Their flags are the declared settings."""

import argparse
import atexit
import gc
import shlex
import subprocess
import sys
from contextlib import suppress
from dataclasses import Field, fields
from functools import partial
from pathlib import Path
from typing import Any

from easthaven_app import arguments
from easthaven_env import InputError
from easthaven_training import PlannerSettings, PPOSettings, train_planner, train_ppo

_KINDS: list[tuple[Any, Any, str]] = [
    (PPOSettings, train_ppo, "train a policy with MaskablePPO; writes DIR/policy.onnx"),
    (PlannerSettings, train_planner, "train a value network; writes DIR/planner.npz"),
]


def add_train(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", metavar="ppo|planner", required=True)
    for settings, train, summary in _KINDS:
        kind = kinds.add_parser(settings.kind, help=summary)
        kind.add_argument(
            "--out",
            type=Path,
            required=True,
            metavar="DIR",
            help="the run's folder; the same command goes on with an interrupted run",
        )
        for setting in fields(settings):
            _add_flag(kind, setting, settings.aliases.get(setting.name))
        kind.set_defaults(train=train, settings=[setting.name for setting in fields(settings)])


def run_train(args: argparse.Namespace) -> None:
    atexit.register(gc.freeze)  # Python would spend its last second on torch's garbage
    given = {name: value for name in args.settings if (value := getattr(args, name)) is not None}
    trained = args.train(args.out, **given)
    for card in trained if isinstance(trained, list) else [trained]:
        last = card["curve"][-1]
        low, high = last["interval"]
        opening = "After" if card is trained else f"Seed {card['settings']['seed']}: after"
        print(
            f"{opening} {last['seconds'] / 60:.1f} minutes and {last['games']:,} games it wins "
            f"{last['win_rate']:.1%} ({low:.1%} to {high:.1%}) "
            f"of {card['held_out']:,} held-out deals."
        )
    rules = [] if card["rules"] == "standard" else ["--rules", card["rules"]]
    folder = args.out.as_posix() if len(args.out.parts) > 1 else f"./{args.out}"
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    print(f"Next: {join(['easthaven', 'compare', 'heuristic', folder, *rules])}")


def _add_flag(parser: argparse.ArgumentParser, setting: Field[Any], alias: str | None) -> None:
    if setting.name == "rules":
        return arguments.add_rules(parser)
    details, values = setting.metadata, setting.metadata["values"]
    default = "" if setting.default is None else f" (default: {setting.default})"
    flag = {"help": details["help"] + default, "metavar": details.get("metavar")}
    if setting.type in (int, int | None):
        flag |= {"type": arguments.number_type(values.least, values.most), "metavar": "N"}
    elif setting.type in (float, float | None):
        flag["type"] = arguments.argument_type(partial(_parse_real, values))
    elif setting.type is bool:
        flag = {"help": details["help"], "action": "store_true", "default": None}
    else:
        flag["choices"] = getattr(values, "choices", None)
    names = filter(None, [setting.name, alias])
    parser.add_argument(*(f"--{name.replace('_', '-')}" for name in names), **flag)


def _parse_real(values: Any, text: str) -> float:
    with suppress(ValueError):
        return values.check(float(text), "it")
    raise InputError(f"{text!r:.40} is not a number {values.bounds}")
