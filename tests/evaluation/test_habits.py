import json

import pytest

from easthaven_agents.heuristic import TIPS
from easthaven_app.cli import main
from easthaven_evaluation import evaluate, statistics
from easthaven_evaluation.habits import measure_habits, verdict

DEALS = range(90_000, 90_050)


@pytest.fixture(scope="module")
def summary():
    return measure_habits(DEALS, "kings")


@pytest.mark.parametrize("name", ["king_at_hand", "hold_middle"])  # usually on, usually off
def test_a_row_is_the_tip_followed_less_the_tip_ignored(summary, name):
    row = next(row for row in summary["habits"] if row["name"] == name)
    agents = [f"heuristic:{name}=true", f"heuristic:{name}=false"]
    followed, ignored = evaluate(agents, DEALS, "kings", budget=None).won
    paired = statistics.paired_difference(followed, ignored)
    assert (row["followed"]["wins"], row["ignored"]["wins"]) == (followed.sum(), ignored.sum())
    assert row["difference"] == paired.difference != 0
    assert row["interval"] == list(paired.interval)


def test_verdicts_follow_the_interval(summary):
    verdicts = {row["name"]: row["verdict"] for row in summary["habits"]}
    assert verdicts["deal_when_stuck"] == "helps"
    assert verdicts["use_spaces"] == "does nothing"  # only Kings may move there anyway
    assert verdicts["hold_middle"] == "no clear effect"


@pytest.mark.parametrize(
    ("interval", "expected"),
    [((0.01, 0.2), "helps"), ((-0.2, -0.01), "harms"), ((-0.2, 0.01), "no clear effect")],
)
def test_only_an_interval_clear_of_zero_gives_a_verdict(interval, expected):
    assert verdict(*interval) == expected


def test_the_table_has_a_line_for_each_tip(summary):
    lines = str(summary).splitlines()[-len(TIPS) :]
    for line, row in zip(lines, summary["habits"], strict=True):
        assert line.startswith(TIPS[row["name"]])
        assert line.endswith(row["verdict"])


def test_the_command_measures_standard_and_kings_unless_told(capsys):
    command = ["habits", "--deals", "10000:10002", "--workers", "1"]
    assert main([*command, "--json"]) == 0
    tables = json.loads(capsys.readouterr().out)["tables"]
    assert [(table["rules"], table["deals"]) for table in tables] == [("standard", 2), ("kings", 2)]

    assert main([*command, "--rules", "single"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("Rules single, 2 deals")
    assert printed.count("Rules ") == 1
