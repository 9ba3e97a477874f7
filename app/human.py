"""A person's record at the browser table, as two more rows of `compare`."""

from collections.abc import Sequence

from easthaven_app.web.record import ASSISTED_NAME, UNAIDED_NAME, record_of
from easthaven_app.web.store import Store
from easthaven_env import Rules
from easthaven_env.internal import InputError
from easthaven_evaluation.internal import Guest


def played_games(rules: Rules) -> tuple[Sequence[int], list[Guest]]:
    """The deals that count, and each row's games on them."""
    record = record_of(Store().read_all(), rules)
    if not record.deals:
        raise InputError(
            f"you have no record under the rules {rules} yet; finish a Normal game in "
            "`easthaven play` first"
        )

    rows = {UNAIDED_NAME: record.won_unaided, ASSISTED_NAME: record.won_assisted}
    return record.deals, [
        Guest(name, [*map(int, won)], [*record.moves], [*record.seconds])
        for name, won in rows.items()
    ]
