"""The compiled core. Internal: it checks no bounds, so callers validate before calling in."""
