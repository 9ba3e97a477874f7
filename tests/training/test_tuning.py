"""`tune`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from easthaven_agents import make_agent
from easthaven_app.cli import main
from easthaven_env import InputError, __version__
from easthaven_training import evaluate, tune, tuning
from easthaven_training.cma_es import Generation, Optimiser

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"
MINE = """
from easthaven_agents import make_agent

class Mine:
    def __init__(self, build: float = -1, depth=2, name="x", loud=False, seed=1):
        assert isinstance(depth, int) and depth > 1, "too shallow"
        self.act_batch = make_agent(f"heuristic:builds={50 * build}").act_batch

class Plain:
    def act(self, view):
        return None
"""
SMALL = {"generations": 2, "games": 20, "timeout": None}
ONE_WEIGHT = {"agent": "heuristic:builds=-5.0,dig_low=false", "only": ["builds"], **SMALL}


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)


def test_it_mends_a_users_option_and_confirms_that_on_other_deals():
    with pytest.warns(UserWarning, match="trials that fail count as the worst.*too shallow"):
        result = tune("mine.py:Mine:loud=true", spread=1, generations=3, games=20, timeout=None)
    assert result.start == {"build": -1.0, "depth": 2} and result.options["build"] > 0
    assert result.agent.startswith("mine.py:Mine:loud=true,build=") and result.interval[0] > 0
    deals = tuning.HELD_OUT_DEALS[: result.held_out]
    measured = evaluate(["mine.py:Mine", result.agent], deals, budget=None).agents
    assert [agent.won.mean() for agent in measured] == [result.before, result.after]
    assert str(result).splitlines()[-1] == result.agent


def test_no_deal_is_shared_or_kept_for_published_figures():
    assert (
        10_000
        <= tuning.TUNING_DEALS.start
        < tuning.TUNING_DEALS.stop
        <= tuning.HELD_OUT_DEALS.start
    )


def test_a_run_that_goes_on_ends_as_an_unbroken_one():
    tune(**ONE_WEIGHT | {"generations": 1}, out="run")
    assert tune(**ONE_WEIGHT, out="run") == tune(**ONE_WEIGHT)
    with pytest.raises(InputError, match="holds another run, which differs in its rules"):
        tune(**ONE_WEIGHT, rules="kings", out="run")
    Path("run/tuning.json").write_text("{")
    with pytest.raises(InputError, match="is damaged"):
        tune(**ONE_WEIGHT, out="run")


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_run_goes_on(version):
    shutil.copytree(FIXTURES / f"tuning-v{version}", "run")
    stored = json.loads(Path("run/tuning.json").read_text())
    assert tune(**ONE_WEIGHT, out="run").options == stored["result"]["options"]
    assert tune(**ONE_WEIGHT | {"generations": 3}, out="run").generations == 3
    assert json.loads(Path("run/tuning.json").read_text())["easthaven_version"] == __version__


@pytest.mark.parametrize("agent", ["greedy", "planner", "mine.py:Plain"])
def test_an_agent_with_nothing_to_tune_is_told_how_to_offer_options(agent):
    with pytest.raises(InputError, match=r"no numeric options.*__init__\(self, turn=3.0"):
        tune(agent, **SMALL)


def test_the_command_keeps_to_its_minutes_and_prints_an_agent(capsys):
    assert main(["tune", "heuristic", "--minutes", "0.005", "--workers", "1", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert make_agent(result["agent"]) and result["generations"] < 5
    assert 0.2 < result["before"] < 0.6 and result["options"] != result["start"]
    assert main(["tune", "heuristic", "--only", "build", "--workers", "1"]) == 2
    assert "unknown numeric option 'build'" in capsys.readouterr().err


def test_a_lone_option_can_be_tuned_for_long():
    assert tune("heuristic", only="builds", generations=12, games=4).generations == 12


def test_each_option_of_a_class_is_tried_at_its_own_size_but_format_1_keeps_its_sizes():
    settings = {"options": {"turn": 300.0, "chance": 0.01, "none": 0.0}, "spread": 0.4, "seed": 0}
    tried = Optimiser(settings, None, one_unit=False).values_at([1, 1, 1])
    assert tried == {"turn": 600, "chance": 0.02, "none": 75}
    Path("old.json").write_text(json.dumps({"format": 1, "settings": settings, "generations": []}))
    assert Optimiser(settings, Path("old.json"), False).values_at([1, 1, 1])["chance"] == 75


def test_cards_home_never_outweigh_a_win():
    assert Generation([], [0.5, 0.51], 100, 1.0, [51.9, 26.5]).scores().argmax() == 1


def class_of_a_cell(most=12):
    class Timid:
        """It gives up once so many cards are home, and so wins nothing."""

        def __init__(self, enough=4.0, idle=1.0):
            self.enough, self.play = min(enough, most), make_agent("greedy").act_batch

        def act_batch(self, views):
            return np.where(views.foundations.sum(axis=1) < self.enough, self.play(views), -1)

    return Timid


def test_a_class_that_wins_nothing_is_guided_by_its_cards_home():
    timid = class_of_a_cell()
    result = tune(timid, **SMALL | {"generations": 6}, only="enough", out="run")
    assert result.options["enough"] > 8 and result.cards_home[1] > result.cards_home[0] + 1
    assert result.after == 0 and "cards home a game before" in str(result)
    assert isinstance(result.agent, timid) and result.agent.enough > 8
    assert result.to_dict()["agent"] == f"Timid(enough={result.options['enough']})"
    timid.act_batch = lambda self, views: self.play(views)
    with pytest.raises(InputError, match="holds another run"):
        tune(timid, **SMALL, only="enough", out="run")


def test_an_option_that_changes_nothing_stays_as_it_was():
    assert tune(class_of_a_cell(), only="idle", **SMALL).options == {"idle": 1.0}


def tuned_options(agent):
    return tune(agent, generations=1, games=4).options


def test_a_class_of_a_cell_reaches_a_worker():
    here = tune(class_of_a_cell(), generations=1, games=4, timeout=None)
    assert tuned_options(class_of_a_cell()) == here.options
