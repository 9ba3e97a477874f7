"""Print the table of docs/speed.md. It takes about twenty minutes of two quiet cores."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator

import batches
import chance
import planner
import ppo
import scaling
import solver
import start_up
import stepping
from released import BASELINE, TURNS, output_of

Row = tuple[str, str, str, str]  # what, its figure, its baseline, their ratio


def environment_rows() -> Iterator[Row]:
    rates = stepping.measure()
    baselines = {
        "open_spiel": "OpenSpiel",
        "single": "`Easthaven-v0`",
        "sync_vector": "`SyncVectorEnv`",
        "filling_1024": "filling fresh arrays",
        "pgx_2048": "Pgx `2048`",
        "pgx_connect_four": "Pgx `connect_four`",
        "released_compact_1024": f"{BASELINE}, compact",
        "compact_1024": "compact, 1,024 games",
        "compact_16384": "one thread",
    }
    for what, case, baseline in (
        ("single environment", "single", "open_spiel"),
        ("vector, 1,024 games", "compact_1024", "open_spiel"),
        ("the same", "compact_1024", "pgx_2048"),
        ("the same", "compact_1024", "pgx_connect_four"),
        ("the same", "compact_1024", "released_compact_1024"),
        ("the same", "compact_1024", "sync_vector"),
        ("the same", "compact_1024", "filling_1024"),
        ("the same, rich observation", "rich_1024", "released_compact_1024"),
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
        yield what, f"{round(rate, -3):,.0f} steps/s", beside, f"{rate / other:.3g}"
    usual = stepping.bytes_a_game(1024)
    for games in 64, 16384:
        used = stepping.bytes_a_game(games)
        beside = f"1,024 games: {usual:,.0f}"
        yield f"memory, {games:,} games", f"{used:,.0f} bytes a game", beside, f"{used / usual:.2f}"


def chance_rows() -> Iterator[Row]:
    rates = chance.measure()
    for what, unit, case, name, baseline in (
        ("every move's outcomes", "outcomes", "outcomes", "a Python loop", "looped_outcomes"),
        ("single, `EasthavenRetry-v0`", "steps", "retry_single", "`Easthaven-v0`", "single"),
        ("vector, `EasthavenRetry-v0`", "steps", "retry_vector", "`Easthaven-v0`", "vector"),
    ):
        rate, other = rates[case], rates[baseline]
        beside = f"{name}: {round(other, -3):,.0f}"
        yield what, f"{round(rate, -3):,.0f} {unit}/s", beside, f"{rate / other:.3g}"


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
        beside = f"{batches.baseline_of(case)}: {released:,.0f}"
        yield what, f"{today:,.0f} {unit}/s", beside, f"{today / released:.3g}"


def planner_rows() -> Iterator[Row]:
    figures = planner.measure()
    for rules in "standard", "kings":
        today, released = figures[rules]["today"], figures[rules]["released"]
        beside = f"{BASELINE}: {released:.1f}"
        yield f"`planner`, `{rules}`", f"{today:.1f} ms a game", beside, f"{today / released:.2f}"
    one, two = figures["training"]["one"], figures["training"]["two"]
    beside = f"one worker: {one:.0f}"
    yield "`train planner`, two workers", f"{two:.0f} games/s", beside, f"{two / one:.2f}"


def ppo_rows() -> Iterator[Row]:
    figures = ppo.measure()
    today, released = figures["steps_a_second"], figures["released_steps_a_second"]
    yield (
        "PPO training, one thread",
        f"{round(today, -2):,.0f} steps/s",
        f"{BASELINE}: {round(released, -2):,.0f}",
        f"{today / released:.2g}",
    )
    for part, share in figures["shares"].items():
        yield f"of that, {part}", f"{share:.0%} of the time", "", ""
    one_thread = "`--threads 1`", "two_on_one_thread"
    for what, case, unit, (name, baseline) in (
        ("`train ppo --steps 100000`", "short", "seconds", (BASELINE, "released_short")),
        ("two trainings at once, default threads", "two_at_once", "seconds", one_thread),
        ("the same, their training alone", "two_at_once", "training_seconds", one_thread),
    ):
        now, other = figures[case][unit], figures[baseline][unit]
        yield what, f"{now:.1f} s", f"{name}: {other:.1f}", f"{now / other:.2f}"
    share = 1 - figures["long"]["training_seconds"] / figures["long"]["seconds"]
    yield "in 5 million steps, all but training", f"{share:.0%} of the time", "", ""


def solver_rows() -> Iterator[Row]:
    for rules in "standard", "kings", "single":
        today, released = (
            json.loads(output_of(solver.__file__, f"--rules={rules}", commit=commit))
            for commit in TURNS.values()
        )
        now, before = (
            "{ms_per_deal:.1f} ms a deal, {undecided} undecided".format(**each)
            for each in (today, released)
        )
        ratio = today["ms_per_deal"] / released["ms_per_deal"]
        yield f"solver, `{rules}`", now, f"{BASELINE}: {before}", f"{ratio:.2f}"
    yield "its peak memory", f"{today['bytes_per_position']:.1f} bytes a position", "", ""


def start_up_rows() -> Iterator[Row]:
    for what, words in (
        ("from starting Python to the first step", ["-c", start_up.FIRST_STEP]),
        ("`easthaven --help`", ["-m", "easthaven_app", "--help"]),
    ):
        yield what, f"{min(_seconds(words) for _ in range(3)):.2f} s", "", ""
    names = {"first_step": "the first step", "first_compare": "`compare --deals 100`"}
    for case, costs in start_up.measure().items():
        now, before = (
            "{cpu_seconds:.0f} CPU s in {wall_seconds:.0f} s".format(**costs[turn])
            for turn in TURNS
        )
        ratio = costs["today"]["cpu_seconds"] / costs["released"]["cpu_seconds"]
        yield f"{names[case]}, nothing compiled", now, f"{BASELINE}: {before}", f"{ratio:.2f}"


def scaling_rows() -> Iterator[Row]:
    for command, figures in scaling.measure(agents=("heuristic", "ppo")).items():
        one, two, tenfold = (
            "{seconds:.0f} s, {megabytes:.0f} MB".format(**figures[run])
            for run in ("one_worker", "two_workers", "tenfold_deals")
        )
        speedup = f"{figures['two_workers_speedup']:.2f} as fast"
        yield f"`{command}`, two workers", two, f"one worker: {one}", speedup
        growth = "{tenfold_time_ratio:.1f} in time, {tenfold_memory_ratio:.2f} in memory"
        yield "the same, ten times the deals", tenfold, two, growth.format(**figures)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parts = parser.parse_args().only
    print("| what | measured | baseline | ratio |\n|---|---|---|---|")
    for part in parts:
        for row in PARTS[part]():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
