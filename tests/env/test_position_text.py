"""Positions as people type them, and as `str` and `replay` print them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playouts import EASY_DEAL, playout

from easthaven_env import Deal, Game, InputError, Rules, View
from easthaven_env.cards import CARD_NAMES, RANK_LETTERS
from easthaven_env.drawing import draw_text
from easthaven_env.rules import PRESETS
from easthaven_env.sources import read_view
from easthaven_env.text import parse_position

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


@pytest.mark.slow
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
        ("9D", "9D*", "line 3: 9D is marked"),
        ("8C", "[8C]", "line 3: column 2 has a face-down card on 9D"),
        ("?? TS", "[KH] TS", "line 5: KH appears twice, in sight and as a known card"),
        ("?? ?? KH", "[AS] [AS] KH", "line 2: AS appears twice among the known cards"),
        ("2D", "2D\nKnown stock: AS 2C", "line 2: 2C appears twice"),
        ("2D", "2D\nKnown stock: AS -- AH", "line 2: write .. for a card of the stock"),
        ("2D", "2D\nKnown stock: AS then AH", "line 2: unknown card 'then'"),
        ("2D", "2D\nKnown stock: AS\nKnown stock: AH", "line 3: the known stock appears twice"),
        ("2D", f"2D\nKnown stock: {'?? ' * 24}AS", "line 2: the stock is given as 25 cards"),
        ("2D", "2D\nStock: 3 rounds left", "line 2: the stock is given as 3 rounds"),
        ("2C 2D", "two of each", "line 1: unknown card 'two'"),
        ("2C 2D", "2 2 0 0", "line 1: unknown card '2'"),
        ("Foundations:", "Here are my foundations today:", "line 1: unknown card 'today'"),
        ("2C 2D", "C2 2D", "line 1: unknown card 'C2'"),
        ("Foundations: 2C 2D", "Finished: C2 D2", "line 1: .* come after 'Foundations:'"),
        ("2D", "2D\nColumn 3: ten of something", "line 2: unknown card 'ten'"),
        ("2D", "2D\nRules: klondike", "line 2: unknown rules preset 'klondike'"),
        ("2D", "2D\nRules:\nkings", "line 2: unknown rules preset ''"),
        ("2D", "2D\nRules: kings, takebak", "line 2: unknown rules field 'takebak'"),
        ("2D", "2D\nRules: kings - but take_back=true", "line 2: give all of the rules first"),
        ("2D", "2D\nRules: kings\nRules: loose", "line 3: the rules are loose here, but kings"),
        (TEXT, f"1 2 3 4 5 6 7\n{'KH ' * 20000}", "line 2: this row has 20000 places"),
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
    ids=lambda text: text[:40],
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


# Seven cards are home, so that without them the stock would still have a size that can be.
SEVEN_HOME = """Column 1: ?? ?? KH
Column 2: ?? ?? 9D
Column 3: ?? ?? 8C
Column 4: ?? ?? TS
Column 5: ?? ?? 7D
Column 6: ?? ?? QD
Column 7: ?? ?? JC"""


@pytest.mark.parametrize(
    "line",
    [
        "Foundations: H3 DA S3",
        "Founds: H-3 C-0 D-A S-3",
        "Founds: C- H-3 D-A S-3",
        "Foundations: hearts 3, diamonds ace, spades up to three, clubs none",
        "Foundations,H3,D1,S3,,,",
        "Foundations: ♥ 3 ♦ A ♠ 3",
        "Foundations:\n  Hearts: 3\n  Diamonds: A\n  Spades: 3",
        "Home H3 DA S3",
        "Here are my foundations: 3H AD 3S",
        "Stock: 24 | Foundations: H3 DA S3",
        "Home from work\nFoundations are fine\nRules of thumb\nFoundations: 3H AD 3S",
    ],
)
def test_the_foundations_are_never_dropped_as_a_title(line):
    assert View.parse(f"{line}\n{SEVEN_HOME}").foundations == (0, 1, 3, 3)


@pytest.mark.parametrize("line", ["Foundations: nothing yet", "Founds: H-0 C-0", "Home: 0 0 0 0"])
def test_the_foundations_may_be_called_empty(line):
    assert View.parse(f"{line}\n{SEVEN_HOME}") == View.parse(SEVEN_HOME)


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("Rules,kings,,,", "kings"),
        ('"Rules: kings"', "kings"),
        ("Title\r**Rules:** Kings\r", "kings"),
        ("Rules\tkings - as on my site", "kings"),
        ("Rules are takeback", "takeback"),
        ("greedy plays deal pysol:1, rules kings,take_back=true", "kings,take_back=true"),
        ("Deal 5, rules single. The last card of each column is face up.", "single"),
        ("Monday (rules: kings)", "kings"),
        ("Stock: 31, rules kings", "kings"),
        ("Rules: kings; take_back=true", "kings,take_back=true"),
        ("Rules: kings (take back: true)", "kings,take_back=true"),
        ('Rules,"kings,take_back = true"', "kings,take_back=true"),
        ("Rules: kings\ntake_back=true", "kings,take_back=true"),
        ("Rules: groups=single, spaces=kings", "single,spaces=kings"),
        ("Rules: loose\nppo plays deal 5, rules kings", "loose"),
        ("# Rules: kings\nI know the rules: none help", "standard"),
    ],
)
def test_the_rules_are_never_dropped_as_a_title(line, rules, tmp_path):
    assert View.parse(f"{line}\n{SEVEN_HOME}").rules == Rules.parse(rules)
    assert View.parse(f"{line}\n{SEVEN_HOME}", "single").rules == Rules.parse("single")
    (tmp_path / "deal.txt").write_text(f"{line.replace('Stock: 31', 'Monday')}\n{EASY_DEAL}")
    assert read_view(tmp_path / "deal.txt") == Game(EASY_DEAL, rules).view()


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    label=st.sampled_from(["Foundations", "founds", "HOME", '"Foundation']),
    after_label=st.sampled_from([": ", ",", "\t", " = ", " - ", " "]),
    spelling=st.sampled_from(["{r}{s}", "{s}{r}", "{s}-{r}", "{word} {r}", "{r} of {word}"]),
    between=st.sampled_from([" ", ", ", ";", " and ", " / "]),
    homes=st.permutations([("H", "hearts", 3), ("D", "diamonds", 1), ("S", "spades", 3)]),
    tail=st.sampled_from(["", ",,", " so far", ' "', " (top cards)"]),
)
def test_a_line_that_starts_with_a_label_is_read_or_refused(
    label, after_label, spelling, between, homes, tail
):
    cards = [spelling.format(s=s, word=word, r=RANK_LETTERS[top - 1]) for s, word, top in homes]
    try:
        view = View.parse(f"{label}{after_label}{between.join(cards)}{tail}\n{SEVEN_HOME}")
    except InputError as error:
        assert str(error).startswith("line 1: unknown card")
        assert between == " and " or tail == " so far"
    else:
        assert view.foundations == (0, 1, 3, 3)


SCRAPS = st.text(max_size=3) | st.sampled_from(
    [*"\n |;:#()[]-?0", "Stock:", "\nKnown stock: ", "\nRules", "Home", "H3", "\n1234567\n", "AS"]
)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from([TEXT, BOARD]), st.lists(st.tuples(st.integers(0, 250), SCRAPS), max_size=3))
def test_any_damage_gives_a_view_or_one_short_line(text, damages):
    for start, scrap in damages:
        text = text[:start] + scrap + text[start:]
    try:
        view = View.parse(text)
    except InputError as error:
        assert str(error).isprintable() and len(str(error)) < 250
    else:
        assert View.parse(str(view)) == view


def test_known_cards_are_laid_out_as_the_open_game_has_them():
    text = TEXT.replace("?? ?? KH", "[AS] ?? KH").replace("?? TS", "<KC> TS")
    known = parse_position(f"{text}\nKnown stock: ?? QH\n  2S", None)[2]
    named = {slot: CARD_NAMES[entry - 1] for slot, entry in enumerate(known) if entry}
    assert (known.dtype, len(known)) == (np.uint8, 45)
    assert named == {1: "AS", 6: "KC", 15: "QH", 16: "2S"}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(10**4, 10**6), st.integers(0, 60), st.sampled_from([0.2, 1]))
def test_known_cards_read_back(number, steps, share):
    *_, game = playout(Deal.numbered(number), "standard", number, steps)
    view, cards, known = game.view(), np.array(game.deal.cards) + 1, np.zeros(45, np.uint8)
    for column, count in enumerate(view.face_down):
        known[2 * column :][:count] = cards[3 * column :][:count][::-1]
    known[14:][: view.stock] = cards[52 - view.stock :]
    known *= np.random.default_rng(number).random(45) < share
    knowing = View.from_cards(view.columns, view.face_down, view.foundations, view.rules, known)
    for text in str(knowing), draw_text(knowing):
        position, rules, read = parse_position(text, None)
        assert View(position, rules) == view and read.tolist() == known.tolist()
        with pytest.raises(InputError, match="easthaven advise"):
            Deal.parse(text)
