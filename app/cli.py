"""The `easthaven` command. It imports only the chosen command, so that `--help` is instant."""

import _thread
import argparse
import errno
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

from easthaven_app import __version__

COMMANDS = {  # by their file in `commands`
    "runs": {
        "compare": "let agents play the same deals, beside the ceiling of a solver that sees all "
        "cards",
        "study": "sort deals into solved, impossible and undecided, with opening statistics",
        "rate": "say how hard deals are for a fair player, or find winnable ones that are so hard",
        "report": "print a stored run of compare or study, and write its report again",
    },
    "games": {
        "solve": "solve one deal, and print a winning line",
        "advise": "say what the best lines in a position are, each with its chance of a win",
        "play": "play in the browser, beside the agents",
    },
    "agents": {
        "analyse": "say why a player loses: the points that each kind of decision costs",
        "replay": "show one game of an agent, as text or as a GIF",
        "record": "write an agent's games as a Minari dataset",
        "habits": "measure what each of the heuristic's habits is worth",
        "tune": "fit an agent's numeric options, and confirm the gain on other deals",
    },
    "train": {"train": "train a PPO policy or the planner's value function"},
    "compile": {"compile": "compile everything now, as for a container, so that no run has to"},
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
        for name in {"agents", "listed_deals"} & vars(namespace).keys():
            while rest and not rest[0].startswith("-"):
                setattr(namespace, name, [*getattr(namespace, name), rest.pop(0)])
        return namespace, rest


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Bad input prints one line and gives 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows is cp1252
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error always is
    with _noting_ctrl_c() as pressed:
        try:
            return _run(list(sys.argv[1:] if argv is None else argv))
        except (KeyboardInterrupt, Exception) as error:
            if _is_closed_pipe(error):
                # The reader has left, as `head` does. Python would complain again as it exits.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                return PIPE_CLOSED
            # A library that is interrupted as it loads raises what it likes.
            if pressed or isinstance(error, KeyboardInterrupt):
                _say("interrupted", error if isinstance(error, KeyboardInterrupt) else "")
                return INTERRUPTED
            if isinstance(error, MemoryError):
                _say("error", "there is not enough memory; lower --budget or --workers")
            elif _is_bad_input(error):
                _say("error", error)
            else:
                raise
            return BAD_INPUT


def _run(words: list[str]) -> int:
    try:
        args = _parser(words[0] if words else None).parse_args(words or ["--help"])
    except SystemExit as stop:
        return int(stop.code or 0)
    with warnings.catch_warnings():
        _show_each_warning_once()
        args.run_command(args)
    sys.stdout.flush()
    return 0


@contextmanager
def _noting_ctrl_c() -> Iterator[list[int]]:
    """Python drops a Ctrl-C that lands in a callback, as in numba: that one is sent again."""
    pressed: list[int] = []

    def note(number: int, _: object) -> None:
        pressed.append(number)
        raise KeyboardInterrupt

    def dropped(report: Any) -> None:
        if not isinstance(report.exc_value, KeyboardInterrupt):
            return usual_hook(report)
        threading.Timer(0.05, _thread.interrupt_main).start()

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return
    signal.signal(signal.SIGINT, note)
    usual_hook, sys.unraisablehook = sys.unraisablehook, dropped
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = usual_hook


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="easthaven",
        description="How often can Easthaven solitaire be won without seeing the hidden cards?",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for topic, summaries in COMMANDS.items():
        for name, summary in summaries.items():
            description = f"{summary[0].upper()}{summary[1:]}."
            command = commands.add_parser(name, help=summary, description=description)
            if name == chosen:
                module = import_module(f"easthaven_app.commands.{topic}")
                getattr(module, f"add_{name}")(command)
                command.set_defaults(run_command=getattr(module, f"run_{name}"))
    return parser


def _is_closed_pipe(error: BaseException) -> bool:
    """Windows calls it an invalid argument."""
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (is_invalid and sys.platform == "win32")


def _is_bad_input(error: Exception) -> bool:
    from easthaven_env import InputError
    from easthaven_env.checks import MissingExtraError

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
