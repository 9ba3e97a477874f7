import hashlib
import pickle
from itertools import count

import numpy as np
import pytest

from easthaven_env import Deal, card_name

# Literal, as published figures rest on them. If Python's shuffle changes, ours must not.
NUMBERED = {
    0: "3H KC 7S 3S KH 8C 6C JH 2C JS 8H AC 5C TH 8D 2D KS 4H 9H 6S AS "
    "QC 4S 5D 3D JC 9D 2H QS JD 4C 5S TC 9S 7C 2S 6D 9C 8S AD QH TD 5H 7D KD 6H 7H 4D 3C AH TS QD",
    17: "KC 2D 4H AS 8S 9S AC 6C 3H JS JH 6S 3S TH 2S AD TC 3C 6H TS JC "
    "2H 9D KH 5S TD 5H 7C KS QH 5C 4C 9C KD 8D 7H 4D QS QD 3D 2C 8C 5D 4S 9H 7S QC 6D JD 7D AH 8H",
    9999: "TD 2C QC 4H JD 3S 9S 8D 7H 4S 3C QS 4D QD JH KS AD 5D 2H 3D AC "
    "6S AH 2S TC 6H AS KD 9D 7C 9H 7S JS 3H 5H 6C 8H 4C 2D TH 7D QH KH 5S 8S 6D KC 9C 5C TS JC 8C",
    18446744073709551617: "KS JS 2S TH JC 5S 7S 3H 5C QS 3C TS 6C KD AC 8H QD 6S QH 5D AD "
    "TC 5H 8D 6D KC 7D 3D 9D 2D 4C JH 9S 9C 4H 7H AH 3S QC KH JD 9H 8C TD 6H 2C 4S AS 4D 2H 8S 7C",
}
FIRST_3000_SHA256 = "bfa88990e7a56a419d624e7b2c641ce9f7dfee39b3827f2f385e763785eb96c7"

# One game from each of PySolFC's two generators.
PYSOL = {
    1: "JD 5H KH 2D KD 3H 9H KC 2S JC 9S KS 5D 5S 9D 7H AD QD 7C QC JS "
    "AS AH 3C 4C 5C TS QH 4H AC 4D 7S 3S TD 4S TH 8H 2C JH 7D 6D 8S 8D QS 6C 3D 8C TC 6S 9C 2H 6H",
    123456: "3D KC 2S 2D 6C JS 2C TC AS 9C 8S 4H AC 8C AH 6H 9D QH 4C TH 7H "
    "8H 3S 9H TS JD KD 3C 6D QS 6S 4S QC TD KH 5D KS 7D 5H 7S 8D 2H 5S 9S JH JC 3H AD 4D 5C 7C QD",
}


def names(deal):
    return " ".join(map(card_name, deal.cards))


@pytest.mark.parametrize("number", NUMBERED)
def test_numbered_deals_never_change(number):
    assert names(Deal.numbered(number)) == NUMBERED[number]


def test_the_benchmark_deals_never_change():
    cards = b"".join(bytes(Deal.numbered(number).cards) for number in range(3000))
    assert hashlib.sha256(cards).hexdigest() == FIRST_3000_SHA256


@pytest.mark.parametrize("number", PYSOL)
def test_pysol_games(number):
    assert names(Deal.pysol(number)) == PYSOL[number]


def test_a_deal_is_a_value():
    deal = Deal.numbered(np.int64(17))
    cards = np.array(deal.cards, np.uint8)
    twin = Deal(cards)
    cards[:] = 0
    assert {deal, twin, pickle.loads(pickle.dumps(deal)), Deal.parse(str(deal))} == {deal}
    assert {type(card) for card in twin.cards} == {int}
    with pytest.raises(AttributeError):
        deal.cards = ()


@pytest.mark.parametrize(
    ("cards", "error", "cause"),
    [
        ([0, *range(51)], ValueError, "AC twice and no KS"),
        (range(51), ValueError, "52 cards, not 51"),
        ((card % 52 for card in count()), ValueError, "52 cards, not more"),
        (range(1, 53), ValueError, "from 0 to 51, not 52"),
        (range(-1, 51), ValueError, "from 0 to 51, not -1"),
        (np.arange(52.0), TypeError, "whole number"),
        (np.arange(52).reshape(4, 13), TypeError, "whole number"),
        ([False, True, *range(2, 52)], TypeError, "whole number"),
        (PYSOL[1].split(), TypeError, "whole number, not 'JD'"),
        (PYSOL[1], TypeError, "Deal.parse reads text"),
        (set(range(52)), TypeError, "in order, not set"),
        (17, TypeError, "Deal.numbered"),
        (None, TypeError, "not NoneType"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_only_a_whole_pack_is_a_deal(cards, error, cause):
    with pytest.raises(error, match=cause):
        Deal(cards)


@pytest.mark.parametrize("make", [Deal.numbered, Deal.pysol])
@pytest.mark.parametrize(
    ("number", "error"), [(-1, ValueError), (1.0, TypeError), ("1", TypeError), (None, TypeError)]
)
def test_bad_numbers_are_refused(make, number, error):
    with pytest.raises(error, match="number must be"):
        make(number)


def test_pysol_has_no_game_0():
    with pytest.raises(ValueError, match="at least 1"):
        Deal.pysol(0)


@pytest.mark.parametrize(
    ("number", "stock"),  # as pysol-cards 0.24 deals them
    [
        (123456, "3D 4S 6S KC TH"),
        (2**31 + 5, "9S TC TS 5C KC"),
        (2**32 + 5, "QH TC 7C TD 9H"),
        (2**33 - 1, "TS KC 8H 6C 8D"),
    ],
)
def test_pysols_microsoft_games(number, stock):
    assert " ".join(map(card_name, Deal.pysol(number, microsoft=True).cards[21:26])) == stock
