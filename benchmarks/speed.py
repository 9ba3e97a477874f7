"""Print what each part costs, beside its peers and an earlier release, all measured in one run.

It takes about half an hour of two quiet cores. The manual gets these rows without the release.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import batches
import chance
import planner
import ppo
import scaling
import solver
import start_up
import stepping
from figures import Table
from released import BASELINE, TURNS

HEAD = ["what", "measured", "beside", "ratio"]


class Row(NamedTuple):
    what: str
    figure: str
    beside: str = ""
    ratio: str = ""
    release: str = ""  # its figure, and today's ratio to that
    in_manual: bool = True  # the win rates have the agents' times


def at(commit: str, figure: str, ratio: float) -> str:
    return f"{commit}: {figure}; {ratio:.2f} times that"


def environment_rows() -> Iterator[Row]:
    rates = stepping.measure()
    baselines = {
        "open_spiel": "OpenSpiel",
        "single": "`Easthaven-v0`",
        "sync_vector": "`SyncVectorEnv`",
        "filling_1024": "filling fresh arrays",
        "pgx_2048": "Pgx `2048`",
        "pgx_connect_four": "Pgx `connect_four`",
        "compact_1024": "compact, 1,024 games",
        "compact_16384": "one thread",
    }
    for what, case, baseline in (
        ("single environment", "single", "open_spiel"),
        ("vector, 1,024 games", "compact_1024", "open_spiel"),
        ("the same", "compact_1024", "pgx_2048"),
        ("the same", "compact_1024", "pgx_connect_four"),
        ("the same", "compact_1024", "sync_vector"),
        ("the same", "compact_1024", "filling_1024"),
        ("the same, rich observation", "rich_1024", "compact_1024"),
        ("vector, `EasthavenOpen-v0`", "open_compact_1024", "compact_1024"),
        ("single, `EasthavenOpen-v0`", "open_single", "single"),
        ("vector, 64 games", "compact_64", "compact_1024"),
        ("vector, 16,384 games", "compact_16384", "compact_1024"),
        ("the same, two threads", "compact_16384_two_threads", "compact_16384"),
    ):
        if baseline not in rates:  # Pgx is not installed
            continue
        rate, other = rates[case], rates[baseline]
        beside = f"{baselines[baseline]}: {round(other, -3):,.0f}"
        yield Row(what, f"{round(rate, -3):,.0f} steps/s", beside, f"{rate / other:.3g}")
    rate, other = rates["compact_1024"], rates["released_compact_1024"]
    release = at(BASELINE, f"{other:,.0f}", rate / other)
    yield Row("vector, 1,024 games", f"{rate:,.0f} steps/s", release=release, in_manual=False)
    usual = stepping.bytes_a_game(1024)
    for games in 64, 16384:
        used = stepping.bytes_a_game(games)
        beside = f"1,024 games: {usual:,.0f}"
        figure = f"{used:,.0f} bytes a game"
        yield Row(f"memory, {games:,} games", figure, beside, f"{used / usual:.2f}")


def chance_rows() -> Iterator[Row]:
    rates = chance.measure()
    for what, unit, case, name, baseline in (
        ("every move's outcomes", "outcomes", "outcomes", "a Python loop", "looped_outcomes"),
        ("single, `EasthavenRetry-v0`", "steps", "retry_single", "`Easthaven-v0`", "single"),
        ("vector, `EasthavenRetry-v0`", "steps", "retry_vector", "`Easthaven-v0`", "vector"),
    ):
        rate, other = rates[case], rates[baseline]
        beside = f"{name}: {round(other, -3):,.0f}"
        yield Row(what, f"{round(rate, -3):,.0f} {unit}/s", beside, f"{rate / other:.3g}")


def batch_rows() -> Iterator[Row]:
    cases = {
        "heuristic": ("`heuristic` in `evaluate`", "games"),
        "ppo": ("`ppo` in `evaluate`", "games"),
        "function": ("a small torch network in `PolicyAgent`", "games"),
        "only_act": ("an agent with only `act`, in `evaluate`", "steps"),
        "only_act_reading": ("the same, reading `moves()` and `columns`", "steps"),
        "rollouts": ("`heuristic` rollouts from one position", "games"),
        "random_steps": ("random legal steps through `Games`", "steps"),
    }
    for case, rates in batches.measure().items():
        (what, unit), today, released = cases[case], rates["today"], rates["released"]
        release = at(batches.baseline_of(case), f"{released:,.0f}", today / released)
        figure, is_built_in = f"{float(f'{today:.3g}'):,.0f} {unit}/s", case in ("heuristic", "ppo")
        yield Row(what, figure, release=release, in_manual=not is_built_in)


def planner_rows() -> Iterator[Row]:
    figures = planner.measure()
    for rules in "standard", "kings":
        today, released = figures[rules]["today"], figures[rules]["released"]
        release = at(BASELINE, f"{released:.1f}", today / released)
        yield Row(f"`planner`, `{rules}`", f"{today:.1f} ms a game", "", "", release, False)
    one, two = figures["training"]["one"], figures["training"]["two"]
    beside = f"one worker: {one:.0f}"
    yield Row("`train planner`, two workers", f"{two:.0f} games/s", beside, f"{two / one:.2f}")


def ppo_rows() -> Iterator[Row]:
    figures = ppo.measure()
    today, released = figures["steps_a_second"], figures["released_steps_a_second"]
    release = at(BASELINE, f"{released:,.0f}", today / released)
    yield Row("PPO training, one thread", f"{round(today, -2):,.0f} steps/s", release=release)
    for part, share in figures["shares"].items():
        yield Row(f"of that, {part}", f"{share:.0%} of the time")
    today, released = figures["short"]["seconds"], figures["released_short"]["seconds"]
    release = at(BASELINE, f"{released:.1f}", today / released)
    yield Row("`train ppo --steps 100000`", f"{today:.1f} s", release=release)
    for what, unit in (
        ("two trainings at once, default threads", "seconds"),
        ("the same, their training alone", "training_seconds"),
    ):
        now, other = figures["two_at_once"][unit], figures["two_on_one_thread"][unit]
        yield Row(what, f"{now:.1f} s", f"`--threads 1`: {other:.1f}", f"{now / other:.2f}")
    share = 1 - figures["long"]["training_seconds"] / figures["long"]["seconds"]
    yield Row("in 5 million steps, all but training", f"{share:.0%} of the time")


def solver_rows() -> Iterator[Row]:
    for rules in "standard", "kings", "single":
        found = solver.measure(rules=rules)
        figure = "{ms_per_deal:.1f} ms a deal, {undecided} undecided".format(**found)
        yield Row(f"solver, `{rules}`", figure)
    yield Row("its peak memory", f"{found['bytes_per_position']:.1f} bytes a position")


def start_up_rows() -> Iterator[Row]:
    for what, words in (
        ("from starting Python to the first step", ["-c", start_up.FIRST_STEP]),
        ("`easthaven --help`", ["-m", "easthaven_app", "--help"]),
    ):
        yield Row(what, f"{min(_seconds(words) for _ in range(3)):.2f} s")
    names = {"first_step": "the first step", "first_compare": "`compare --deals 100`"}
    for case, costs in start_up.measure().items():
        now, before = (
            "{cpu_seconds:.0f} CPU s in {wall_seconds:.0f} s".format(**costs[turn])
            for turn in TURNS
        )
        ratio = costs["today"]["cpu_seconds"] / costs["released"]["cpu_seconds"]
        yield Row(f"{names[case]}, nothing compiled", now, release=at(BASELINE, before, ratio))


def scaling_rows() -> Iterator[Row]:
    for command, figures in scaling.measure(agents=("heuristic", "ppo")).items():
        one, two, tenfold = (
            "{seconds:.0f} s, {megabytes:.0f} MB".format(**figures[run])
            for run in ("one_worker", "two_workers", "tenfold_deals")
        )
        speedup = f"{figures['two_workers_speedup']:.2f} as fast"
        yield Row(f"`{command}`, two workers", two, f"one worker: {one}", speedup)
        growth = "{tenfold_time_ratio:.1f} in time, {tenfold_memory_ratio:.2f} in memory"
        yield Row("the same, ten times the deals", tenfold, two, growth.format(**figures))


def _seconds(words: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-P", *words], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


PARTS = {
    "environment": environment_rows,
    "chance": chance_rows,
    "batches": batch_rows,
    "planner": planner_rows,
    "ppo": ppo_rows,
    "solver": solver_rows,
    "start-up": start_up_rows,
    "scaling": scaling_rows,
}


def table(part: str) -> Table:
    """It also prints every row in full."""
    cells = [HEAD]
    for row in PARTS[part]():
        print(f"| {' | '.join(row[:-1])} |", flush=True)
        cells += [[row.what, row.figure, row.beside, row.ratio]] * row.in_manual
    return Table("", cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parts = parser.parse_args().only
    print(f"| {' | '.join(HEAD)} | an earlier release |\n|---|---|---|---|---|")
    for part in parts:
        table(part)


if __name__ == "__main__":
    main()
