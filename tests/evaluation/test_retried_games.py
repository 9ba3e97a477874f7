"""Agents with second chances, in `compare` and `replay`."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from easthaven_agents import RetryingAgent, make_agent
from easthaven_app.cli import main
from easthaven_env import RESTART, UNDO, Deal, Game, Rules, Verdict, solve
from easthaven_env.text import split_moves
from easthaven_evaluation import evaluate, load_results, replay, report
from easthaven_evaluation.runs.referee import retrace

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-v2"
AGENT, DEALS = "greedy:undos=2,restarts=1,memory=0.5", range(10_000, 10_008)
ALLOWED = {"undos": 2, "restarts": 1, "memory": 0.5}


def after(deal, actions):
    game = Game(deal)
    for action in actions:
        game.play(action)
    return game


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.integers(10_000, 20_000), st.lists(st.integers(0, 99), max_size=40))
def test_the_surviving_steps_lead_to_the_same_table(number, choices):
    game = Game(Deal.numbered(number), undos=6, restarts=2)
    for choice in choices:
        if legal := game.legal_actions():
            game.play(legal[choice % len(legal)])
    steps, taken_back = retrace(number, Rules(), [*game.actions])
    plain = after(game.deal, [game.actions[step] for step in steps])
    assert plain.view().observation().tolist() == game.view().observation().tolist()
    assert len(steps) + len(taken_back) + sum(taken_back.values()) == len(game.actions)


def test_every_form_of_the_results_says_who_had_second_chances(tmp_path):
    agents = {"plain": "greedy", "named": AGENT}
    agents["built"] = RetryingAgent(make_agent("greedy"), **ALLOWED)
    agents["runs"] = ["greedy:undos=1", "greedy:undos=3"]
    results = evaluate(agents, DEALS, budget=None, out=tmp_path)
    games = [replay(AGENT, deal).game.actions for deal in DEALS]
    used = {
        "undos_used": sum(game.count(UNDO) for game in games) / len(DEALS),
        "restarts_used": sum(game.count(RESTART) for game in games) / len(DEALS),
    }
    summary = load_results(tmp_path).to_dict()
    assert summary == results.to_dict() and min(used.values()) > 0
    chances = [agent["second_chances"] for agent in summary["agents"]]
    assert chances[:3] == [None, ALLOWED | used, ALLOWED | used]
    assert summary["groups"][0]["second_chances"]["undos"] == 3

    for text in str(results), results._repr_html_(), (tmp_path / "report.html").read_text("utf-8"):
        assert all(part in text for part in ("plain - built *", "runs *", "undos allowed"))
        assert "plain *" not in text
    _, plain, named, *_ = results.table("csv").splitlines()
    assert plain.endswith(",,,,,") and named.endswith(",2,1,0.5,{},{}".format(*used.values()))
    assert all("restarts a game" in results.table(each) for each in ("text", "markdown", "latex"))
    frame = results.to_frame()
    assert frame["built undos_used"].mean() == used["undos_used"] and "plain undos" not in frame

    agents["built"] = RetryingAgent(make_agent("greedy"), **ALLOWED | {"memory": 1})
    with pytest.raises(ValueError, match="other second chances"):
        evaluate(agents, DEALS, budget=None, out=tmp_path)


def test_hindsight_finds_the_losing_move_of_the_last_attempt():
    (agent,) = evaluate([AGENT], DEALS, hindsight=True).agents
    lost = [(deal, step) for deal, step in zip(DEALS, agent.losing_steps, strict=True) if step > 0]
    assert lost
    for deal, step in lost:
        actions = [*replay(AGENT, deal).game.actions]
        steps = retrace(deal, Rules(), actions).surviving
        line = [actions[at] for at in steps[: steps.index(step - 1) + 1]]
        verdicts = [solve(after(Deal.numbered(deal), each)).verdict for each in (line[:-1], line)]
        assert verdicts == [Verdict.SOLVED, Verdict.IMPOSSIBLE]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*goes round in circles")
def test_a_game_of_more_steps_than_16_bits_hold_is_counted_whole():
    class Dithers:
        def act(self, view):
            aimless = [m for m in view.moves() if not (m.deals or m.to_foundation or m.turns_card)]
            return (aimless or view.moves())[-1].action

    endings = evaluate([Dithers()], DEALS, budget=None)[0].endings
    deal = DEALS[endings.tolist().index("capped")]
    (agent,) = evaluate([RetryingAgent(Dithers(), restarts=60)], [deal], budget=None).agents
    assert agent.restarts[0] == 60 and agent.steps[0] > 2**15


def test_a_replay_shows_going_back_and_the_known_cards(tmp_path, capsys):
    told = replay(AGENT, 10_000, seed=3, out=tmp_path / "game.gif")
    assert main(["replay", AGENT, "10000", "--seed=3", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == told.to_dict() and "moves, 2 undos and 1 restart, with" in told.outcome
    assert printed["second_chances"] == ALLOWED | {"undos_used": 2, "restarts_used": 1}
    restart = printed["actions"].index(RESTART)
    assert printed["moves"][restart] == "restart" and any(printed["known"][restart])
    with Image.open(tmp_path / "game.gif") as written:
        assert written.n_frames == len(printed["actions"]) + 2

    game = Game(told.game.deal)  # as in a log, where an undo is one move back
    for move in split_moves(str(told)):
        if move.endswith("restart"):
            game = Game(game.deal)
        elif move.endswith("undo"):
            game.undo()
        else:
            game.play(move)
    assert game.view().observation().tolist() == told.game.view().observation().tolist()


def test_a_run_in_format_2_opens_whole(tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    report(folder)
    assert (folder / "results.csv").read_text() == (FIXTURE / "results.csv").read_text()
    old, new = (
        json.loads((each / "summary.json").read_text(), parse_float=lambda x: round(float(x), 6))
        for each in (FIXTURE, folder)
    )
    assert old.items() <= new.items() and old["format"] == 2


@pytest.mark.parametrize(
    ("agent", "deal", "format"), [("greedy", 1, 1), ("greedy", "pysol:1", 2), (AGENT, 1, 2)]
)
def test_a_run_is_stored_in_the_oldest_format_that_holds_it(agent, deal, format, tmp_path):
    evaluate([agent], [deal], budget=None, out=tmp_path)
    settings, row = map(json.loads, (tmp_path / "journal.jsonl").read_text().splitlines())
    assert (settings["format"], len(row)) == (format, {1: 12, 2: 15}[format])
