"""`python -m easthaven_app` is the `easthaven` command."""

from easthaven_app.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
