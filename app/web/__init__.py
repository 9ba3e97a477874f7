"""The browser table. Only `server`, `routes` and `guard` need the `web` extra."""
