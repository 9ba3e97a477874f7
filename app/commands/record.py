"""`easthaven record`: an agent's games as a Minari dataset."""

import argparse

from easthaven_app import arguments

MOST_GAMES = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It is written where Minari looks: MINARI_DATASETS_PATH, or ~/.minari/datasets."
    parser.add_argument("agent", metavar="AGENT", help="any agent that compare takes")
    parser.add_argument(
        "--games",
        type=arguments.number_type(least=1, most=MOST_GAMES),
        default=1000,
        metavar="N",
        help="how many shuffled games to play (default: %(default)s)",
    )
    parser.add_argument(
        "--id",
        metavar="NAME-v0",
        help="the dataset's id (default: easthaven/RULES/AGENT-v0, or the next free version)",
    )
    arguments.add_rules(parser)
    for option, choices in ("observation", ("compact", "rich")), ("reward", ("win", "progress")):
        parser.add_argument(
            f"--{option}",
            choices=choices,
            default=choices[0],
            help=f"the environment's {option} (default: %(default)s)",
        )
    arguments.add_seed(parser)
    arguments.add_timeout(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_evaluation import record

    done = record(
        args.agent,
        args.games,
        args.rules,
        seed=args.seed,
        observation=args.observation,
        reward=args.reward,
        dataset_id=args.id,
        progress=True,
        timeout=args.timeout,
    )
    print(f"Episodes: {done.episodes:,}, won: {done.endings['won']:,}, steps: {done.steps:,}")
    if done.episodes < args.games:
        print(f"Left out, as resigned before any move: {args.games - done.episodes:,}")
    print(f'Wrote {done.path}\nLoad it with minari.load_dataset("{done.dataset_id}")')
