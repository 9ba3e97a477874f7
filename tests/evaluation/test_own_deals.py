"""Runs on `Deal`s, PySolFC's games and files of deals."""

import csv
import json
from pathlib import Path

import pytest

from easthaven_app.cli import main
from easthaven_env import Deal
from easthaven_env.deals import deal_label
from easthaven_evaluation import evaluate, load_results, measure_habits, replay, study

CARDS = deal_label(Deal.numbered(10_001))
OWN, LABELS = [Deal.numbered(10_001), "PySol:#7", "10,002"], [CARDS, "pysol:7", 10_002]
QUICK = ["--budget=500", "--workers=1", "--json"]


def test_a_deal_plays_alike_in_every_form():
    own = evaluate(["greedy"], OWN, budget=500, hindsight=True)
    plain = evaluate(["greedy"], [10_001, Deal.pysol(7), 10_002], budget=500, hindsight=True)
    assert own.deals == own.to_dict()["deal_numbers"] == LABELS
    assert own.to_frame().iloc[:, 1:].equals(plain.to_frame().iloc[:, 1:])
    assert study(OWN, budget=500).positions.tolist() == own.positions.tolist()
    assert [len(replay("greedy", deal).game.actions) for deal in LABELS] == own[0].steps.tolist()
    assert measure_habits(OWN)["deal_numbers"] == LABELS


def test_a_stored_run_goes_on_and_needs_its_file_no_more(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("17").write_text(f"# mine\n{CARDS}\npysol:7\n10002\n")
    assert main(["compare", "greedy", "--deals=./17", "--out=run", *QUICK]) == 0
    printed, table = json.loads(capsys.readouterr().out), Path("run/results.csv").read_text()
    assert study(Path("17"), budget=1).deals == study("17", budget=1).deals == LABELS
    Path("17").unlink()
    assert load_results("run").to_dict() == printed and printed["deal_numbers"] == LABELS
    assert [row["deal"] for row in csv.DictReader(table.splitlines())] == [*map(str, LABELS)]

    journal = Path("run/journal.jsonl")
    journal.write_text(journal.read_text().rpartition("\n")[0])
    assert load_results("run").deals == LABELS[:2]
    assert evaluate(["greedy"], OWN, budget=500, out="run").finished
    assert Path("run/results.csv").read_text() == table
    with pytest.raises(ValueError, match="3 listed deals, not these"):
        evaluate(["greedy"], [CARDS, "pysol:8", 10_002], budget=500, out="run")


@pytest.mark.parametrize(
    ("given", "deals"), [("pysol:7", ["pysol:7"]), ("pysol:7:9", ["pysol:7", "pysol:8"])]
)
def test_the_flag_takes_games_of_pysol(given, deals, capsys):
    assert main(["study", "--deals", given, *QUICK]) == 0
    assert json.loads(capsys.readouterr().out)["deal_numbers"] == deals


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("bad.txt", "bad.txt: line 2: 'seven' is not a deal's number"),
        ("twice.txt", "line 3: deal 10001 appears twice, first on line 1"),
        ("gone.txt", "cannot read 'gone.txt'"),
        ("pysol:0:5", "a PySolFC game number"),
        ("pysol:1:99999999999", "at most 1,000,000"),
    ],
)
def test_bad_deals_are_refused_before_any_work(given, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("bad.txt").write_text("6\nseven\n")
    Path("twice.txt").write_text(f"{CARDS}\n6\n10001\n")
    assert main(["compare", "greedy", "--deals", given, "--out=run"]) == 2
    assert cause in capsys.readouterr().err and not Path("run").exists()


@pytest.mark.parametrize(
    ("deals", "cause"),
    [
        ([5, 6, "5"], "deal 5 is given twice, at index 0 and 2,"),
        ([10_001, Deal.numbered(10_001)], f"deal 10001 is given twice.*as {CARDS}"),
        (["pysol:7", 3, Deal.pysol(7)], "deal pysol:7 is given twice"),
    ],
)
def test_a_repeated_deal_is_named(deals, cause):
    with pytest.raises(ValueError, match=cause):
        study(deals)


def test_a_note_beside_a_deal_may_hold_a_semicolon_or_a_tab(tmp_path):
    (tmp_path / "deals.csv").write_text("deal,note\n10001,Monday; easy\npysol:7,a\tb\n")
    assert study(tmp_path / "deals.csv", budget=1).deals == [10_001, "pysol:7"]
