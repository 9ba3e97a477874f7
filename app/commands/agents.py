"""`analyse`, `replay`, `record`, `habits` and `tune`: one agent."""

import argparse
import json
import sys

from easthaven_app.arguments import (
    add_deals,
    add_flag,
    add_number,
    add_out,
    add_rules,
    add_rules_of_file,
    add_shared,
    options,
)

HABIT_RULES = ("standard", "kings")


def add_analyse(parser: argparse.ArgumentParser) -> None:
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument("agent", nargs="?", metavar="AGENT", help="any agent that compare takes")
    who.add_argument(
        "--human", action="store_true", help="take the games of your record in `easthaven play`"
    )
    who.add_argument(
        "--games", metavar="FILE", help="take a log: a CSV with the columns player, deal and moves"
    )
    parser.add_argument(
        "--skip-illegal", action="store_true", help="count and leave out a log's illegal games"
    )
    add_deals(parser, default="500")
    add_rules(parser)
    add_number(parser, "--worst", 5, "how many of the worst decisions to confirm", most=100)
    add_out(parser, "write report.html, analysis.json and analysis.csv here, or name an .html file")
    add_shared(parser, "--weights", "--seed", "--workers", "--timeout", "--json")


def run_analyse(args: argparse.Namespace) -> None:
    from easthaven_app.web.record import games_to_analyse
    from easthaven_evaluation import analyse
    from easthaven_evaluation.reports import page_of

    if args.human:
        args.agent = games_to_analyse(args.rules)
    analysis = analyse(**options(args, "human"), progress=True, isolate=True)
    if args.out is not None:
        print(f"easthaven: the report is {page_of(args.out)}", file=sys.stderr)
    print(json.dumps(analysis.to_dict()) if args.json else analysis)


def add_replay(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "agent", "deal", "--seed", "--timeout", "--json")
    add_rules_of_file(parser)
    parser.add_argument("--out", metavar="FILE.gif", help="write an animation, and print no moves")


def run_replay(args: argparse.Namespace) -> None:
    from easthaven_evaluation import replay

    told = replay(**options(args))
    if args.json:
        print(json.dumps(told.to_dict()))
    else:
        print(told if args.out is None else f"{told.outcome}\nWrote {args.out}")


def add_record(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It is written where Minari looks: MINARI_DATASETS_PATH, or ~/.minari/datasets."
    add_shared(parser, "agent", "--seed", "--timeout")
    which_games = parser.add_mutually_exclusive_group()
    add_number(which_games, "--games", 1000, "how many shuffled games to play", least=1)
    add_deals(which_games, default=None)
    parser.add_argument(
        "--id",
        metavar="NAME-v0",
        help="the dataset's id (default: easthaven/RULES/AGENT-v0, or the next free version)",
    )
    add_rules(parser)
    for option, choices in ("observation", ("compact", "rich")), ("reward", ("win", "progress")):
        add_flag(parser, f"--{option}", choices[0], f"the environment's {option}", choices=choices)


def run_record(args: argparse.Namespace) -> None:
    from easthaven_evaluation import record

    done = record(**options(args, "id"), dataset_id=args.id, progress=True)
    print(f"Episodes: {done.episodes:,}, won: {done.endings['won']:,}, steps: {done.steps:,}")
    if left_out := done.endings.total() - done.episodes:
        print(f"Left out, as resigned before any move: {left_out:,}")
    print(f'Wrote {done.path}\nLoad it with minari.load_dataset("{done.dataset_id}")')


def add_habits(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Without --rules, it measures {' and then '.join(HABIT_RULES)}."
    add_rules(parser, default=None)
    add_deals(parser)
    add_shared(parser, "--workers", "--json")


def run_habits(args: argparse.Namespace) -> None:
    from easthaven_evaluation import measure_habits

    tables = []
    for rules in HABIT_RULES if args.rules is None else [args.rules]:
        tables.append(measure_habits(args.deals, rules, args.workers, progress=True))
        if not args.json:  # each as it comes, since the next takes a while
            print(tables[-1], end="\n\n", flush=True)
    if args.json:
        print(json.dumps({"tables": tables}))
    else:
        print("Points are the win rate with the tip less that without it, on the same deals.")


def add_tune(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent",
        metavar="AGENT",
        help="heuristic, file.py:Class or module:Class; any options are the starting values",
    )
    add_flag(parser, "--minutes", 5, "for the whole run", type=float)
    add_out(parser, "keep each generation here; the same command goes on with an interrupted run")
    add_rules(parser)
    parser.add_argument(
        "--only",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="NAME,...",
        help="the options to fit (default: all)",
    )
    spread = "how far the first trials stray, as a share of each option's size"
    add_flag(parser, "--spread", 0.4, spread, type=float)
    add_number(parser, "--generations", None, "run this many, whatever the time", least=1)
    games = "for each trial (default: enough for about 30 generations in the time)"
    add_number(parser, "--games", None, games, least=1)
    add_shared(parser, "--seed", "--workers", "--timeout", "--json")


def run_tune(args: argparse.Namespace) -> None:
    from easthaven_training import tune

    tuning = tune(**options(args), progress=True)
    print(json.dumps(tuning.to_dict()) if args.json else tuning)
