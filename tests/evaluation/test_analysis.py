"""`analyse` and the review of one game."""

import hashlib
import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from easthaven_agents import Engine, RetryingAgent, make_agent
from easthaven_app.cli import main
from easthaven_env import DEAL, RESTART, UNDO, Deal, Game, Games, InputError, Rules
from easthaven_env.rules import SecondChances
from easthaven_evaluation import analyse, evaluate, replay
from easthaven_evaluation.analysis import analysis
from easthaven_evaluation.analysis.games import Course, PlayedGame
from easthaven_evaluation.analysis.judge import Judge
from easthaven_evaluation.luck import luck_along, opening_luck, without_luck
from easthaven_evaluation.runs import open_player

DEALS = range(10_000, 10_012)
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def few_rollouts(monkeypatch):
    monkeypatch.setattr(analysis, "ROLLOUTS", 4)
    monkeypatch.setattr(analysis, "CONFIRMING_ROLLOUTS", 12)


def review_of(deal, moves, rollouts=4, **options):
    course = Course(PlayedGame(deal, moves, **options), "standard")
    return Judge(Engine(), rollouts).review(course)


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
    review = review_of(10_002, [])
    (decision,) = review["decisions"]
    assert (decision["kind"], decision["after"]) == ("giving up too soon", pytest.approx(0))
    assert review["points"] == pytest.approx(100 * review["chance"]) and review["chance"] > 0.3
    assert review_of(10_002, [], finished=False)["decisions"] == []


def test_a_review_covers_every_action_adds_up_and_is_blind_to_the_cards_still_hidden():
    game = replay("heuristic", 10_002).game
    whole = review_of(10_002, game.actions)
    steps = [step for each in whole["decisions"] for step in range(each["step"], each["end"])]
    assert steps == [*range(len(game.actions))]
    assert 100 * whole["chance"] - whole["points"] + whole["luck"] == pytest.approx(100 * game.won)
    assert whole["points"] == pytest.approx(sum(whole["tally"][-1]))

    cards = [*game.deal.cards]
    cards[-10:] = cards[:-11:-1]  # the last two rounds
    third_deal = [step for step, action in enumerate(game.actions, 1) if action == DEAL][2]
    early = review_of(Deal(cards), game.actions[:third_deal], finished=False)["decisions"]
    assert [each | {"then": 0} for each in early] == [
        each | {"then": 0} for each in whole["decisions"] if each["end"] <= third_deal
    ]


def test_the_mark_is_on_the_move_that_did_the_harm_and_not_on_the_first_that_differs():
    text = (
        "AD home, deal, JC on QD, 7S on 8H, QD on KS, TC on JH, 8H on 9C, deal, 7D on 8C, AS home, "
        "2S home, QS on KH, deal"
    )
    moves = text.split(", ")
    decisions = review_of(710_119_936, moves, 32, finished=False)["decisions"]
    (mistake,) = [each for each in decisions if "harm" in each]
    assert (mistake["step"], mistake["harm"], mistake["kind"]) == (8, 12, "dealing too early")
    game = Course(PlayedGame(710_119_936, [*moves[:12], "JH on QS"]), "standard").game
    assert mistake["better"] == [*game.actions[8:]]


@pytest.mark.parametrize("memory", [0, 0.5, 1])
def test_an_agent_with_second_chances_is_judged_by_the_views_that_it_had(memory):
    met = set()

    class Dealer:
        def act(self, view):
            met.add((view.key, view.known.tobytes()))
            return DEAL if DEAL in view.legal_actions() else None

    chances = SecondChances(3, 1, memory)
    with open_player(RetryingAgent(Dealer(), **vars(chances)), Rules(), 5, None) as player:
        [(_, actions)] = player.play([10_002], "on deal", [10_002])
    course = Course(PlayedGame(10_002, actions, allowed=chances, seed=5), "standard")
    assert (
        (course.undos, course.restarts) == (actions.count(UNDO), actions.count(RESTART)) == (3, 1)
    )
    judged = {(view.key, view.known.tobytes()) for _, view, _ in course.stretches}
    assert judged <= met
    assert any(any(known) for _, known in judged) == (memory > 0)


def test_an_agents_second_chances_are_counted_apart():
    agent, deals = "heuristic:undos=1,restarts=1", ["pysol:7", Deal.numbered(10_000), 10_001]
    found = analyse(agent, deals, worst=0)
    again, once = evaluate([agent, "heuristic"], deals, budget=None).agents
    summary = found.to_dict()
    assert summary["wins"] == again.won.sum() and summary["undos"] > 0 < summary["restarts"]
    assert summary["without_second_chances"]["wins"] == once.won.sum()
    assert "Won without any" in str(found) and summary["deal_numbers"][0] == "pysol:7"


@pytest.mark.filterwarnings("ignore:.*trained")
def test_other_weights_judge_and_are_named(capsys):
    weights = FIXTURES / "planner-v2.npz"
    agent, options = f"planner:weights={weights}", ["--deals", "10000:10002", "--worst", "0"]
    assert main(["analyse", agent, *options, "--weights", str(weights), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["kinds"], summary["weights"]) == ([], str(weights))
    assert summary["weights_sha256"] == hashlib.sha256(weights.read_bytes()).hexdigest()
    other = analyse("planner", DEALS[:2], weights=weights, worst=0)
    assert other.to_dict()["kinds"] and "planner-v2.npz" in str(other)
    assert "the weights that are shipped" in str(analyse("planner", DEALS[:1], worst=0))


@pytest.mark.slow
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
    shown = analysis.Analysis(summary, {})
    assert f"Deal {worst['deal']}, after" in repr(shown)
    assert shown._repr_html_().count("data:image/png") == 1
    words = html.unescape(re.sub("<[^>]*>", " ", shown._repr_html_())).replace(";", "").split()
    assert " ".join(words).startswith(" ".join(str(shown).partition("Deal 100")[0].split()))
    assert " ".join(worst["better_line"]["moves"]) in " ".join(words)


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
    assert main([*words, "--rules", "kings"]) == 0  # its one game has an Undo that hid a card
    summary = json.loads(capsys.readouterr().out)
    assert (summary["wins"], summary["undos"]) == (0, 1)
