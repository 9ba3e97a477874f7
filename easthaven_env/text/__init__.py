"""Deals and positions as people name, type and save them."""

from easthaven_env.text.sources import read_deal, read_view

__all__ = ["read_deal", "read_view"]
