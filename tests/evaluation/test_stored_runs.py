"""Runs on disk: opening them, and going on only where the players still do the same."""

import json
import shutil
from pathlib import Path

import pytest

from easthaven_agents.shipped import shipped_model
from easthaven_evaluation import Study, evaluate, load_results, report, study

FIXTURES = Path(__file__).parents[1] / "fixtures"
DEALS = range(10_000, 10_012)

LOADER = """
from easthaven_agents import PolicyAgent
from easthaven_agents.policies.onnx_policy import OnnxPolicy
from pathlib import Path

def Mine():
    return PolicyAgent(OnnxPolicy(Path("model.onnx")), "rich", True, True)
"""


def rounded(text):
    return json.loads(text, parse_float=lambda number: round(float(number), 6))


@pytest.mark.parametrize("name", ["run-v1", "run-v1-human"])
def test_a_run_of_the_first_release_opens_whole_and_its_report_loses_nothing(name, tmp_path):
    folder = shutil.copytree(FIXTURES / name, tmp_path / "run")
    stored = rounded((folder / "summary.json").read_text())
    for _ in range(2):
        summary = rounded(json.dumps(report(folder).to_dict()))
        assert all(agent.pop("second_chances") is None for agent in summary["agents"])
        assert summary.pop("groups") == [] and summary.items() <= stored.items()
        assert (folder / "results.csv").read_text() == (FIXTURES / name / "results.csv").read_text()


def test_a_cut_run_of_the_first_release_goes_on(tmp_path):
    """The fixture's solver had a budget of 1, at which any solver is undecided."""
    lines = (FIXTURES / "run-v1-greedy/journal.jsonl").read_text().split("\n")
    (tmp_path / "journal.jsonl").write_text("\n".join(lines[:8]))
    assert len(load_results(tmp_path).deals) == 7
    results = evaluate(["greedy"], DEALS, budget=1, hindsight=False, out=tmp_path)
    whole = load_results(FIXTURES / "run-v1-greedy")
    assert results.finished and results[0].steps.tolist() == whole[0].steps.tolist()
    assert results[0].seconds[:7].tolist() == whole[0].seconds[:7].tolist()


def test_a_replaced_model_does_not_get_the_old_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(LOADER)
    shutil.copy(FIXTURES / "training-v1/policy.onnx", "model.onnx")
    first = evaluate(["mine.py:Mine"], DEALS, budget=None, out="out")
    assert evaluate(["mine.py:Mine"], DEALS, budget=None, out="out").to_dict() == first.to_dict()
    shutil.copy(shipped_model("ppo", "standard", ".onnx"), "model.onnx")
    with pytest.raises(ValueError, match=r"plays deal \d+ differently now"):
        evaluate(["mine.py:Mine"], DEALS, budget=None, out="out")


def test_a_study_opens_as_it_was_returned(tmp_path):
    found = study([10_005, 10_001], budget=100, out=tmp_path)
    stored = load_results(tmp_path)
    assert isinstance(stored, Study) and stored.to_dict() == found.to_dict()
    assert found.to_dict()["intervals"]["aces_face_down"][0] >= 0


@pytest.mark.parametrize(
    ("journal", "cause"),
    [
        ('{"format": 1}', "is damaged"),
        ('{"format": 9}', "newer Easthaven"),
        ((FIXTURES / "run-v1/journal.jsonl").read_text().split("\n")[0], "not finished a deal"),
    ],
    ids=["damaged", "newer", "empty"],
)
def test_a_journal_without_results_is_refused(journal, cause, tmp_path):
    (tmp_path / "journal.jsonl").write_text(journal)
    with pytest.raises(ValueError, match=cause):
        load_results(tmp_path)
