"""A person's record at the browser table, as two more rows of `compare`."""

from collections.abc import Sequence
from pathlib import Path

from easthaven_app.web.record import ASSISTED_NAME, UNAIDED_NAME, record_of
from easthaven_app.web.store import Store
from easthaven_env import Rules
from easthaven_env.internal import InputError
from easthaven_evaluation import Results, load_results
from easthaven_evaluation.internal import ExternalGames


def played_games(rules: Rules) -> tuple[Sequence[int], list[ExternalGames]]:
    """The deals that count, and each row's games on them."""
    record = record_of(Store().read_all(), rules)
    if not record.deals:
        raise InputError(
            f"you have no record under the rules {rules} yet; finish a Normal game in "
            "`easthaven play` first"
        )

    rows = {UNAIDED_NAME: record.won_unaided, ASSISTED_NAME: record.won_assisted}
    return record.deals, [
        ExternalGames(name, [*map(int, won)], [*record.moves], [*record.seconds])
        for name, won in rows.items()
    ]


def check_out(
    folder: Path, rules: Rules, deals: Sequence[int], guests: Sequence[ExternalGames]
) -> None:
    """Refuses, in a player's words, a folder that holds an earlier state of this record."""
    try:
        stored = load_results(folder)
    except InputError:  # a new folder, or one that `evaluate` will have its own words for
        return
    if not isinstance(stored, Results) or stored.rules != rules:
        return
    rows = {agent.name: agent.won.tolist() for agent in stored.agents}
    if any(guest.name not in rows for guest in guests):
        return
    advice = (
        f"choose a new --out for your record as it is now; `easthaven report {folder}` "
        "still prints the earlier one"
    )
    earlier = stored.to_dict().get("planned_deals", len(stored.deals))
    if (more := len(deals) - earlier) > 0:
        raise InputError(
            f"{folder} holds your record after {earlier:,} game{'s' * (earlier != 1)}, and you "
            f"have played {more:,} more since; {advice}"
        )
    same = [*stored.deals] == [*deals] and all(rows[guest.name] == guest.won for guest in guests)
    if stored.finished and not same:
        raise InputError(f"your record has changed since {folder} was written; {advice}")
