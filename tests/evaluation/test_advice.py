"""`advise`: its lines, its certainties, and that it judges from the view alone."""

import io
import json
import threading
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from easthaven_agents import make_agent, play_out
from easthaven_agents.engine import StoppedError
from easthaven_app.cli import main
from easthaven_env import Deal, Game, InputError, View, card_name
from easthaven_evaluation import advise, replay


def position(foundations, *columns, rules="standard"):
    columns = [*columns, *[""] * (7 - len(columns))]
    lines = [f"Column {number}: {cards}" for number, cards in enumerate(columns, 1)]
    return View.parse("\n".join([f"Foundations: {foundations}", *lines]), rules)


WON = position("KC KD TH TS", "?? ?? JH", "?? JS", "KH")
# Both Jacks are face down, and no red King is left to hold a Queen.
LOST = position("TC KD KH TS", "?? ?? QC", "?? ?? QS", rules="kings")


@cache
def views_of(deal, rules="standard"):
    return [view for _, view in replay("heuristic", deal, rules).scenes]


@pytest.mark.parametrize("rules", ["standard", "kings", "loose"])
@pytest.mark.filterwarnings("ignore:.*trained")
def test_lines_are_legal_differ_and_end_at_the_next_new_card(rules):
    for view in views_of(10_002, rules)[:40:8]:
        lines, ends = advise(view, "low").lines, set()
        assert [line.chance for line in lines] == sorted((x.chance for x in lines), reverse=True)
        for line in lines:
            game = view.sample_game(np.random.default_rng(0))
            for action in line.actions:
                assert game.view().unseen == view.unseen
                game.play(action)
            assert game.view().unseen != view.unseen and len(line.moves) == len(line.actions)
            assert 0 <= line.interval[0] <= line.chance <= line.interval[1] <= 1
            ends.add(game.view())
        assert len(ends) == len(lines)


def test_the_opening_has_each_turn_once_and_prefers_them_to_dealing():
    lines = advise(Game(Deal.numbered(5)).view()).lines
    assert sorted(line.moves[-1][:2] for line in lines[:2]) == ["9D", "QS"]
    assert [line.moves for line in lines[2:]] in ([], [["deal from the stock"]])


def advice_along(deal, adviser):
    """From a real game, through the first rounds, with `adviser(game)`."""
    game, advice = Game(deal), []
    while game.view().stock > 10:
        advice.append(adviser(game))
        for action in advice[-1].lines[0].actions:
            game.play(action)
    return advice


def check_fairness(adviser):
    """Twin deals differ in the last two rounds, which no advice here may depend on."""
    cards = Deal.numbered(10_002).cards
    advice = advice_along(Deal(cards), adviser)
    assert len(advice) > 3 and advice == advice_along(Deal(cards[:42] + cards[:41:-1]), adviser)


def test_advice_is_the_same_wherever_the_unseen_cards_lie():
    check_fairness(lambda game: advise(game.view(), "low"))


@pytest.mark.slow
def test_that_check_catches_advice_that_peeks():
    def peeking(game):
        view, known = game.view(), np.zeros(45, int)
        known[14 : 14 + view.stock] = np.add(game.deal.cards[52 - view.stock :], 1)
        told = View.from_cards(view.columns, view.face_down, view.foundations, known=known)
        return replace(advise(told, "low"), view=view)

    with pytest.raises(AssertionError):
        check_fairness(peeking)


def test_it_plays_no_more_rollouts_than_it_is_asked_for():
    assert [advise(views_of(10_002)[30], count).rollouts for count in (1, 3)] == [1, 3]


def test_a_certain_win_says_so_and_its_line_leads_there():
    advice = advise(WON)
    assert advice.certain == "won" and "won for certain" in str(advice)
    assert (advice.lines[0].chance, advice.lines[0].interval) == (1, (1, 1))
    assert play_out(make_agent("planner"), WON.sample_games(20, np.random.default_rng(0))).all()


def test_a_certain_loss_says_so():
    tops = ["9C", "9S", "9D", "9H", "QC KC", "QS KS", "QD KD"]
    for view in LOST, position("7C 7D 7H 7S", *(f"?? ?? {cards}" for cards in tops)):
        advice = advise(view)
        assert (advice.certain, advice.lines) == ("lost", [])
        assert "lost for certain" in str(advice)


def test_a_position_that_hangs_on_one_card_is_not_certain():
    """The Jack must lie on the Queen, since nothing could take the Queen off it."""
    view = position("KC KD KH 9S", "?? ?? TS", "KS", rules="kings")
    advice = advise(view)
    assert advice.certain is None and advice.lines[0].chance == 0.5


def test_a_finished_game_has_no_lines():
    assert str(advise(position("KC KD KH KS"))) == "The game is won."


def has_a_clear_best_line(view):
    chances = [line.chance for line in advise(view, "low").lines]
    return len(chances) > 1 and chances[0] > chances[1] + 0.08


@pytest.mark.slow
def test_rollouts_agree_with_the_quick_chance_and_stop_when_settled():
    late = (v for deal in range(10_000, 10_020) for v in views_of(deal) if v.rounds_left == 1)
    view = next(view for view in late if has_a_clear_best_line(view))
    quick, full = advise(view), advise(view, 640)
    assert quick.rollouts == 0 and full.settled and 64 <= full.rollouts < 640
    assert full.lines[0].chance == pytest.approx(quick.lines[0].chance, abs=0.1)


def test_another_thread_can_stop_it():
    stop = threading.Event()
    threading.Timer(0.3, stop.set).start()
    with pytest.raises(StoppedError):
        advise(Game(Deal.numbered(5)).view(), 100_000, stop=stop)


@pytest.mark.parametrize("effort", ["max", 0, 1.5, True, 10**7])
def test_a_bad_effort_is_refused(effort):
    with pytest.raises(InputError, match="effort must be low, normal, high or from 1"):
        advise(WON, effort)


def test_the_command_takes_a_file_standard_input_or_a_deal(tmp_path, monkeypatch, capsys):
    view, file = Game(Deal.numbered(5), "kings").view(), tmp_path / "position.txt"
    file.write_text(str(view))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(file.read_bytes())))
    for words in [str(file)], ["-"], ["5", "--rules", "kings"]:
        assert main(["advise", *words, "--effort", "low", "--json"]) == 0
        assert json.loads(capsys.readouterr().out) == advise(view, "low").to_dict()
    assert main(["advise", str(file), "--effort", "low"]) == 0
    assert "1. Wins " in capsys.readouterr().out
    assert main(["solve", str(file)]) == 2
    assert "easthaven advise" in capsys.readouterr().err


def test_known_cards_are_shown_and_used(tmp_path, capsys):
    names = [card_name(card) for card in Deal.numbered(10_002).cards]
    lines = ["Column {}: [{}] [{}] {}".format(at + 1, *names[3 * at :]) for at in range(7)]
    lines.append(f"Known stock: {' '.join(names[21:])}")
    (file := tmp_path / "known.txt").write_text("\n".join(lines))
    assert main(["advise", str(file)]) == 0
    printed = capsys.readouterr().out
    assert "counts on: 45." in printed and "won for certain" in printed
    assert all(name in printed for name in names)


def test_in_a_notebook_it_is_a_picture_and_a_table():
    advice = advise(Game(Deal.numbered(10_003)).view(), "low")
    page = advice._repr_html_()
    assert page.count("data:image/png") == 1 and page.count("<tr>") == len(advice.lines) + 1
    assert "; ".join(advice.lines[0].moves) in page
    assert repr(advice) == str(advice) and "1. Wins" in repr(advice)
