"""Watched agents and the review after a game."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from served_table import AGENTS, serving
from table_games import DEAL, WINNABLE, game_after, winning_line

from easthaven_app.web import coach
from easthaven_app.web.coach import Coach
from easthaven_env import solve
from easthaven_evaluation import evaluate


def test_a_watched_agent_plays_the_game_that_compare_scores(tmp_path):
    scored = evaluate(["random"], [WINNABLE], budget=None)["random"]
    with serving(tmp_path, Coach(["random"])) as tab:
        tab.start(WINNABLE)
        last = tab.ask("replay", line="agent", agent="random", step=int(scored.steps[0]))
    assert last["ending"] == scored.endings[0]
    assert sum(last["position"]["foundations"]) == scored.cards_home[0]


def test_a_page_cannot_name_an_agent_of_its_own(tab, tmp_path):
    source = tmp_path / "mine.py"
    source.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    tab.start(WINNABLE)
    refusal = tab.post("replay", line="agent", agent=f"{source}:Mine", step=0)
    assert "unknown agent" in refusal.json()["error"]
    assert not (tmp_path / "ran").exists()
    assert tab.load()["first_help"] is None


def test_a_failing_agent_is_named(tmp_path):
    source = tmp_path / "mine.py"
    source.write_text("class Mine:\n    def act(self, view):\n        return 1 / 0\n")
    with serving(tmp_path, Coach([f"{source}:Mine"])) as tab:
        tab.start(WINNABLE)
        error = tab.post("replay", line="agent", agent=f"{source}:Mine", step=0).json()["error"]
    assert f"Mine' on deal {WINNABLE} failed at step 1: ZeroDivisionError" in error


@pytest.mark.parametrize("name", ["verdict", "hindsight", "agent-result", "replay", "review"])
def test_there_is_no_review_of_a_deal_that_is_being_played(tab, name):
    earlier = tab.start(WINNABLE)["id"]
    current = tab.start(WINNABLE, "kings")["id"]
    for game in earlier, current:
        refusal = tab.post(name, game=game, agent="greedy", line="solver", step=1)
        assert "still being played" in refusal.json()["error"]


def test_the_review_finds_the_losing_move_and_a_line_that_wins(tab):
    tab.start(WINNABLE)
    tab.play([DEAL] * 5)
    tab.ask("give-up")
    assert tab.ask("verdict") == {"verdict": "solved", "has_line": True}
    step = tab.ask("hindsight")["step"]
    assert solve(game_after([DEAL] * (step - 1))).verdict == "solved"
    assert solve(game_after([DEAL] * step)).verdict == "impossible"
    steps = tab.ask("replay", line="solver", step=0)["steps"]
    assert tab.ask("replay", line="solver", step=steps)["position"]["foundations"] == [13] * 4
    assert "has only" in tab.post("replay", line="solver", step=steps + 1).json()["error"]


def test_a_won_game_settles_what_the_solver_cannot(tmp_path):
    with serving(tmp_path, Coach([], budget=1)) as tab:
        tab.start(WINNABLE)
        tab.ask("give-up")
        assert tab.ask("verdict") == {"verdict": "undecided", "has_line": False}
        tab.start(WINNABLE)
        tab.play(winning_line())
        assert tab.ask("verdict") == {"verdict": "solved", "has_line": False}


def test_moves_and_hints_are_answered_while_the_solver_runs(tab, stall):
    gate = stall(coach, "solve")
    finished = tab.start(WINNABLE)["id"]
    tab.start(10_003)
    with ThreadPoolExecutor(10) as pool:
        reviews = [pool.submit(tab.ask, "verdict", game=finished) for _ in range(10)]
        gate.wait_for_call()
        assert tab.play([DEAL])["moves"] == 1
        assert tab.ask("hint")["move"]
        assert tab.ask("agent-result", game=finished, agent=AGENTS[0])["moves"]
        assert not any(review.done() for review in reviews)
        gate.open()
    assert {review.result()["verdict"] for review in reviews} == {"solved"}
    assert gate.calls == 1
