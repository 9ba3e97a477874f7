# The checks of `make lint` and `make docs`, with the tools that they install into .venv.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types_or: [python, jupyter, markdown]
      - id: types
        name: mypy
        entry: make types
        language: system
        types: [python]
        exclude: ^(tests|examples)/
        pass_filenames: false
      - id: docs
        name: the manual's site
        entry: make docs
        language: system
        types_or: [python, markdown, toml]
        pass_filenames: false
        stages: [pre-push]
default_install_hook_types: [pre-commit, pre-push]
default_stages: [pre-commit]
