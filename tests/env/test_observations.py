import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import ALL_RULES, builds
from playouts import EASY_DEAL, playout

from easthaven_env import Deal, Game, Rules, split_observation
from easthaven_env.observations import LAYOUTS

deals = st.one_of(st.integers(10_000, 99_999).map(Deal.numbered), st.just(EASY_DEAL))
games = given(deals, st.sampled_from(ALL_RULES), st.integers(0, 2**32))


@pytest.mark.parametrize("kind", LAYOUTS)
@settings(max_examples=25)
@games
def test_it_keeps_its_bounds_and_loses_nothing_of_the_view(kind, deal, rules, seed):
    for game in playout(deal, rules, seed):
        view = game.view()
        observation = view.observation(kind)
        assert (observation <= LAYOUTS[kind].bounds).all()
        cards, columns, table = split_observation(observation)
        for column in range(7):
            pile = np.flatnonzero(cards["face_up"] & (cards["column"] == column))
            assert tuple(pile[np.argsort(cards["depth"][pile])][::-1]) == view.columns[column]
        assert tuple(columns["face_down"]) == view.face_down
        assert tuple(np.flatnonzero(cards["face_up"] + cards["home"] == 0)) == view.unseen
        assert (
            tuple(table[s] for s in ("clubs", "diamonds", "hearts", "spades")) == view.foundations
        )
        assert table["rounds_left"] == view.rounds_left
        groups = "single" if table["single_cards"] else "any" if table["any_pile"] else "runs"
        spaces = "kings" if table["kings_only"] else "any"
        switches = bool(table["deal_with_gaps"]), bool(table["take_back"])
        assert Rules(groups, spaces, *switches) == rules


@settings(max_examples=15)
@games
def test_derived_fields_say_what_their_names_do(deal, rules, seed):
    for game in playout(deal, rules, seed, steps=60):
        view = game.view()
        cards, columns, table = split_observation(view.observation("rich"))
        tops = [pile[-1] for pile in view.columns if pile]
        for column, pile in enumerate(view.columns):
            breaks = [at for at in range(1, len(pile)) if not builds(pile[at], pile[at - 1])]
            assert columns["breaks"][column] == len(breaks)
            assert columns["top_run"][column] == len(pile) - max(breaks, default=0)
            assert columns["in_next_round"][column] == (column < view.stock)
            for at, card in enumerate(pile):
                row = {name: values[card] for name, values in cards.items()}
                assert row["steps_home"] == card % 13 + 1 - view.foundations[card // 13]
                assert row["beneath"] == (pile[at - 1] + 1 if at else 0)
                assert row["cards_under"] == at + view.face_down[column]
                assert row["breaks_above"] == sum(place > at for place in breaks)
                assert row["lower_under"] == sum(other % 13 < card % 13 for other in pile[:at])
                assert row["parents_on_top"] == sum(builds(card, top) for top in tops)
                assert row["parents_unseen"] == sum(builds(card, other) for other in view.unseen)
                assert row["children_unseen"] == sum(builds(other, card) for other in view.unseen)
        assert table["empty"] == 7 - len(tops)


def test_a_batch_splits_too_and_other_shapes_are_refused():
    observation = Game(EASY_DEAL).view().observation()
    parts = split_observation(np.stack([observation] * 3))
    assert [next(iter(part.values())).shape for part in parts] == [(3, 52), (3, 7), (3,)]
    with pytest.raises(ValueError, match="239"):
        split_observation(observation[1:])
