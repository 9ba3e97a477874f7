"""Labels of deals, and files with one deal a line."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_env import Deal, Game, Games, InputError
from easthaven_env.deals import as_deal, deal_label
from easthaven_env.sources import read_deals

CARDS = deal_label(Deal.numbered(5))
DEALS = [12, "pysol:7", CARDS, 10_000]


@pytest.mark.parametrize(
    ("deal", "label"),
    [
        (np.int64(12), "12"),
        (" 10,000 ", "10000"),
        ("PySol: #0007", "pysol:7"),
        ("pysol:ms7", "pysol:7"),
        ("pysol:MS123456", "pysol:ms123456"),
        (str(Deal.numbered(5)), CARDS),
        (CARDS.lower().replace(" ", ","), CARDS),
    ],
)
def test_a_deal_has_one_label(deal, label):
    assert deal_label(deal) == deal_label(label) == label
    assert as_deal(label) == as_deal(deal)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.permutations(range(52)).map(Deal))
def test_any_deal_reads_back_from_its_label(deal):
    assert as_deal(deal_label(deal)) == deal


def test_labels_are_taken_wherever_numbers_are():
    deals = [Deal.numbered(12), Deal.pysol(7), Deal.numbered(5)]
    views = Games(["12", "pysol:7", CARDS]).views()
    assert [views[row] for row in range(3)] == [Game(deal).view() for deal in deals]
    env = gymnasium.make("Easthaven-v0", deals=["pysol:7"])
    for options, deal in (None, Deal.pysol(7)), ({"deal": "pysol:8"}, Deal.pysol(8)):
        env.reset(options=options)
        assert env.unwrapped.view() == Game(deal).view()


@pytest.mark.parametrize(
    "text",
    [
        f"12\npysol:7\n{CARDS}\n10000",
        f"# March\n\n12  # easy\npysol:#007\n{CARDS.lower()}\n10000\n\n",
        f'deal,,\n12,,\n"pysol:7",,\n{CARDS.replace(" ", ",")}\n"10,000",,\n,,\n',
        f"sep=;\nMarch 2024;;\nday;Deal;note\n1;12;a, b\n2;pysol:7;\n3;{CARDS};\n4;10000;5",
        f'note,deal\n"two\n3",12.0\ngame #2,pysol:7\n,{CARDS}\n,10000.0',
        f"My deals\n12\npysol:7\n{CARDS.replace(' ', chr(9))}\n'10000",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_deals_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "deals.csv").write_text(text, encoding, newline="\r\n")
    assert read_deals(tmp_path / "deals.csv") == DEALS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\n\nabc", "line 3: 'abc' is not a deal's number"),
        ("12x\n1", "line 1: '12x' is not"),
        ("Deal 12\n1", "line 1: 'Deal 12' is not"),
        ("1\n1.23457E+11", "line 2: '1.23457E.11' is not"),
        ("1\n#N/A", "line 2: '#N/A' is not"),
        ("1\n1.000", "line 2: '1.000' is not"),
        ('deal,note\n1,"open\n2,b', "line 2: a quotation mark"),
        ("1\n-2", "line 2: a deal's number must be at least 0"),
        ("pysol:0", "line 1: a PySolFC game number must be at least 1"),
        ("100,101,102", "line 1: 3 values stand here"),
        ("deal,note\n1,a\n,b", "line 3: '' is not"),
        (f"1\n{CARDS.replace('KS', 'KH')}", "line 2: .* KH appears twice"),
        ("1\n2\n01", "line 3: deal 1 appears twice, first on line 1"),
        (f"5\n{CARDS}", "line 2: .* appears twice, first on line 1"),
        ("deal\n# none yet", "found no deals"),
        ("1 " * 9000, "line 1: too long"),
        ("1\n" * 1_100_000, "the limit is 1,000,000 deals"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_line_is_refused_with_its_number_and_cause(tmp_path, text, cause):
    (tmp_path / "deals.txt").write_text(text)
    with pytest.raises(InputError, match=f"deals.txt: .*{cause}"):
        read_deals(tmp_path / "deals.txt")
