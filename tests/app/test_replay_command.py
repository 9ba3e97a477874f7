import json
import re
from pathlib import Path

import pytest
from PIL import Image

from easthaven_app.cli import main
from easthaven_env import Deal, Game, solve
from easthaven_env.drawing import animation, draw_text
from easthaven_evaluation import evaluate, replay

pytestmark = pytest.mark.slow

AGENTS = """
import os, random

class Noisy:
    def act(self, view):
        print("noise")
        return 416 if view.stock else os._exit(3) if view.rules.take_back else None

class Scripted:
    def __init__(self, line=""):
        self.actions = [int(action) for action in line.split("/") if action]

    def act(self, view):
        return self.actions.pop(0) if self.actions else None

class Careless:
    def act(self, view):
        return None if random.random() < 0.03 else random.choice(view.legal_actions())
"""


@pytest.fixture(autouse=True)
def folder_with_agents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(AGENTS)


def run(capsys, *words):
    assert main(["replay", *map(str, words)]) == 0
    return capsys.readouterr().out


def scripted(*actions):
    return "mine.py:Scripted:line=" + "".join(f"{action}/" for action in actions)


def test_it_prints_each_move_and_the_table_after_it(capsys):
    game, agent = Game(Deal.pysol(1), "kings"), scripted(416)
    opening = draw_text(game.view())
    game.play(416)
    assert run(capsys, agent, "pysol:1", "--rules", "kings") == (
        f"{agent} plays deal pysol:1, rules kings\n\n{opening}\n\n"
        f"1. deal from the stock: AS AH 3C 4C 5C TS QH\n\n{draw_text(game.view())}\n\n"
        "Resigned after 1 move, with 0 of 52 cards home.\n"
    )


def test_it_tells_a_win(capsys):
    line = solve(Game(Deal.numbered(10002))).actions
    told = run(capsys, scripted(*line), 10002)
    assert told.endswith(f"Won after {len(line)} moves, with 52 of 52 cards home.\n")


@pytest.mark.parametrize("agent", ["random", "mine.py:Careless"])
def test_it_shows_the_game_that_compare_counted(agent):
    (games,) = evaluate([agent], deals=range(10000, 10003), budget=None, seed=5).agents
    for place, deal in enumerate(range(10000, 10003)):
        outcome = replay(agent, deal, seed=5, timeout=None).outcome
        moves, home, _ = map(int, re.findall(r"\d+", outcome.replace(",", "")))
        assert (moves, home) == (games.steps[place], games.cards_home[place])


@pytest.mark.parametrize("actions", [(), (416, 8 * 39 + 7)])
def test_a_gif_has_the_opening_each_move_and_the_outcome(capsys, actions):
    assert run(capsys, scripted(*actions, ""), "pysol:1", "--out", "a.gif").endswith(
        "Wrote a.gif\n"
    )
    with Image.open("a.gif") as written:
        assert (written.format, written.n_frames) == ("GIF", len(actions) + 2)


def test_an_interrupted_gif_leaves_the_old_one(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(animation, "_pause", interrupt)
    Path("a.gif").write_text("old")
    assert main(["replay", "greedy", "1", "--out", "a.gif"]) == 130
    assert [path.read_text() for path in Path().glob("*.gif*")] == ["old"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nobody", "1"], "nobody"),
        (["greedy", "absent.txt"], "cannot read 'absent.txt'"),
        (["greedy", "1", "--out", "a.mp4"], "must end in .gif"),
        (["greedy", "1", "--out", "absent/a.gif"], "no folder 'absent'"),
        ([scripted(416, 0), "pysol:1"], "on deal pysol:1 picked the illegal action 0 at step 2"),
    ],
)
def test_bad_input_gets_one_line(capsys, words, cause):
    assert main(["replay", *words]) == 2
    out, err = capsys.readouterr()
    assert not out and cause in err and len(err.splitlines()) == 1


def test_an_agents_prints_stay_out_of_the_game_and_its_crash_is_named(capfd):
    assert main(["replay", "mine.py:Noisy", "1"]) == 0
    out, err = capfd.readouterr()
    assert "noise" in err and "noise" not in out
    assert main(["replay", "mine.py:Noisy", "1", "--rules=takeback"]) == 2
    assert "on deal 1 crashed its worker twice (exit status 3) at step 6" in capfd.readouterr().err


@pytest.mark.parametrize("command", [["replay", "greedy"], ["solve", "--budget=10"]])
def test_the_rules_of_a_deal_file_count_unless_the_flag_names_others(command, capsys):
    Path("deal.txt").write_text(f"Rules: kings\n{Deal.numbered(10_000)}")
    for flags, rules in ([], "kings"), (["--rules=standard"], "standard"):
        assert main([*command, "deal.txt", "--json", *flags]) == 0
        assert json.loads(capsys.readouterr().out)["rules"] == rules
