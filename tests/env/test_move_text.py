"""Moves as people type them, and as `replay` and `solve` print them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playouts import EASY_DEAL, playout

from easthaven_env import Deal, Game, InputError, View
from easthaven_env.cards import CARD_NAMES
from easthaven_env.drawing import draw_text
from easthaven_env.rules import PRESETS
from easthaven_env.sources import play_and_tell
from easthaven_env.text import read_move, split_moves, write_move

VIEW = View.parse(
    """Foundations: 2C 3D
Column 1: ?? ?? KH AS
Column 2: 9D 8C
Column 3:
Column 4: ?? JS TH
Column 5: ?? ?? 5H 7D
Column 6: ?? 4C QS
Column 7: ?? ?? JC 6H 5C 4D 3C"""
)
HOME = 8


def action(card, column):
    return 8 * CARD_NAMES.index(card) + column - 1


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (action("7D", 2), "7D>8C|7D on 8C|7d-8c|7♦ → 8♣|♦7->♣8|7D8C|7D 8C|7D to column 2|5>2"),
        (action("7D", 2), "seven of diamonds onto 8 of clubs|12. 7D>8C, turning 5H|3) 7D > 2"),
        (action("AS", HOME), "AS>home|AS home|as-f|A♠\ufe0f to its foundation|1>home|AS Home."),
        (action("3C", HOME), "3C on 2C|3C>foundation"),
        (action("QS", 3), "QS>3|QS 3|QS|QS to an empty column|QS from column 6 to empty column 3"),
        (action("TH", 3), "10H>3|10H|th-space"),
        (action("7D", 4), "7D>10H"),  # illegal, and still named
        (416, "deal|Deal| 416 |4. deal from the stock: AS AH 3C"),
        (417, "undo|417"),
        (418, "RESTART"),
    ],
)
def test_a_move_may_be_written_freely(expected, spellings):
    for words in spellings.split("|"):
        assert read_move(words, VIEW) == expected, words
        assert len(split_moves(words)) == 1, words


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("7H>8C", "7H is not in sight"),
        ("7D>8S", "8S is not in sight"),
        ("8C>9D", "9D is covered by 8C"),
        ("AS>2C", "2C is on its foundation"),
        ("QS>8", "there is no column 8"),
        ("QS>12", "there is no column 12"),
        ("3>1", "column 3 is empty"),
        ("2>1", "no card of column 2 can go there"),
        ("2>3", "it could be 8C>3 or 9D>3"),
        ("7D", "it could be 7D>8C or 7D>3"),
        ("KH", "do not go down from it"),
        ("7D from column 4 onto 8C in column 2", "7D is in column 5"),
        ("7D from column 5 onto 8C in column 1", "8C is in column 2"),
        ("QS from column 6 to empty column 2", "column 2 is not empty"),
        ("419", "from 0 to 418"),
        ("7D>", "is not a move"),
        ("7D>8C AS>home", "is not a move"),
        ("", "is not a move"),
    ],
)
def test_words_that_name_nothing_there_are_refused_with_the_reason(words, reason):
    with pytest.raises(InputError, match=reason):
        read_move(words, VIEW)


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ('["7D>8C", "undo"] # oops', ["7D>8C", "undo"]),
        ("416 3 5 12", ["416", "3", "5", "12"]),
        ("1. AS home 2. QS 3 3. deal", ["1. AS home", "2. QS 3", "3. deal"]),
        ("AS 7D>8C 3>5", ["AS", "7D>8C", "3>5"]),
        ("deal,, what now; deal", ["deal", "what now", "deal"]),
        (" \r\n", []),
    ],
)
def test_a_game_is_split_into_its_moves(text, moves):
    assert split_moves(text) == moves


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    deal=st.just(EASY_DEAL) | st.integers(10**4, 10**6).map(Deal.numbered),
    rules=st.sampled_from([*PRESETS]),
    between=st.sampled_from([", ", ",", " ", ";", "\r\n", "\t"]),
)
def test_a_game_reads_back_in_each_form_that_we_write(deal, rules, between):
    *_, played = playout(deal, rules, seed=deal.cards[0], steps=60)
    game, views, told = Game(deal, rules), [], []
    for number, move in enumerate(played.actions, 1):
        views.append(game.view())
        told.append(f"{number:4}. {play_and_tell(game, move)}")
    for text in (
        between.join(map(write_move, played.actions, views)),
        between.join(map(str, played.actions)),
        between.join(told),
        "\n".join(f"{draw_text(view)}\n\n{line}" for view, line in zip(views, told, strict=True)),
        "\n".join([f"Deal 1, rules {rules}.", str(deal), "Solved: a win in 9 moves.", *told]),
    ):
        moves = zip(split_moves(text), views, strict=True)
        assert tuple(read_move(words, view) for words, view in moves) == played.actions


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"0138>- ,.:♦", "7D", "AS", "QS", "home", " on "]), max_size=6))
def test_any_words_give_an_action_or_a_clear_error(scraps):
    for words in split_moves("".join(scraps)):
        try:
            assert 0 <= read_move(words, VIEW) <= 418
        except InputError as error:
            assert len(str(error)) < 200
