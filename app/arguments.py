"""The flags that commands share, and the parsers of their values."""

import argparse
import math
import re
import reprlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from easthaven_env import Rules

Value = TypeVar("Value")
Parser = argparse._ActionsContainer  # or a group of its flags

LARGEST_NUMBER = 2**63 - 1
MOST_PYSOL_GAMES = 1_000_000

_DIGITS = re.compile(r"[0-9]+(_[0-9]+)*|[1-9][0-9]{0,2}(,[0-9]{3})+")


def parse_number(text: str, least: int = 0, most: int = LARGEST_NUMBER) -> int:
    """A whole number as people type it: 100000, 100_000 or 100,000."""
    digits = text.strip()
    if len(digits) < 100 and _DIGITS.fullmatch(digits):
        number = int(digits.replace(",", ""))
        if number > most:
            raise ValueError(f"{reprlib.repr(digits)} is more than the limit of {most:,}")
        if number >= least:
            return number
    raise ValueError(f"{reprlib.repr(text)} is not a whole number of at least {least}")


def parse_deals(text: str) -> range:
    """`3000` is deals 0..2999, and `5000:6000` is a half-open range."""
    first, colon, last = text.rpartition(":")
    try:
        deals = range(parse_number(first) if colon else 0, parse_number(last))
    except ValueError as error:
        raise ValueError(f"{error}; give a count (3000) or a range (5000:6000)") from None
    if not deals:
        fault = "reversed" if deals.start > deals.stop else "empty"
        raise ValueError(f"the range of deals {deals.start}:{deals.stop} is {fault}")
    return deals


def _parse_deals_or_file(text: str) -> Sequence[int | str]:
    """Numbers win over file names, so a file called 17 is given as ./17."""
    if not re.search(r"[^\W\d_]|[/\\]", text):  # it has no letter and no slash
        return parse_deals(text)
    if text.lower().startswith("pysol:"):
        games = text.partition(":")[2]
        return _pysol_range(games) if ":" in games else [text]
    from easthaven_env.sources import read_deals

    try:
        return read_deals(text)
    except OSError as error:
        raise ValueError(f"{error}; give a count (3000), a range (5000:6000) or a file") from None


def _pysol_range(text: str) -> list[str]:
    if (games := parse_deals(text))[MOST_PYSOL_GAMES:]:
        raise ValueError(f"a range has at most {MOST_PYSOL_GAMES:,} of PySolFC's games")
    return [f"pysol:{game}" for game in games]


def parse_seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise ValueError(f"{reprlib.repr(text)} is not a number of seconds above 0")


def argument_type(parse: Callable[[str], Value]) -> Callable[[str], Value]:
    """For `type=`. Left to itself, argparse would drop the ValueError's message."""

    def convert(text: str) -> Value:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def number_type(least: int = 0, most: int = LARGEST_NUMBER) -> Callable[[str], int]:
    return argument_type(lambda text: parse_number(text, least, most))


def _parse_folder(text: str) -> Path:
    if not text:  # as from an unset shell variable; Path would take it for the working folder
        raise ValueError("the folder's name is empty")
    return Path(text)


def _parse_rules(text: str) -> "Rules":
    from easthaven_env import Rules

    return Rules.parse(text)


def _parse_workers(text: str) -> int:
    from loky import cpu_count  # unlike Python's own, it respects a container's limits

    return cpu_count() if text == "all" else parse_number(text, least=1)


def add_flag(parser: Parser, flag: str, default: Any, text: str, **details: Any) -> None:
    """Its help ends with any default."""
    text += "" if default is None else f" (default: {default})"
    parser.add_argument(flag, default=default, help=text, **details)


def add_number(parser: Parser, flag: str, default: int | None, text: str, **limits: int) -> None:
    add_flag(parser, flag, default, text, type=number_type(**limits), metavar="N")


def add_rules(parser: Parser, default: str | None = "standard") -> None:
    """`args.rules` is a `Rules`."""
    text = "standard, kings, single, takeback or loose, with any fields, as in kings,take_back=true"
    add_flag(parser, "--rules", default, text, type=argument_type(_parse_rules))


def add_rules_of_file(parser: argparse.ArgumentParser) -> None:
    """`args.rules` is None without the flag, so that a file's own rules can count."""
    add_rules(parser, default=None)
    parser.epilog = "Without --rules, a line such as 'Rules: kings' counts, or else standard."


def add_deals(parser: Parser, default: str | None = "3000") -> None:
    """`args.deals` is a `range`, or a list of numbers and labels."""
    text = (
        "deals 0..N-1, a half-open range such as 5000:6000 or pysol:1:101, or a file with one "
        "deal a line; write ./17 for a file called 17"
    )
    parse = argument_type(_parse_deals_or_file)
    add_flag(parser, "--deals", default, text, type=parse, metavar="N|FROM:TO|FILE")


def add_out(parser: argparse.ArgumentParser, text: str) -> None:
    parser.add_argument("--out", type=argument_type(_parse_folder), metavar="DIR", help=text)


_SHARED: dict[str, dict[str, Any]] = {
    "agent": {"metavar": "AGENT", "help": "any agent that compare takes"},
    "deal": {
        "metavar": "DEAL",
        "help": "a deal's number, pysol:N for PySolFC's game N, "
        "52 cards, or a file with them or a layout",
    },
    "--budget": {
        "type": number_type(least=1),
        "default": 100_000,
        "metavar": "N",
        "help": "the most positions that the solver stores for one deal (default: %(default)s)",
    },
    "--seed": {
        "type": number_type(),
        "default": 0,
        "metavar": "N",
        "help": "makes random choices repeat (default: %(default)s)",
    },
    "--workers": {
        "type": argument_type(_parse_workers),
        "default": "all",
        "metavar": "N",
        "help": "processes to use; results do not depend on it (default: all cores)",
    },
    "--timeout": {
        "type": argument_type(parse_seconds),
        "default": 20,
        "metavar": "SECONDS",
        "help": "the longest that an agent of your own may take over a move (default: %(default)s)",
    },
    "--weights": {
        "metavar": "FILE",
        "help": "judge with these planner weights from `easthaven train planner`",
    },
    "--json": {"action": "store_true", "help": "print one JSON object"},
}


def add_shared(parser: Parser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **_SHARED[name])


def options(args: argparse.Namespace, *but: str) -> dict[str, Any]:
    """The keyword arguments of a command's Python call, which are named as its flags are."""
    ours = {"run_command", "json", "format", *but}
    return {name: value for name, value in vars(args).items() if name not in ours}
