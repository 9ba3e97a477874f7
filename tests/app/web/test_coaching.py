"""The coach tells what `advise` and `analyse` find, and nothing of a hidden card."""

import json

import pytest
from served_table import serving
from table_games import DEAL, WINNABLE, game_after, winning_line

from easthaven_app.cli import main
from easthaven_app.web import coach
from easthaven_app.web.store import Store
from easthaven_env import View, card_name
from easthaven_evaluation import advise


def test_a_hint_is_the_best_line_with_its_chance_and_leaves_the_game_as_it_is(tab):
    tab.start(WINNABLE)
    tab.play([DEAL])
    before, view = tab.load(), game_after([DEAL]).view()
    best, hint = advise(view).lines[0], tab.ask("hint")
    assert [move["action"] for move in hint["line"]] == best.actions
    assert (hint["chance"], hint["interval"]) == (best.chance, list(best.interval))
    assert hint["move"] in before["legal"]
    assert hint["game"] == before | {"first_help": "hint"}
    named = {move[field] for move in hint["line"] for field in ("card", "onto")}
    assert not named & set(view.unseen)
    for step, action in enumerate(best.actions):
        assert tab.game["key"] == hint["line"][step]["key"]
        assert tab.ask("hint")["line"] == hint["line"][step:]
        tab.play([action])


def test_the_review_and_the_record_tell_of_one_judgement(tab):
    assert "no game of your record" in tab.post("points", rules="standard").json()["error"]
    tab.start(level="normal")
    tab.play([DEAL] * 5)
    tab.ask("give-up")
    told = tab.ask("review")
    assert 10 < told["points"] == pytest.approx(100 * told["chance"] + told["luck"])
    assert told["decisions"][-1]["then"] == 0
    mistakes = [each for each in told["decisions"] if each["mistake"]]
    assert [each["mistake"] for each in mistakes] == [*range(1, len(mistakes) + 1)] != []
    for mistake in mistakes:
        game_after([DEAL] * mistake["step"] + [move["action"] for move in mistake["better"]])

    tab.start(10_500)
    tab.ask("give-up")
    assert tab.ask("record", rules="standard")["judged"] == 1
    own = tab.ask("points", rules="standard")
    assert (own["games"], own["points"]) == (1, pytest.approx(told["points"]))
    assert own["kind"]["words"] == "dealing too early"
    assert tab.ask("points", rules="standard", agent="heuristic")["points"] < own["points"]


def test_the_record_has_the_figures_of_analyse_and_keeps_them(tab, tmp_path, monkeypatch, capsys):
    tab.start(level="normal")
    tab.play([DEAL] * 2)
    tab.ask("undo")
    tab.ask("give-up")
    undone = tab.ask("review")
    tab.start(level="normal")
    tab.ask("give-up")
    assert tab.ask("review")["decisions"] == []
    own = tab.ask("points", rules="standard")
    assert (own["games"], own["interval"]) == (1, None)
    assert own["points"] == pytest.approx(undone["points"] + undone["taken_back"])
    assert undone["taken_back"] != 0

    tab.start(level="normal")
    tab.play([DEAL])
    tab.ask("give-up")
    own, greedy = (tab.ask("points", rules="standard", agent=each) for each in (None, "greedy"))
    monkeypatch.setenv("EASTHAVEN_DATA", str(tmp_path))
    assert main(["analyse", "--human", "--workers", "1", "--worst", "0", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["games"], summary["judged"], own["games"]) == (3, 2, 2)
    assert (own["points"], own["interval"]) == (summary["points_lost"], summary["points_interval"])

    (cache,) = Store(tmp_path).cache.iterdir()
    cache.write_bytes(b"[1]\n\xff\n" + cache.read_bytes() + b'\n["cut sh')
    monkeypatch.setattr(coach.Worker, "call", None)  # so that any work fails
    with serving(tmp_path) as again:
        assert again.ask("points", rules="standard") == own
        assert again.ask("points", rules="standard", agent="greedy") == greedy
        assert again.ask("review", game=1) == undone
    monkeypatch.setattr(coach, "code_digest", lambda: "other")
    assert coach.Answers(cache.parent) == {} and not cache.exists()


def test_known_cards_are_kept_and_not_asked_for(tab):
    cards = game_after([]).deal.cards
    stock = [card_name(card) for card in cards[21:29]]
    text = f"{game_after([]).view()}\nKnown stock: ?? {' '.join(stock[1:])}"
    request = {"rules": "standard", "position": text, "action": DEAL}
    asked = tab.ask("position-move", **request)
    assert asked["needs"] == [0] and not {*asked["unseen"]} & {*cards[22:29]}
    state = tab.ask("position-move", cards=[cards[21]], **request)
    assert View.parse(state["text"]) == View.parse(
        f"{game_after([DEAL]).view()}\nKnown stock: {stock[7]}"
    )
    assert state["known"]["stock"] == [cards[28]]
    refusal = tab.post("position-move", cards=[cards[28]], **request).json()["error"]
    assert refusal == f"{stock[7]} is known to lie elsewhere"


def test_a_game_at_another_table_follows_the_cards_that_are_entered(tab, tmp_path):
    game = game_after([])
    view = game.view()
    parts = {name: getattr(view, name) for name in ("columns", "face_down", "foundations")}
    state = tab.ask("position", rules="standard", **parts)
    for action in winning_line():
        request = {"rules": "standard", "position": state["text"], "action": action}
        unseen, state = game.view().unseen, tab.ask("position-move", **request)
        game.play(action)
        if "needs" in state:
            assert state == {"needs": state["needs"], "unseen": list(unseen)}
            cards = [game.view().columns[column][-1] for column in state["needs"]]
            state = tab.ask("position-move", cards=cards, **request)
        assert state["text"] == str(game.view())
    assert state["status"] == "won"
    assert Store(tmp_path).read_all() == []


def test_cards_that_cannot_have_come_are_refused(tab):
    view = game_after([]).view()
    request = {"rules": "standard", "position": str(view), "action": DEAL}
    six = list(view.unseen[:6])
    cases = [
        (six, "shows 7 new cards, not 6"),
        ([*six, view.columns[0][0]], "has been seen already"),
        ([*six, six[0]], "twice"),
        ([*six, 52], "a list of numbers from 0 to 51"),
    ]
    for cards, cause in cases:
        refusal = tab.post("position-move", cards=cards, **request)
        assert refusal.status_code == 400
        assert cause in refusal.json()["error"]


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("Rules: kings", "kings"),
        ('\ufeff"Rules: kings"', "kings"),
        ("spaces=kings", "standard,spaces=kings"),
        ("Rules: Standard", "standard"),
        ("# house rules", "single"),
    ],
)
def test_a_pasted_positions_own_rules_come_before_the_chosen_ones(tab, line, rules):
    text = f"{line}\n{game_after([DEAL]).view()}"
    assert tab.ask("position", rules="single", position=text)["rules"] == rules
