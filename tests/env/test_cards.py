import numpy as np
import pytest

from easthaven_env import card_name, is_red, rank, suit


def test_numbers_run_through_the_suits_from_ace_to_king():
    assert [card_name(card) for card in (0, 12, 13, 35, 51)] == ["AC", "KC", "AD", "TH", "KS"]
    assert card_name(np.int8(35)) == "TH"


def test_rank_suit_and_colour_agree_with_the_name():
    for card in range(52):
        name = card_name(card)
        assert name == "A23456789TJQK"[rank(card) - 1] + "CDHS"[suit(card)]
        assert is_red(card) == (name[1] in "DH")


@pytest.mark.parametrize(
    ("card", "error"),
    [(-1, ValueError), (52, ValueError), (1.0, TypeError), ("AC", TypeError), (True, TypeError)],
)
def test_only_cards_have_names(card, error):
    with pytest.raises(error, match="a card must be"):
        card_name(card)
