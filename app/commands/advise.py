"""`easthaven advise`: the best lines in a position."""

import argparse
import json

from easthaven_app import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "position",
        metavar="POSITION",
        help="a file with a position, ?? for each face-down card; - for standard input; "
        "or a DEAL, for its opening",
    )
    arguments.add_rules(parser, default=None)
    parser.add_argument(
        "--effort",
        type=arguments.argument_type(_parse_effort),
        default="normal",
        metavar="low|normal|high|N",
        help="high or a number runs full rollouts until the best line stands apart, up to N for "
        "each line (default: %(default)s)",
    )
    arguments.add_json(parser)
    parser.epilog = "Without --rules, a line such as 'Rules: kings' counts, or else standard."


def run(args: argparse.Namespace) -> None:
    from easthaven_env.drawing import draw_text
    from easthaven_env.sources import read_view
    from easthaven_evaluation import advise

    view = read_view(args.position, args.rules)
    advice = advise(view, args.effort, progress=True)
    if args.json:
        print(json.dumps(advice.to_dict()))
    else:
        print(f"Rules: {view.rules}\n{draw_text(view)}\n\n{advice}")


def _parse_effort(text: str) -> int | str:
    return text if text.isalpha() else arguments.parse_number(text, least=1)
