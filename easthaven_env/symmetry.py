"""The eight ways to rename the suits that leave the game as it is."""

import reprlib
from itertools import permutations
from typing import Any

import numpy as np

from easthaven_env.cards import SUIT_LETTERS
from easthaven_env.checks import InputError
from easthaven_env.core.cardsets import CARDS, KING, RANK, SUIT
from easthaven_env.core.moves import ACTIONS, DEAL, TARGETS
from easthaven_env.core.position import Array
from easthaven_env.core.retry import ALL_ACTIONS
from easthaven_env.observations import split_observation

_ORDERS = [
    *filter(lambda order: {*order[1:3]} in ({*"DH"}, {*"CS"}), map("".join, permutations("CDHS")))
]
_FOUNDATIONS = "clubs", "diamonds", "hearts", "spades"
# The fields that hold 1 + a card.
_NAMING = "beneath", "top", "next_to_turn", "second_to_turn", "stock"


class SuitPermutation:
    """Renames the suits in observations, masks and actions, one or a batch, as NumPy arrays.

    Args:
        order: what clubs, diamonds, hearts and spades become, such as "DCSH". Suits of one colour
            must stay of one colour.
    """

    def __init__(self, order: str) -> None:
        if not isinstance(order, str) or order.upper() not in _ORDERS:
            raise InputError(
                f"the suits' order must keep each colour together, as {', '.join(_ORDERS)} do, "
                f"not {reprlib.repr(order)}"
            )
        self.order = order.upper()
        self._suits = np.array([SUIT_LETTERS.index(suit) for suit in self.order])
        self._cards = self._suits[SUIT] * KING + RANK - 1
        moves = (self._cards[:, None] * TARGETS + np.arange(TARGETS)).ravel()
        self._actions = np.concatenate([moves, np.arange(DEAL, ALL_ACTIONS), [-1]])

    @classmethod
    def all(cls) -> list["SuitPermutation"]:
        """The first of the eight changes nothing."""
        return [*map(cls, _ORDERS)]

    @property
    def inverse(self) -> "SuitPermutation":
        """The renaming that undoes this one."""
        return SuitPermutation("".join(SUIT_LETTERS[suit] for suit in self._suits.argsort()))

    def observations(self, observations: Any) -> Array:
        """Of any of our environments."""
        renamed = np.array(observations, order="C")
        parts, names = split_observation(renamed), np.append(0, 1 + self._cards)
        for field in parts.cards.values():
            field[..., self._cards] = field.copy()
        reached = [parts.table[name].copy() for name in _FOUNDATIONS]
        for suit, rank in zip(self._suits, reached, strict=True):
            parts.table[_FOUNDATIONS[suit]][...] = rank
        for part in parts:
            for name in part.keys() & _NAMING:
                part[name][...] = names[part[name].astype(np.int64).clip(0, CARDS)]
        return renamed

    def masks(self, masks: Any) -> Array:
        """Or anything else that has an entry for each action, such as a policy's probabilities."""
        masks = np.asarray(masks)
        if masks.shape[-1:] not in ((ACTIONS,), (ALL_ACTIONS,)):
            raise InputError(f"a mask's last axis is {ACTIONS} or {ALL_ACTIONS}, not {masks.shape}")
        return masks[..., self._actions[: masks.shape[-1]].argsort()]

    def actions(self, actions: Any) -> Array:
        """-1, which is no action, stays as it is."""
        actions = np.asarray(actions)
        if actions.dtype.kind not in "iu" or ((actions < -1) | (actions >= ALL_ACTIONS)).any():
            raise InputError(f"actions must be whole numbers from -1 to {ALL_ACTIONS - 1}")
        return self._actions[actions]

    def __repr__(self) -> str:
        return f"SuitPermutation({self.order!r})"
