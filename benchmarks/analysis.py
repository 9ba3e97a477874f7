"""Do the points of `analyse` add up to an agent's true gap to the planner?"""

from figures import Table, percentage
from planner_losses import play, results

from easthaven_agents import Engine
from easthaven_evaluation import analyse
from easthaven_evaluation.statistics import mean_interval

AGENTS = "heuristic", "ppo", "heuristic:use_spaces=false"
ANALYSED, PLAYED = range(500), range(4000)


def table() -> Table:
    engine = Engine()
    planner, *others = (
        results(engine, PLAYED, play(agent, PLAYED, engine.rules)[0])
        for agent in ("planner", *AGENTS)
    )
    cells = [["agent", "points lost a game", "true gap to the planner", "variance without luck"]]
    for agent, (won, adjusted) in zip(AGENTS, others, strict=True):
        found, gaps = analyse(agent, ANALYSED, progress=True).to_dict(), planner[1] - adjusted
        lost = "{:.1f} ({:.1f} to {:.1f})".format(found["points_lost"], *found["points_interval"])
        gap = percentage(gaps.mean(), mean_interval(gaps))
        cells.append(
            [f"`{agent}`", lost, gap, f"{adjusted.var() / won.var():.2f} of the plain one"]
        )
    method = (
        f"Deals 0 to {ANALYSED[-1]} were analysed. For the true gap, the agent and the planner "
        f"both played deals 0 to {PLAYED[-1]}, and the luck was taken out."
    )
    return Table(method, cells)
