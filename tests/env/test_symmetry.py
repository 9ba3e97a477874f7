import random

import gymnasium
import numpy as np
import pytest
from playouts import from_mask

from easthaven_env import Deal, SuitPermutation


@pytest.mark.parametrize("name", ["Easthaven-v0", "EasthavenOpen-v0", "EasthavenRetry-v0"])
@pytest.mark.parametrize("kind", ["compact", "rich"])
def test_renaming_what_is_shown_is_playing_the_renamed_deal(name, kind):
    options = {"observation": kind} | ({"undos": 9, "memory": 1} if "Retry" in name else {})
    deal, permutations, rng = Deal.numbered(10_002), SuitPermutation.all(), random.Random(0)
    suits = [["CDHS".index(suit) for suit in each.order] for each in permutations]
    deals = [Deal(13 * suit[card // 13] + card % 13 for card in deal.cards) for suit in suits]
    envs = gymnasium.make_vec(name, 8, autoreset_mode="Disabled", **options)
    observations, info = envs.reset(options={"deal": deals})
    assert len({*deals}) == 8 and deals[0] == deal
    for _ in range(80):
        masks = info["action_mask"]
        for row, each in enumerate(permutations):
            assert np.array_equal(each.observations(observations[0]), observations[row])
            assert np.array_equal(each.inverse.observations(observations)[row], observations[0])
            assert np.array_equal(each.masks(masks)[0], masks[row])
        action = from_mask(masks[0], rng)
        observations, *_, info = envs.step([each.actions(action) for each in permutations])


def test_bad_arguments_are_refused():
    swap = SuitPermutation("dcsh")
    assert swap.actions([-1, 416, 418, 0]).tolist() == [-1, 416, 418, 8 * 13]
    for call, message in (
        (lambda: SuitPermutation("DCHS"), "keep each colour together"),
        (lambda: swap.actions([419]), "from -1 to 418"),
        (lambda: swap.masks(np.zeros(400)), "last axis is 417 or 419"),
        (lambda: swap.observations(np.zeros(400)), "last axis is"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
