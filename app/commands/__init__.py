"""One module a command: `add_arguments(parser)` and `run(args)`, light at import."""
