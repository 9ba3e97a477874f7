"""The `easthaven` command as typed, with its sizes cut down once its flags have been read."""

import argparse
import sys

from easthaven_app.cli import main

SMALL = {"deals": range(10_000, 10_002), "games": 2, "budget": 2000, "workers": 1, "minutes": 1e-4}
SMALL |= {"steps": 1, "seeds": 2, "find": 2}
parse_args = argparse.ArgumentParser.parse_args


def parse_small(parser, words):
    args = parse_args(parser, words)
    has_log = words[0] == "analyse" and args.games  # which gives the games and the deals
    for name, value in SMALL.items():
        if getattr(args, name, None) is not None and not (has_log and name in ("games", "deals")):
            setattr(args, name, value)
    if words[0] == "play" or getattr(args, "ray", None) or getattr(args, "human", None):
        args.run_command = lambda _: None  # they need a person or a cluster
    if words[0] == "train":
        from easthaven_training import training_run

        training_run.HELD_OUT = SMALL["deals"]
    return args


if __name__ == "__main__":
    argparse.ArgumentParser.parse_args = parse_small
    sys.exit(main())
