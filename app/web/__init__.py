"""The browser table. Only `server`, `routes` and `requests` need the `web` extra."""
