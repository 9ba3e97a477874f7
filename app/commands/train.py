"""`easthaven train ppo` and `easthaven train planner`."""

import argparse
import math
import shlex
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from easthaven_app import arguments

MOST_MINUTES = 1_000_000
_SETTINGS = (
    "seed",
    "learning_rate",
    "policy",
    "reward",
    "width",
    "imitate",
    "entropy",
    "effort",
    "start_from",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", metavar="ppo|planner", required=True)
    ppo = kinds.add_parser("ppo", help="train a policy with MaskablePPO; writes DIR/policy.onnx")
    planner = kinds.add_parser("planner", help="train a value network; writes DIR/planner.npz")
    for kind in (ppo, planner):
        kind.add_argument(
            "--out",
            type=Path,
            required=True,
            metavar="DIR",
            help="the run's folder; the same command goes on with an interrupted run",
        )
        kind.add_argument(
            "--minutes",
            type=arguments.argument_type(_parse_minutes),
            default=10.0,
            help="of training in all, not counting evaluation (default: 10)",
        )
        arguments.add_seed(kind)
        arguments.add_rules(kind)
        kind.add_argument(
            "--learning-rate",
            type=arguments.argument_type(_parse_rate),
            metavar="RATE",
            help="at the start; it falls to 0",
        )

    ppo.add_argument(
        "--policy",
        choices=("moves", "mlp"),
        help="our MoveScoringPolicy (default), or the stock MlpPolicy",
    )
    ppo.add_argument(
        "--reward",
        choices=("progress", "planner"),
        help="the environment's (default), or what the planner's network makes of each move",
    )
    ppo.add_argument(
        "--width", type=arguments.number_type(2, 4096), metavar="N", help="of our policy's layers"
    )
    ppo.add_argument(
        "--imitate",
        type=arguments.argument_type(_parse_share),
        metavar="SHARE",
        help="copy the planner for this share of the minutes, first (default: 0, from scratch)",
    )
    ppo.add_argument(
        "--entropy",
        type=arguments.argument_type(_parse_share),
        metavar="BONUS",
        help="PPO's entropy bonus at the start; it falls to 0",
    )
    ppo.add_argument("--device", default="cpu", help="a torch device (default: %(default)s)")
    ppo.add_argument(
        "--threads",
        type=arguments.number_type(1, 1024),
        metavar="N",
        help="for torch (default: its own choice)",
    )
    planner.add_argument(
        "--effort",
        type=arguments.number_type(1, 100_000),
        metavar="N",
        help="positions a search, in self-play",
    )
    planner.add_argument("--start-from", metavar="FILE", help="the .npz weights to begin with")


def run(args: argparse.Namespace) -> None:
    from easthaven_env.internal import require_extra

    require_extra("train")
    from easthaven_training.training_run import HELD_OUT, run_training

    given = {name: value for name in _SETTINGS if (value := getattr(args, name, None)) is not None}
    given["rules"] = str(args.rules)
    make_trainer, settings = _ppo(args, given) if args.kind == "ppo" else _planner(given)

    command = ["easthaven", "train", args.kind, "--out", "DIR", "--minutes", f"{args.minutes:g}"]
    for name, value in asdict(settings).items():
        if name in given:
            command += [f"--{name.replace('_', '-')}", str(value)]
    card = run_training(make_trainer, settings, args.out, args.minutes, shlex.join(command))

    last = card["curve"][-1]
    low, high = last["interval"]
    print(
        f"After {last['seconds'] / 60:.1f} minutes and {last['games']:,} games it wins "
        f"{last['win_rate']:.1%} ({low:.1%} to {high:.1%}) of {len(HELD_OUT):,} held-out deals."
    )
    rules = [] if given["rules"] == "standard" else ["--rules", given["rules"]]
    folder = str(args.out) if len(args.out.parts) > 1 else f"./{args.out}"
    print(f"Next: {shlex.join(['easthaven', 'compare', 'heuristic', folder, *rules])}")


def _ppo(args: argparse.Namespace, given: dict[str, Any]) -> tuple[Any, Any]:
    from easthaven_training.ppo.trainer import PPOSettings, PPOTrainer, check_device

    settings = PPOSettings(**given)
    return partial(PPOTrainer, settings, check_device(args.device), args.threads), settings


def _planner(given: dict[str, Any]) -> tuple[Any, Any]:
    from easthaven_training.planner.trainer import PlannerSettings, PlannerTrainer

    settings = PlannerSettings(**given)
    return partial(PlannerTrainer, settings), settings


def _parse_minutes(text: str) -> float:
    return _real(text, f"above 0 and at most {MOST_MINUTES:,}", math.ulp(0), MOST_MINUTES)


def _parse_rate(text: str) -> float:
    return _real(text, "above 0 and at most 1", math.ulp(0), 1)


def _parse_share(text: str) -> float:
    return _real(text, "from 0 to below 1", 0, math.nextafter(1, 0))


def _real(text: str, bounds: str, least: float, most: float) -> float:
    try:
        if least <= float(text) <= most:
            return float(text)
    except ValueError:
        pass
    raise ValueError(f"{text!r:.40} is not a number {bounds}")
