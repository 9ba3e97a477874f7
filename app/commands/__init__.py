"""Each command is `add_NAME(parser)` and `run_NAME(args)`, a thin call of a Python function."""
