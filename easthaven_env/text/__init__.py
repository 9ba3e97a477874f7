"""Deals, positions and moves as people type and save them."""

from easthaven_env.text.deal_layout import NotADealError, parse_cards
from easthaven_env.text.moves import read_move, split_moves, write_move
from easthaven_env.text.position_layout import named_rules, parse_position, write_position
from easthaven_env.text.reasons import why_illegal, why_it_stays
from easthaven_env.text.scanner import SIZE_LIMIT, plain_text

__all__ = [
    "SIZE_LIMIT",
    "NotADealError",
    "named_rules",
    "parse_cards",
    "parse_position",
    "plain_text",
    "read_move",
    "split_moves",
    "why_illegal",
    "why_it_stays",
    "write_move",
    "write_position",
]
