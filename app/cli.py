"""The `easthaven` command. It imports only the chosen command, so that `--help` is instant."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

COMMANDS = {
    "compare": "let agents play the same deals, beside the ceiling of a solver that sees all cards",
    "study": "sort deals into solved, impossible and undecided, with opening statistics",
    "report": "print a stored run of compare or study, and write its report again",
    "solve": "solve one deal, and print a winning line",
    "train": "train a PPO policy or the planner's value function",
    "replay": "show one game of an agent, as text or as a GIF",
    "record": "write an agent's games as a Minari dataset",
    "habits": "measure what each of the heuristic's habits is worth",
    "play": "play in the browser, beside the agents",
}

BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: error: {_one_line(message)}\n")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Also takes a list of positionals that flags interrupt: `compare a --deals 9 b`."""
        namespace, rest = super().parse_known_args(args, namespace)
        if hasattr(namespace, "agents"):
            while rest and not rest[0].startswith("-"):
                namespace.agents = [*namespace.agents, rest.pop(0)]
        return namespace, rest


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Bad input prints one line and gives 2."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _parser(words[0] if words else None).parse_args(words or ["--help"])
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with warnings.catch_warnings():
            _show_each_warning_once()
            args.run_command(args)
        sys.stdout.flush()
    except KeyboardInterrupt as interruption:
        _say("interrupted", interruption)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except Exception as error:
        if not _is_bad_input(error):
            raise
        _say("error", error)
        return BAD_INPUT
    return 0


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="easthaven",
        description="How often can Easthaven solitaire be won without seeing the hidden cards?",
    )
    if chosen not in COMMANDS:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("easthaven"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if name == chosen:
            module = import_module(f"easthaven_app.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run_command=module.run)
    return parser


def _is_bad_input(error: Exception) -> bool:
    from easthaven_env.internal import InputError, MissingExtraError

    return isinstance(error, InputError | OSError | MissingExtraError)


def _show_each_warning_once() -> None:
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            _say("warning", message)

    warnings.showwarning = show


def _say(kind: str, cause: BaseException | str) -> None:
    from tqdm import tqdm

    detail = _one_line("; ".join(filter(None, [str(cause), *getattr(cause, "__notes__", [])])))
    tqdm.write(f"easthaven: {kind}: {detail}" if detail else f"easthaven: {kind}", sys.stderr)


def _one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.splitlines())
