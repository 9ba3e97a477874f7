"""`analyse` and the review of one game."""

import json
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from easthaven_agents import Engine, make_agent
from easthaven_app.cli import main
from easthaven_env import Deal, Game, Games, Rules
from easthaven_env.internal import InputError
from easthaven_evaluation import analyse, evaluate, replay
from easthaven_evaluation.analysis import analysis, analyst, review
from easthaven_evaluation.internal import StoppedError, review_game
from easthaven_evaluation.luck import luck_along, opening_luck, without_luck
from easthaven_evaluation.runs import open_player

DEALS = range(10_000, 10_012)
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def few_rollouts(monkeypatch):
    monkeypatch.setattr(analysis, "MOST_ROLLOUTS", 4)
    monkeypatch.setattr(review, "ROLLOUTS", 4)
    monkeypatch.setattr(analyst, "CONFIRMING_ROLLOUTS", 12)


class Flawed:
    """The planner, but for making a certain kind of move as soon as it can."""

    def __init__(self, tempts):
        self.planner, self.tempts = make_agent("planner"), tempts

    def reset(self, seed):
        self.planner.reset(seed)
        self.met = set()

    def act(self, view):
        self.met.add(view.key)
        moves = [m for m in view.moves() if m.key not in self.met and self.tempts(view, m)]
        return moves[0].action if moves else self.planner.act(view)


def deals_early(view, move):
    return move.deals and view.rounds_left == 3


def wastes_a_space(view, move):
    into_space = move.target is not None and move.covers is None and move.uncovers is not None
    return into_space and view.columns[move.source][-1] == move.card


@pytest.mark.parametrize(
    ("flaw", "kind"),
    [(deals_early, "dealing too early"), (wastes_a_space, "the wrong card into a space")],
)
def test_a_planted_flaw_is_the_top_kind(flaw, kind):
    summary = analyse(Flawed(flaw), DEALS, worst=0).to_dict()
    assert summary["kinds"][0]["kind"] == kind
    assert summary["kinds"][0]["points"] > summary["points_lost"] / 2 > 2
    for parts in summary["kinds"], summary["rounds"]:
        assert sum(part["points"] for part in parts) == pytest.approx(summary["points_lost"])


def test_the_planner_loses_nothing_against_itself():
    summary = analyse("planner", DEALS[:4]).to_dict()
    assert (summary["points_lost"], summary["kinds"], summary["worst"]) == (0, [], [])
    assert summary["decisions"] > 20


def test_resigning_at_once_loses_the_whole_chance():
    (decision,) = review_game(10_002, "standard", []).decisions
    assert (decision.kind, decision.after) == ("giving up too soon", 0)
    assert decision.points == pytest.approx(100 * decision.before) and decision.before > 0.3
    assert review_game(10_002, "standard", [], finished=False).decisions == []


def test_a_review_covers_every_action_and_is_blind_to_the_cards_still_hidden():
    game = replay("heuristic", 10_002).game
    whole = review_game(10_002, "standard", game.actions)
    assert [a for each in whole.decisions for a in each.played.actions] == [*game.actions]
    assert whole.won == game.won and whole.chance == whole.decisions[0].before

    cards = [*game.deal.cards]
    cards[-10:] = cards[:-11:-1]  # the last two rounds
    early = [each for each in whole.decisions if each.view.rounds_left > 2]
    actions = game.actions[: early[-1].step + len(early[-1].played.actions)]
    assert review_game(Deal(cards), "standard", actions, finished=False).decisions == early


def test_a_review_refuses_an_illegal_action_and_can_be_stopped():
    with pytest.raises(InputError, match="step 2: action 0 is not legal"):
        review_game(10_002, "standard", [416, 0])
    stop = threading.Event()
    stop.set()
    with pytest.raises(StoppedError):
        review_game(10_002, "standard", [416], stop=stop)


def test_taking_the_luck_out_keeps_the_mean_and_halves_the_variance():
    deals, rules = range(10_000, 10_600), Rules()
    with open_player("heuristic", rules) as player:
        lines = [line for _, line in player.play(deals, "on deal", deals)]
    games = Games(deals)
    luck = opening_luck(Engine(), games.views()) + luck_along(Engine(), games, lines).sum(axis=1)
    won = games.won.astype(float)
    assert abs(luck.mean()) < 3 * luck.std() / len(luck) ** 0.5
    assert without_luck(won, luck).var() < won.var() / 2
    assert without_luck(0 * won, luck).std() < 0.01  # luck is no use to a player who never wins


def test_a_games_own_result_does_not_change_the_weight_of_its_luck():
    luck = np.random.default_rng(0).normal(0, 0.3, 20)
    won = (luck > 0).astype(float)
    flipped = np.append(1 - won[0], won[1:])
    assert (without_luck(won, luck) - won)[0] == pytest.approx(
        (without_luck(flipped, luck) - flipped)[0]
    )


def test_the_command_confirms_the_worst_and_writes_a_report(tmp_path, capsys):
    agent, out = "heuristic:deal_when_stuck=false", tmp_path / "<b>"
    words = ["analyse", agent, "--deals", "10000:10006", "--workers", "1", "--worst", "1"]
    assert main([*words, "--json", "--out", str(out)]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["win_rate"] == evaluate([agent], DEALS[:6], budget=None)[0].won.mean()
    (worst,) = summary["worst"]
    assert 0 < worst["interval"][0] < worst["points"]
    actions = replay(agent, worst["deal"]).game.actions
    assert [*actions[worst["step"] :]][: len(worst["played"])] == worst["played"]
    game = Game(Deal.numbered(worst["deal"]))
    for action in [*actions[: worst["step"]], *worst["better"]]:
        game.play(action)

    stored, page = (
        json.loads((out / "analysis.json").read_text()),
        (out / "report.html").read_text(),
    )
    assert summary.items() <= stored.items()
    assert page.count("data:image/png") == 1 and worst["better_line"]["moves"][0] in page
    assert f"Deal {worst['deal']}, after" in str(analysis.Analysis(summary))


def test_another_runs_report_is_not_overwritten(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="holds another report"):
        analyse("greedy", 1, out=tmp_path)


@pytest.mark.slow
def test_results_do_not_depend_on_the_workers():
    alone, shared = (analyse("random", DEALS[:6], workers=n, worst=0).to_dict() for n in (1, 2))
    assert alone == shared and alone["points_lost"] > 0


def test_a_persons_stored_games(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EASTHAVEN_DATA", str(tmp_path))
    words = ["analyse", "--human", "--workers", "1", "--worst", "0", "--json"]
    assert main(words) == 2 and "easthaven play" in capsys.readouterr().err
    shutil.copy(FIXTURES / "games-v1.sqlite3", tmp_path / "games.sqlite3")
    assert main(words) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["deal_numbers"], summary["wins"]) == ([10_002, 10_003, 10_004], 1)
    assert "giving up too soon" in [kind["kind"] for kind in summary["kinds"]]
    assert main([*words, "--rules", "kings"]) == 0  # its one game ends at an Undo that hid a card
    assert "giving up too soon" not in capsys.readouterr().out
