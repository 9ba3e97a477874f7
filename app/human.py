"""A person's record at the browser table, as two more rows of `compare`."""

from collections.abc import Sequence

from easthaven_agents.internal import Ending
from easthaven_app.web.record import ASSISTED_NAME, UNAIDED_NAME, record_of
from easthaven_app.web.store import Store
from easthaven_env import Rules
from easthaven_env.internal import InputError
from easthaven_evaluation.rows import ENDINGS, NONE, GameRow


def played_games(rules: Rules) -> tuple[Sequence[int], dict[str, list[GameRow]]]:
    """The deals that count, and each row's games on them."""
    record = record_of(Store().read_all(), rules)
    if not record.deals:
        raise InputError(
            f"you have no record under the rules {rules} yet; finish a Normal game in "
            "`easthaven play` first"
        )

    def games(wins: Sequence[bool]) -> list[GameRow]:
        return [
            GameRow(
                ending=ENDINGS.index(Ending.WON) if won else NONE,
                steps=moves,
                microseconds=round(1e6 * seconds),
            )
            for won, moves, seconds in zip(wins, record.moves, record.seconds, strict=True)
        ]

    return record.deals, {
        UNAIDED_NAME: games(record.won_unaided),
        ASSISTED_NAME: games(record.won_assisted),
    }
