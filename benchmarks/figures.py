"""Measure the manual's figures, keep them in figures.json, and fill the manual's tables from there.

A name stands for all that begin with it, so `speed` measures every `speed/...`. With no name,
nothing is measured. A page asks for a table between two comments, as docs/agents.md shows.
"""

import argparse
import json
import re
import subprocess
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from easthaven_env.files import write_atomically

ROOT = Path(__file__).parents[1]
FILE = ROOT / "benchmarks/figures.json"
IMAGES = ROOT / "docs/images"
RUNS = ROOT / "build/figures"
BLOCK = re.compile(r"(<!-- figures: (\S+) -->\n).*?(<!-- end -->)", re.S)

_TRAINED = "standard", "kings"
_PRESETS = "standard", "takeback", "kings", "single", "loose"
_SPEEDS = "environment", "chance", "batches", "planner", "ppo", "solver", "start-up", "scaling"
# The module and the function behind each name. What follows a slash is the function's argument.
MEASURES = {
    **{f"win-rates/{rules}": "win_rates.players" for rules in _TRAINED},
    **{f"ceiling/{rules}": "win_rates.ceiling" for rules in _PRESETS},
    **{f"habits/{rules}": "win_rates.habits" for rules in _TRAINED},
    "slips": "win_rates.slips",
    "luck": "win_rates.luck",
    **{f"strength/{rules}": "win_rates.strength" for rules in _TRAINED},
    "efforts": "win_rates.efforts",
    **{f"high-effort/{rules}": "planner_losses.table" for rules in _TRAINED},
    **{f"second-chances/{rules}": "second_chances.table" for rules in _TRAINED},
    **{f"ratings/{rules}": "ratings.table" for rules in _TRAINED},
    "analysis": "analysis.table",
    **{f"speed/{part}": "speed.table" for part in _SPEEDS},
}


class Table(NamedTuple):
    method: str
    cells: list[list[str]]  # the first row is the head


def percentage(rate: float, interval: Any) -> str:
    digits = 2 if interval[1] < 0.01 else 1
    return "{} ({} to {})".format(*(f"{100 * each:z.{digits}f}" for each in (rate, *interval)))


def points(difference: float, interval: Any) -> str:
    return "{:+z.2f} ({:+z.2f} to {:+z.2f})".format(*(100 * x for x in (difference, *interval)))


def numbers_in(cell: str) -> list[float]:
    return [float(each) for each in re.findall(r"[-+]?\d[\d.]*", cell)]


def named(start: str, names: Any) -> list[str]:
    return [name for name in names if start in (name, name.partition("/")[0])]


def stored() -> dict[str, Any]:
    return json.loads(FILE.read_text(encoding="utf-8"))


def markdown(start: str, figures: dict[str, Any]) -> str:
    """The tables of a name as one, and how they were measured."""
    parts = [figures[name] for name in named(start, MEASURES)]
    head = parts[0]["cells"][0]
    rows = [head, ["---"] * len(head), *(row for part in parts for row in part["cells"][1:])]
    methods, commits = ({part[key]: None for part in parts} for key in ("method", "commit"))
    source = f"Measured by `python benchmarks/figures.py {start}`, at {', '.join(commits)}."
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join(["", *lines, "", *filter(None, methods), source, "", ""])


def filled(page: str, figures: dict[str, Any]) -> str:
    return BLOCK.sub(lambda block: block[1] + markdown(block[2], figures) + block[3], page)


def commit() -> str:
    words = ["git", "rev-parse", "--short", "HEAD"]
    return subprocess.check_output(words, cwd=ROOT, text=True).strip()


def keep(measured: dict[str, Any]) -> None:
    RUNS.mkdir(parents=True, exist_ok=True)
    with FileLock(RUNS / "lock"):  # one measurement may run on each core
        figures = dict(sorted((stored() | measured).items()))
        rows_on_lines = re.sub(r'\n {4}(?=")|\n {3}(?=\])', "", json.dumps(figures, indent=1))
        write_atomically(FILE, f"{rows_on_lines}\n".encode())
        for page in ROOT.glob("docs/*.md"):
            write_atomically(page, filled(page.read_text(encoding="utf-8"), figures).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"names: {', '.join(MEASURES)}")
    parser.add_argument("names", nargs="*", metavar="NAME")
    starts, at = parser.parse_args().names, commit()
    if unknown := [start for start in starts if not named(start, MEASURES)]:
        parser.error(f"there are no figures named {unknown[0]!r}")
    for name in (name for start in starts for name in named(start, MEASURES)):
        module, function = MEASURES[name].split(".")
        table = getattr(import_module(module), function)(*name.split("/")[1:])
        print(name, *(" | ".join(row) for row in table.cells), sep="\n", flush=True)
        keep({name: {"commit": at, **table._asdict()}})
    keep({})


if __name__ == "__main__":
    main()
