"""Positions as people type them, and as `str` and `replay` print them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playouts import EASY_DEAL, playout

from easthaven_env import Deal, Game, View
from easthaven_env.drawing import draw_text
from easthaven_env.internal import InputError
from easthaven_env.rules import PRESETS
from easthaven_env.sources import read_view

TEXT = """Foundations: 2C 2D
Column 1: ?? ?? KH 5S
Column 2: 9D 8C
Column 3:
Column 4: ?? TS 9H 2H
Column 5: ?? ?? 7D 3S
Column 6: ?? 4C QD
Column 7: ?? ?? JC 6H 5C 4D 3C"""
VIEW = View.parse(TEXT)
BOARD = draw_text(VIEW)
CELLS = [[row[at : at + 2].strip() for at in range(0, 28, 4)] for row in BOARD.splitlines()[3:]]
BARE = [line.partition(":")[2] for line in TEXT.splitlines()[1:]]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.just(EASY_DEAL) | st.integers(0, 10**6).map(Deal.numbered), st.sampled_from([*PRESETS]))
def test_every_reachable_view_reads_back_equal(deal, rules):
    for game in playout(deal, rules, seed=deal.cards[0], steps=120):
        view = game.view()
        assert View.parse(str(view)) == View.parse(draw_text(view), rules) == view
        assert View.from_cards(view.columns, view.face_down, view.foundations, rules) == view


def test_the_cards_are_where_they_were_typed():
    assert VIEW.face_down == (2, 0, 0, 1, 2, 1, 2) and VIEW.foundations == (2, 2, 0, 0)
    assert VIEW.columns[:3] == ((38, 43), (21, 7), ()) and VIEW.stock == 24
    assert str(VIEW) == TEXT


def table(border, frame=""):
    return "Foundations: 2C 2D\n" + "\n".join(frame + border.join(row) + frame for row in CELLS)


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("??", "##"),
        TEXT.replace("??", "?").lower(),
        TEXT.replace("?? ??", "????").replace("TS", "10♠").replace("KH", "king of hearts"),
        TEXT.replace("Column ", "").replace(":", ",").replace(" ", ",").replace("3,\n", "3,,,\n"),
        TEXT.replace("3:", "3: (empty)").replace("5S", "5S # stuck").replace("8C", "8C ## why?"),
        TEXT.replace("3:", "3: --").replace("Column", "- Pile").replace(" 5C", "\n   5C"),
        f"## What now??\n2024-03-01\n{TEXT}\nStock: 4 rounds, 24 cards\nThanks",
        "\n".join(TEXT.splitlines()[::-1]).replace("Foundations: 2C 2D", "Home:\n2D -- 2C --"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        "Foundations: 2C 2D\n" + "|".join(BARE),
        "Foundations: 2C 2D\n" + "\n".join(line or "-" for line in BARE),
        f"12. deal from the stock: 5S 8C 2C 2H 3S QD 3C\n\n{BOARD}\n\nStuck after 12 moves.",
        BOARD.replace(" 1   2   3   4   5   6   7\n", ""),
        table("\t"),
        table(";").replace("##", '"##"'),
        table(" | ", "|").replace("7|\n", "7|\n|---|---|---|---|---|---|---|\n"),
    ],
)
def test_a_position_may_be_typed_freely(text):
    assert View.parse(text) == VIEW


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("9D", "KH", "line 3: KH appears twice, in column 1 and in column 2"),
        ("9D", "AD", "line 3: AD appears twice, on its foundation and in column 2"),
        ("9D ", "", "lines 1 to 8: .* leave 25 for the stock.* a card is missing"),
        ("2C", "2C 2S", "leave 22 for the stock.* 2 cards are too many"),
        ("9D", "?? ?? ?? 9D", "line 3: column 2 has 3 face-down cards"),
        ("9D 8C", "9D ??", "line 3: column 2 has a face-down card on 9D"),
        ("9D 8C", "?? ??", "line 3: column 2 ends in a face-down card"),
        ("TS 9H", "9H TS", "line 5: column 4 cannot be: 2H does not build on TS"),
        ("9D", "9X", "line 3: unknown card '9X'"),
        ("9D", "<9D>", "line 3: 9D is marked"),
        ("Column 3:\n", "", "column 3 is missing"),
        ("Column 3", "Column 2", "line 4: column 2 appears twice"),
        ("Column 3", "Column 8", "line 4: there is no column 8"),
        ("2D", "4C", "line 1: suit C appears twice on the foundations"),
        ("2D", "2D\nStock: 17 cards", "line 2: the stock is given as 17 cards"),
        ("2D", "2D\nStock: 2C", "line 2: a player cannot see the stock"),
        (TEXT, "", "found no columns"),
        (TEXT, f"{BOARD}\n\n{BOARD}", "line 14: a second position"),
        (TEXT, BOARD.replace("  TS", "TS"), "line 6: cannot tell which columns"),
        (TEXT, BOARD.replace("TS", "  "), "line 7: column 4 has a gap above 9H"),
    ],
)
def test_a_fault_is_refused_with_its_line_and_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        View.parse(TEXT.replace(old, new, 1))


def test_from_cards_checks_its_shapes():
    with pytest.raises(InputError, match="columns must be a list of 7"):
        View.from_cards(VIEW.columns[1:], VIEW.face_down, VIEW.foundations)
    with pytest.raises(InputError, match="a card must be from 0 to 51"):
        View.from_cards([[52], *VIEW.columns[1:]], VIEW.face_down, VIEW.foundations)


@pytest.mark.parametrize("text", [TEXT, BOARD, TEXT.replace("??", "##").partition("\n")[2]])
def test_a_position_given_for_a_deal_points_to_advise(text):
    with pytest.raises(InputError, match="easthaven advise"):
        Deal.parse(text)


def test_a_file_holds_a_position_or_a_deal(tmp_path):
    file, deal = tmp_path / "cards.txt", Deal.numbered(5)
    for content, view in (TEXT, VIEW), (str(deal), Game(deal).view()):
        file.write_text(content)
        assert read_view(file) == read_view(str(file)) == view
    assert read_view("5", "kings") == Game(deal, "kings").view()
