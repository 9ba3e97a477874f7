"""Groups of runs, wins played elsewhere, and tables for a paper."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest

from easthaven_app.cli import main
from easthaven_evaluation import ImpossibleWinError, evaluate, load_results
from easthaven_evaluation.statistics import group_difference, group_interval, wilson_interval

DEALS = range(10_000, 10_030)
RUN = Path(__file__).parents[1] / "fixtures/training-v1"


def simulated(rng, hardness, runs, rate, spread, shared=0.7):
    """Each run has a true rate of its own. In a `shared` part of its games, the deal decides."""
    rates = rng.normal(rate, spread, (runs, 1))
    own_luck = rng.random((runs, len(hardness)))
    return np.where(rng.random(own_luck.shape) < shared, hardness, own_luck) < rates


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runs", "rate", "spread"),
    [
        (3, 0.4, 0),
        (3, 0.4, 0.01),
        (3, 0.4, 0.05),
        (2, 0.4, 0.05),
        (10, 0.4, 0.03),
        (3, 0.02, 0.004),
    ],
)
def test_the_intervals_cover_the_truth_about_as_often_as_they_say(runs, rate, spread):
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        hardness = rng.random(1000)
        first, second = (
            simulated(rng, hardness, runs, each, spread) for each in (rate, rate + 0.02)
        )
        low, high = group_interval(first)
        found = group_difference(second, first)
        covered.append([low <= rate <= high, found.interval[0] <= 0.02 <= found.interval[1]])
        assert (found.p_value < 0.05) == (found.interval[0] > 0 or found.interval[1] < 0)
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runs", "shared", "stated"),
    [(2, 0.7, 90), (2, 0.5, 88), (2, 0, 85), (3, 0.7, 95), (3, 0.5, 93), (3, 0, 91)],
)
def test_few_seeds_cover_the_truth_as_seldom_as_the_manual_says(runs, shared, stated):
    def coverage(spread):
        rng = np.random.default_rng(0)
        wins = (simulated(rng, rng.random(1000), runs, 0.4, spread, shared) for _ in range(2000))
        return 100 * np.mean([low <= 0.4 <= high for low, high in map(group_interval, wins)])

    assert round(min(coverage(points / 100) for points in range(6))) == stated


def test_runs_that_agree_have_the_interval_of_one():
    won = np.arange(100) < 30
    assert group_interval(np.array([won] * 3)) == pytest.approx(wilson_interval(30, 100))
    assert group_interval(np.zeros((3, 100))) == pytest.approx(wilson_interval(0, 100))


def test_a_list_is_a_group_and_an_array_stands_in_for_an_agent(tmp_path):
    elsewhere = evaluate(["heuristic:slip=0.1"], DEALS, budget=None)[0].won
    agents = {"theirs": elsewhere, "mine": ["heuristic", elsewhere.tolist()], "greedy": "greedy"}
    results = evaluate(agents, DEALS, budget=500, out=tmp_path, hindsight=False)
    summary = results.to_dict()
    assert [each.name for each in results.agents] == ["theirs", "mine #1", "mine #2", "greedy"]
    assert results["mine"].won.tolist() == [results[1].won.tolist(), elsewhere.tolist()]
    (group,) = summary["groups"]
    assert (group["name"], group["runs"], group["win_rate"]) == ("mine", 2, results.won[1:3].mean())
    pairs = {(each["first"], each["second"]): each["difference"] for each in summary["differences"]}
    assert list(pairs) == [("theirs", "mine"), ("theirs", "greedy"), ("mine", "greedy")]
    assert pairs["mine", "greedy"] == pytest.approx(group["win_rate"] - results.won[3].mean())
    assert load_results(tmp_path).to_dict() == summary


def test_wins_alone_can_be_compared():
    results = evaluate({"runs": np.eye(30, dtype=bool)[:3]}, DEALS, budget=None)
    assert results.to_dict()["groups"][0]["win_rate"] == 1 / 30


def test_a_folder_of_seeds_is_a_group(tmp_path, capsys):
    for seed in 10, 2:
        shutil.copytree(RUN, tmp_path / f"seed-{seed}")
    flags = ["--deals=10000:10003", "--budget=10", "--workers=1", "--format=csv"]
    assert main(["compare", str(tmp_path), "greedy", *flags]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [(row["agent"], row["runs"]) for row in rows] == [(str(tmp_path), "2"), ("greedy", "1")]
    assert main(["replay", str(tmp_path), "1"]) == 2
    assert "holds several runs" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("entry", "error", "cause"),
    [
        ([], ValueError, "one or more agents"),
        ([["greedy"]], ValueError, "one or more agents"),
        (np.ones(29, bool), ValueError, "must be 30 truth values"),
        (np.full(30, 0.5), ValueError, "must be 30 truth values"),
        (np.ones(30, bool), ImpossibleWinError, "for these deals and rules, in this order"),
    ],
)
def test_what_is_no_group_and_no_wins_is_refused(entry, error, cause):
    with pytest.raises(error, match=cause):
        evaluate({"mine": entry}, DEALS, budget=500)


@pytest.mark.parametrize(
    ("format", "name", "cell"),
    [
        ("text", "1e3\n", "1e3\\n "),
        ("markdown", "a|b *c* <i>", r"| a\|b \*c\* \<i\> "),
        ("latex", r"50%_&\x", r" 50\%\_\&\textbackslash{}x "),
        ("latex", "[a|b]", r" {}[a\textbar{}b] "),
        ("csv", '=1,"x"', '"\'=1,""x""",'),
    ],
)
def test_names_stay_text_in_each_format(format, name, cell):
    table = evaluate({name: [1, 0, 0, 0]}, range(4), budget=None).table(format)
    (line,) = [line for line in table.splitlines() if line.startswith(cell)]
    assert ("0.25" if format == "csv" else "25.0") in line
