"""The wide layer for a batch of positions, in floats, forwards and backwards."""

from easthaven_agents.planner import WIDTH, list_facts
from easthaven_env.kernels import Array, compiled, compiled_floats


@compiled
def list_all_facts(positions: Array, surveys: Array, facts: Array) -> None:
    """Fill zeroed rows of facts. The first 0 of a row ends it."""
    for index in range(len(positions)):
        list_facts(positions[index], surveys[0], facts[index])


@compiled_floats
def sum_rows(rows: Array, facts: Array, sums: Array) -> None:
    for index in range(len(facts)):
        for fact in facts[index]:
            if fact == 0:
                break
            for unit in range(WIDTH):
                sums[index, unit] += rows[fact, unit]


@compiled_floats
def add_to_rows(rows: Array, facts: Array, gradients: Array) -> None:
    for index in range(len(facts)):
        for fact in facts[index]:
            if fact == 0:
                break
            for unit in range(WIDTH):
                rows[fact, unit] += gradients[index, unit]
