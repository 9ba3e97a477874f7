"""Which of the shipped models suits some rules, and saying so when a model does not."""

import warnings
from pathlib import Path

from easthaven_env import Rules

WEIGHTS = Path(__file__).parent / "weights"


def shipped_model(agent: str, rules: Rules | str, suffix: str) -> Path:
    """What may fill a space changes good play more than any other rule does."""
    nearest = "kings" if Rules.parse(rules).spaces == "kings" else "standard"
    return WEIGHTS / f"{agent}-{nearest}{suffix}"


def warn_of_other_rules(model: str, trained_for: Rules, playing: Rules) -> None:
    if trained_for != playing:
        message = f"{model} was trained for the rules {trained_for}, and plays {playing}"
        warnings.warn(message, stacklevel=3)
