"""Deals and positions as people type and save them."""

from easthaven_env.text.decoding import SIZE_LIMIT
from easthaven_env.text.layout import parse_cards
from easthaven_env.text.position_layout import parse_position, write_position
from easthaven_env.text.position_scanning import NotADealError

__all__ = ["SIZE_LIMIT", "NotADealError", "parse_cards", "parse_position", "write_position"]
