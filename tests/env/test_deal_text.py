import json
import os
import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_env import Deal, card_name
from easthaven_env.sources import read_deal

FIXTURES = Path(__file__).parents[1] / "fixtures" / "deals"
LIMIT = 64 * 1024

DEAL = Deal.pysol(1)
LAYOUT = str(DEAL)
NAMES = [card_name(card) for card in DEAL.cards]
COLUMNS = [NAMES[start : start + 3] for start in range(0, 21, 3)]
ROWS = list(zip(*COLUMNS, strict=True))
STOCK = " ".join(NAMES[21:])
LIST, ONE_A_LINE = " ".join(NAMES), "\n".join(NAMES)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def lines(groups, between=" "):
    return "".join(between.join(group) + "\n" for group in groups)


def wrapped(width):
    return lines(NAMES[start : start + width] for start in range(0, 52, width))


def spelled(name, suits, ten="10"):
    return name[0].replace("T", ten) + suits["CDHS".index(name[1])]


TAB = "\t"
SOLVITAIRE = {  # piles run from the bottom up, and a small suit lies face down
    "tableau piles": [
        [spelled(a, "cdhs"), spelled(b, "cdhs"), spelled(c, "CDHS")] for a, b, c in COLUMNS
    ],
    "stock": [spelled(name, "CDHS") for name in NAMES[:20:-1]],
}
FORMS = {
    "a list": LIST,
    "a card a line": ONE_A_LINE,
    "lines of 13": wrapped(13),
    "lines of 10": wrapped(10),
    "a numbered list": "".join(f"{place}. {name}\n" for place, name in enumerate(NAMES, 1)),
    "bare columns": lines(COLUMNS) + STOCK,
    "columns between bars": f"1  {' | '.join(map(' '.join, COLUMNS))}\nstock  {STOCK}",
    "numbered columns in any order": "\n".join(reversed(LAYOUT.splitlines())),
    "rows": f"1 2 3 4 5 6 7\n{lines(ROWS)}\n{STOCK}",
    "face-down marks": f"Talon: {STOCK}\n" + "".join(f"<{a}> <{b}> {c}\n" for a, b, c in COLUMNS),
    "deck for stock": f"{lines(COLUMNS)}Deck: {STOCK}",
    "deck for all": f"Deck: {LIST}",
    "json": json.dumps({"columns": COLUMNS, "stock": NAMES[21:]}, indent=2),
    "Solvitaire's json": json.dumps(SOLVITAIRE),
    "Solvitaire's json, indented and sorted": json.dumps(SOLVITAIRE, indent=4, sort_keys=True),
    "Solvitaire's json with ranks as numbers": re.sub(
        r'"([AJQK])', lambda it: f'"{"A23456789TJQK".index(it[1]) + 1}', json.dumps(SOLVITAIRE)
    ),
    "empty foundations": f"Founds: H-0 C-0 D-0 S-0\nRules: kings\n{LAYOUT}",
    "labels with words": "".join(
        f"Column {j + 1} from the left:\n{lines([COLUMNS[j]])}" for j in reversed(range(7))
    )
    + f"Stock in the order of dealing:\n{STOCK}",
    "a label that opens a remark": f"Home game 3\n{LAYOUT}\nStock was badly shuffled",
    "Solvitaire's board": "Deal:\n--- Foundations ---------\n[]\t[]\t[]\t[]\t\n"
    f"--- Tableau Piles -------\n{lines(zip(*SOLVITAIRE['tableau piles'], strict=True), TAB)}"
    f"--- Stock ---------------\n{lines(zip(SOLVITAIRE['stock']))}{'=' * 35}\n",
    "a Windows title on UTF-8": "Café\n".encode("cp1252") + LIST.replace("H", "♥").encode(),
    "cards in words": LIST.replace("JD", "Jack of Diamonds").replace("TS", "10 of spades"),
    "a title that holds cards": f"Deal 5 as dealt, lost with the QS stuck\n\n{LAYOUT}",
    "a title on the line": f"Monday's deal: {LIST}",
    "comments": "# AS first\n" + LAYOUT.replace("\n", "  // or KS?\n") + "\nI never won it.",
    "invisible characters": "\ufeff" + LIST.replace(" ", "\u00a0\u200b"),
    "terminal colours": LAYOUT.replace("KH", "\x1b[1;31mKH\x1b[0m"),
    "a Windows code page": ("Café\n" + LIST.replace(" ", "\u00a0")).encode("cp1252"),
    "as large as the limit": LAYOUT.ljust(LIMIT),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_that_people_use(form):
    assert Deal.parse(FORMS[form]) == DEAL


@pytest.mark.parametrize("name", ["columns.txt", "rows.txt", "sheet.csv"])
def test_saved_files(name):
    assert read_deal(FIXTURES / name) == DEAL


@seeded
@given(
    deal=st.integers(0, 2**32).map(Deal.numbered),
    shape=st.sampled_from(["list", "columns", "rows"]),
    suits=st.sampled_from(["CDHS", "♣♦♥♠", "♧♢♡♤", [suit + "\ufe0f" for suit in "♣♦❤♠"]]),
    ten=st.sampled_from(["T", "10"]),
    case=st.sampled_from([str.upper, str.lower]),
    between=st.sampled_from([" ", "   ", "\t", ",", ", ", ";", "; "]),
    title=st.sampled_from(["", "\n", "Easthaven deal 12\n", "# a comment\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]),
)
def test_any_deal_in_any_mix_of_forms(
    deal, shape, suits, ten, case, between, title, newline, encoding
):
    cards = [spelled(card_name(card), suits, ten) for card in deal.cards]
    groups = {
        "list": [cards],
        "columns": [*(cards[start : start + 3] for start in range(0, 21, 3)), cards[21:]],
        "rows": [*(cards[row:21:3] for row in range(3)), ["Stock:", *cards[21:]]],
    }[shape]
    text = case(title + lines(groups, between)).replace("\n", newline)
    assert Deal.parse(text) == Deal.parse(text.encode(encoding)) == deal


FAULTS = [
    (LAYOUT.replace("KC ", ""), "line 3: KC is missing"),
    (LAYOUT.replace(" 6H", ""), "line 8: 6H is missing"),
    (wrapped(13).replace("AD ", ""), "line 2: AD is missing"),
    ("AS", "AC, 2C, 3C, 4C, 5C, 6C and 45 more are missing"),
    (LAYOUT.replace("KC", "KH"), "line 3: KH appears twice, first on line 1, and KC is missing"),
    (ONE_A_LINE + "\nJD", "line 53: JD appears twice, first on line 1"),
    ("Title\r\n\r\n" + LAYOUT.replace("KC", "KX"), "line 5: unknown card 'KX'"),
    (LAYOUT.replace("KC", "11H"), "line 3: unknown card '11H'"),
    (ONE_A_LINE.replace("KC", "King"), "line 8: unknown card 'King', and KC is missing"),
    (FORMS["a numbered list"].replace("JD", "Jack"), "line 1: unknown card 'Jack'"),
    (ONE_A_LINE.replace("KC", "KC\n1S"), "line 9: unknown card '1S'"),
    (ONE_A_LINE + "\nJoker", "line 53: unknown card 'Joker'"),
    (LAYOUT.replace("KC ", "") + " KC", "line 8: the stock has 32 cards, not 31"),
    (LAYOUT.replace("KC ", "").replace("JS", "JS KC"), "line 3: column 3 has 2 cards"),
    (LAYOUT.replace("Column 7", "Column 9"), "line 7: there is no column 9"),
    (f"Foundations: H3\n{LAYOUT}", "line 1: a deal has no card on the foundations"),
    (f"{LAYOUT}\nColumn 3: and a joker", "line 9: unknown card 'and'"),
    (LAYOUT.replace("Stock:", "Stock (bottom first):"), "line 8: list the stock in the order"),
    (LAYOUT.replace("Stock:", "Stock from the bottom up:\n"), "line 8: list the stock in the"),
    ("", "found no cards"),
    (b"PK\x03\x04\x00" + bytes(range(1, 200)), "not text"),
    (LAYOUT.ljust(LIMIT + 1), "the limit is 64 KiB"),
    # Each of these could mean two deals.
    (wrapped(7), "line 1: lines of seven may be"),
    (f"{STOCK}\n{lines(COLUMNS)}", "line 1: cannot tell where the stock is"),
    (f"{STOCK[:20]}\n{STOCK[21:]}\n{lines(ROWS)}", "line 1: cannot tell where the stock is"),
    (f"{lines(ROWS[:1])}Stock: {STOCK}\n{lines(ROWS[1:])}", "line 2: the stock parts the table"),
    (f"7 6 5 4 3 2 1\n{lines(ROWS)}Stock: {STOCK}", "line 1: the columns are out of order"),
    (f"up,down,down\n{lines(COLUMNS, ',')}{STOCK}", "line 1: the face-up card comes first"),
    ("".join(f"{c} <{b}> <{a}>\n" for a, b, c in COLUMNS) + STOCK, "line 1: the marks for face up"),
]


@pytest.mark.parametrize(("text", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_a_fault_is_named_with_its_line(text, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        Deal.parse(text)


@pytest.mark.parametrize("content", [None, 17, NAMES])
def test_only_text_is_parsed(content):
    with pytest.raises(TypeError, match="str or bytes"):
        Deal.parse(content)


SCRAPS = st.text(max_size=4) | st.sampled_from(
    [*"\n\n |;:#()<>*07", "Stock:", "Column 3", "\nRow 2 ", "Round 1", "face up", "Deck", "AS"]
)


@st.composite
def damaged_texts(draw):
    text = draw(st.sampled_from([LAYOUT, LIST, ONE_A_LINE, FORMS["rows"], FORMS["bare columns"]]))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(SCRAPS) + text[start + draw(st.sampled_from([0, 0, 1, 3, 20])) :]
    return text


@settings(seeded, max_examples=300)
@given(damaged_texts() | st.text() | st.binary())
def test_anything_gives_a_deal_or_one_short_line(content):
    try:
        deal = Deal.parse(content)
    except ValueError as error:
        assert re.match(r"lines? \d+|found no cards|this is not", str(error))
        assert str(error).isprintable() and len(str(error)) < 250
    else:
        assert sorted(deal.cards) == list(range(52))


@pytest.mark.parametrize(
    ("spec", "deal"),
    [
        (17, Deal.numbered(17)),
        (" 17 ", Deal.numbered(17)),
        ("10,000", Deal.numbered(10000)),
        ("pysol:1", DEAL),
        ("PySol: 123456", Deal.pysol(123456)),
        ("pysol:#00000000000000123456", Deal.pysol(123456)),
        ("pysol:12345-67890", Deal.pysol(1234567890)),
        ("pysol:1.234 567L", Deal.pysol(1234567)),
        ("pysol:ms24", Deal.pysol(24)),
        ("pysol:MS123456", Deal.pysol(123456, microsoft=True)),
    ],
)
def test_deals_by_number(spec, deal):
    assert read_deal(spec) == deal


def test_a_number_wins_over_a_file_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("17").write_text(LAYOUT)
    assert read_deal("17") == Deal.numbered(17)
    assert read_deal("./17") == read_deal(Path("17")) == DEAL


def test_any_path_like_object_names_its_file(tmp_path):
    (tmp_path / "deal.txt").write_text(LAYOUT)
    (entry,) = os.scandir(tmp_path)
    assert read_deal(entry) == DEAL


def test_a_huge_file_is_refused_unread(tmp_path):
    (tmp_path / "huge").write_bytes(b" " * 64 * LIMIT)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="huge: too large"):
            read_deal(tmp_path / "huge")
        assert tracemalloc.get_traced_memory()[1] < 16 * LIMIT
    finally:
        tracemalloc.stop()
