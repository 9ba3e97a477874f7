"""`compare --without-luck`."""

import json

import numpy as np
import pytest

from easthaven_agents import RetryingAgent, make_agent, play_out
from easthaven_app.cli import main
from easthaven_env import DEAL, RESTART, Games
from easthaven_evaluation import evaluate, load_results
from easthaven_evaluation.luck import adjusted_mean, without_luck

DEALS = range(10_000, 10_012)


def measured(agents, deals=DEALS, **options):
    return evaluate(agents, deals, budget=None, without_luck=True, **options)


@pytest.mark.parametrize("games", [150, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("agent", ["heuristic", "heuristic:undos=2,restarts=1,memory=0.5"])
def test_the_adjusted_rate_is_that_of_many_more_games_and_luck_averages_zero(agent, games):
    results = measured([agent], range(10_000, 10_000 + games))
    (row,), luck = results.to_dict()["agents"], results[0].luck
    assert abs(luck.mean()) < 3 * luck.std() / games**0.5
    others = evaluate([agent], range(20_000, 20_000 + 10 * games), budget=None)
    (truth,) = others.to_dict()["agents"]
    (low, high), (least, most) = row["adjusted_interval"], truth["interval"]
    assert low < most and least < high and high - low < 0.85 * np.ptp(row["interval"])


def test_a_card_is_luck_only_the_first_time_that_it_shows():
    class Dealer:
        def act(self, view):
            return DEAL if view.stock > 20 else None

    once = measured([Dealer()])[0].luck

    class Twice(Dealer):
        def reset(self, seed):
            self.restarted = False

        def act(self, view):
            if (action := super().act(view)) is None and not self.restarted:
                self.restarted = True
                return RESTART
            return action

    (twice,) = measured([RetryingAgent(Twice(), restarts=1, memory=0)]).agents
    assert twice.steps.tolist() == [5] * len(DEALS) and twice.luck.tolist() == once.tolist()


def test_the_intervals_hold_the_truth_in_simulated_runs():
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        luck = rng.uniform(-0.3, 0.3, 200) + rng.uniform(-0.1, 0.1, (2, 200))
        won = 1.0 * (rng.random((2, 200)) < luck + np.array([[0.5], [0.4]]))
        first, second = (without_luck(*run)[None] for run in zip(won, luck, strict=True))
        found = adjusted_mean(first)[1], adjusted_mean(first, second)[1]
        held.append([low < at < high for at, (low, high) in zip((0.5, 0.1), found, strict=True)])
    assert all(0.93 < share < 0.99 for share in np.mean(held, axis=0))


@pytest.mark.slow
def test_workers_a_resumed_run_and_a_stored_one_agree(tmp_path, capsys):
    words = ["compare", "greedy", "heuristic", "--deals=10000:10012", "--budget=1", "--json"]
    words += ["--no-hindsight", f"--out={tmp_path}"]
    assert main([*words, "--without-luck", "--workers=1"]) == 0
    printed, table = json.loads(capsys.readouterr().out), (tmp_path / "results.csv").read_text()
    assert load_results(tmp_path).to_dict() == printed
    greedy, heuristic = (agent["adjusted_win_rate"] for agent in printed["agents"])
    assert printed["differences"][0]["adjusted_difference"] == pytest.approx(greedy - heuristic)
    assert "greedy luck,greedy adjusted" in table
    assert f"{100 * heuristic:.1f}%" in (tmp_path / "report.html").read_text("utf-8")

    journal = tmp_path / "journal.jsonl"
    journal.write_text("\n".join(journal.read_text().split("\n")[:6]))
    assert main([*words, "--workers=1"]) == 2
    assert "it has without_luck True, not False" in capsys.readouterr().err
    assert main([*words, "--without-luck", "--workers=2"]) == 0
    assert (tmp_path / "results.csv").read_text() == table


def test_groups_get_the_figure_and_games_played_elsewhere_do_not():
    results = measured({"runs": ["greedy", "heuristic"], "theirs": [True, False] * 6})
    summary = results.to_dict()
    mean = np.mean([run.adjusted for run in results["runs"].agents])
    assert summary["groups"][0]["adjusted_win_rate"] == pytest.approx(mean)
    assert summary["agents"][2]["adjusted_win_rate"] is None
    assert summary["differences"][0]["adjusted_interval"] is None
    assert "Games played elsewhere get no figure" in str(results)
    head, _, theirs = results.table("csv").splitlines()
    assert head.endswith("adjusted_win_rate,adjusted_low,adjusted_high") and theirs.endswith(",,,")
    assert "without luck" in results.table("markdown")


def test_deals_that_were_picked_for_their_cards_get_a_warning():
    deals = np.arange(10_000, 10_100)
    won = play_out(make_agent("heuristic"), Games(deals))
    with pytest.warns(UserWarning, match="too lucky or unlucky"):
        measured(["heuristic"], deals[won])
