"""Games that were played elsewhere: following them, reading their logs, and judging those."""

import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_app.cli import main
from easthaven_env import DEAL, RESTART, UNDO, Deal, Game, InputError, Rules, card_name, solve
from easthaven_evaluation import analyse, evaluate
from easthaven_evaluation.analysis import analysis, games
from easthaven_evaluation.analysis.games import Course, PlayedGame, log_file, read_log

NUMBER = 710_119_936
MOVES = "AD>home, deal, JC>QD, undo, undo, deal, restart, AD>home"
ACTIONS = [111, DEAL, 85, UNDO, UNDO, DEAL, RESTART, 111]
NAME = '=1+1;<img src=x> "José"\x1b[2J'


def read(tmp_path, content):
    (path := tmp_path / "log.csv").write_bytes(content)
    log = read_log(path, Rules(), skip_illegal=False)
    return [(game.player, game.deal, [*game.actions]) for game in log.games]


def known_in(view):
    return {entry - 1 for entry in view.known.tolist() if entry}


def test_an_undo_is_one_move_back_and_counts_only_if_it_hides_a_card():
    course, cards = (
        Course(PlayedGame(NUMBER, ACTIONS, finished=False), "standard"),
        Deal.numbered(NUMBER).cards,
    )
    assert (course.undos, course.restarts, course.first_try) == (1, 1, (111, DEAL))
    dealt, turned = {*cards[21:28]}, cards[cards.index(111 // 8) - 1]
    assert [(step, line, known_in(view)) for step, view, line in course.stretches] == [
        (0, (111,), set()),
        (1, (DEAL,), set()),
        (1, (DEAL,), dealt),
        (0, (111,), dealt | {turned}),
    ]
    assert course.kept == [*course.stretches][-1:]
    repeated = Course(PlayedGame(NUMBER, [DEAL, UNDO] * 9, finished=False), "standard")
    assert (repeated.undos, len(repeated.stretches)) == (9, 2)


@settings(max_examples=25)
@given(st.integers(10_000, 10_100), st.lists(st.integers(0, 99), min_size=10, max_size=50))
def test_a_view_knows_just_the_cards_that_were_seen_and_where_they_lie(
    tmp_path_factory, deal, picks
):
    course, actions = Course(PlayedGame(deal, (), finished=False), "standard"), []
    seen, cards = set(), Deal.numbered(deal).cards
    for pick in picks:
        view, count = course.game.view(), len(course.stretches)
        seen |= {*range(52)} - {*view.unseen}
        choices = [*view.legal_actions() * 4, *[UNDO] * 3 * bool(course.game.actions), RESTART]
        actions.append(course.play(choices[pick % len(choices)]))
        for _, judged, _ in [*course.stretches][count:]:
            assert known_in(judged) == seen & {*judged.unseen}
            for place, entry in enumerate(judged.known.tolist()):
                column, depth = divmod(place, 2)
                slot = (
                    3 * column + judged.face_down[column] - 1 - depth
                    if place < 14
                    else 38 + place - judged.stock
                )
                assert not entry or cards[slot] == entry - 1
    written = log_file([PlayedGame(deal, actions, "-Zoë")], Rules())
    assert read(tmp_path_factory.mktemp("log"), written.encode()) == [("-Zoë", deal, actions)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f'player,deal,moves\nJosé,{NUMBER},"{MOVES}"', "utf-8"),
        (f"player,deal,moves\nJosé,{NUMBER},{MOVES.replace('D', '♦').replace('>', '→')}", "utf-8"),
        (f'sep=;\r\nPlayer;Deal;Moves;;\r\n\r\nJosé;{NUMBER};"{MOVES}";;\r\n;;;;\r\n', "cp1252"),
        (
            f"My site\n\nmoves\twhen\tdeal\tplayer\n{MOVES}\tMonday\t{NUMBER}.0\t Jose\u0301 ",
            "utf-16",
        ),
        (f'"player", "deal", "moves"\r"José", "{NUMBER:,}", "{ACTIONS}"\r# the end', "utf-8-sig"),
    ],
)
def test_a_log_as_a_spreadsheet_saves_it_reads_like_a_clean_one(tmp_path, text, encoding):
    assert read(tmp_path, text.encode(encoding)) == [("José", NUMBER, ACTIONS)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            'A,7,"deal,\ndeal"\n\nB,7,"deal, KS>home"',
            r"line 5, game 2 \('B' on deal '7'\): move 2: .*KS",
        ),
        ("A,7,undo", "line 2, game 1 .* move 1: there is no move to undo"),
        ("A,7,deal deal shuffle", "move 3: 'shuffle' is not a move"),
        ("A,7.1E+08,deal", "line 2, .* is not a deal's number"),
        ('A,7,"deal', "line 2, a quotation mark"),
        ("A,7,deal\n" * 4, "at most 3 games"),
        ("", "there are no games"),
    ],
)
def test_a_bad_log_is_refused_with_its_place_and_cause(tmp_path, monkeypatch, rows, cause):
    monkeypatch.setattr(games, "MOST_GAMES", 3)
    with pytest.raises(InputError, match=f"log.csv: .*{cause}"):
        read(tmp_path, f"player,deal,moves\n{rows}".encode())


def test_what_is_no_log_of_these_rules_is_refused(tmp_path):
    for content in b"", b"A,7,deal", bytes(range(256)):
        with pytest.raises(InputError, match="found no header"):
            read(tmp_path, content)
    with pytest.raises(InputError, match="line 2, the rules are 'kings'"):
        read(tmp_path, b"rules,deal,moves\nkings,7,deal")
    for wrong in {}, {"agent": "greedy", "games": [(7, "")]}, {"deals": 9, "games": [(7, "")]}:
        with pytest.raises(InputError, match="an agent and its deals, or games"):
            analyse(**wrong)
    with pytest.raises(TypeError, match=r"a game is \(deal, moves\)"):
        analyse(games=["deal"])


def test_each_player_has_figures_and_names_stay_text(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(analysis, "ROLLOUTS", 4)
    deal = Deal.numbered(10_002)
    win = " ".join(map(str, solve(Game(deal)).actions))
    rows = [
        (NAME, 10_002, f"deal undo {win}"),
        ("Ann", " ".join(map(card_name, deal.cards)), win),
        ("Ann", "pysol:7", "deal, restart, deal"),
        ("Bo", 10_003, "undo"),
        ("Ann", 10_002, ""),
    ]
    with (log := tmp_path / "log.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("player", "deal", "moves"), *rows])
    words = [
        "analyse",
        "--games",
        str(log),
        "--workers",
        "1",
        "--worst",
        "0",
        "--out",
        str(tmp_path),
    ]
    assert main(words) == 2 and "line 5, game 4 ('Bo'" in capsys.readouterr().err
    assert main([*words, "--skip-illegal"]) == 0
    printed, page = capsys.readouterr().out, (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "\x1b" not in printed + page and "skipped: 1." in printed
    assert "<img src=x" not in page and "&lt;img src=x" in page
    with (tmp_path / "analysis.csv").open(encoding="utf-8-sig", newline="") as file:
        first, *_, empty = csv.DictReader(file)
    assert first["player"].startswith("'=1+1") and (first["won"], empty["points_lost"]) == ("1", "")

    summary = json.loads((tmp_path / "analysis.json").read_text())
    keys = "player", "games", "judged", "win_rate", "undos", "restarts"
    assert [tuple(map(player.get, keys)) for player in summary["players"]] == [
        (NAME, 1, 1, 1, 1, 0),
        ("Ann", 3, 2, 1 / 3, 0, 1 / 3),
    ]
    assert [summary[key] for key in ("games", "deals", "wins", "skipped")] == [4, 2, 2, 1]
    assert summary["without_second_chances"]["wins"] == 1
    one, ann = (player["points_lost"] for player in summary["players"])
    assert summary["points_lost"] == pytest.approx((one + 2 * ann) / 3)
    [planner] = evaluate(["planner"], [10_002, "pysol:7"], budget=None).agents
    assert summary["agents"][-1]["win_rate"] == planner.won @ [3, 1] / 4


def test_a_list_of_games_gives_a_frame(monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.setattr(analysis, "ROLLOUTS", 4)
    found = analyse(games=[(NUMBER, MOVES), (NAME, Deal.numbered(NUMBER), ACTIONS)], worst=0)
    frame = found.to_frame()
    assert frame["player"].tolist() == ["anonymous", NAME] and frame["undos"].tolist() == [1, 1]
    assert frame["points_lost"].tolist() == pytest.approx([found.points_lost] * 2)
    assert "<img" not in found._repr_html_()
