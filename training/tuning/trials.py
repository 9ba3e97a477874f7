"""Playing an agent with other values for its options, as `evaluate` would."""

from typing import NamedTuple

from easthaven_agents.internal import ENDINGS, AgentSpec, Ending, Numbers, numeric_options
from easthaven_env import Rules
from easthaven_env.internal import InputError
from easthaven_env.kernels import Array
from easthaven_evaluation.internal import Referee, RunConfig


class Trial(NamedTuple):
    won: Array | None  # None if the agent failed with these values
    failure: str = ""


class Trials:
    """The state of a worker."""

    def __init__(self, spec: AgentSpec, rules: Rules, seed: int) -> None:
        self._spec, self._rules, self._seed = spec, rules, seed

    def describe(self) -> tuple[Numbers, list[str]]:
        """The options on offer, and the digests of the agent's own files."""
        files = self._referee(self._spec).describe().files
        return numeric_options(self._spec, self._rules), files

    def play(self, values: Numbers, deals: range) -> Trial:
        try:
            referee = self._referee(AgentSpec.parse(agent_with(self._spec, values)))
            endings = referee.measure(0, [*deals], False).rows[:, 0]
        except InputError as error:
            return Trial(None, failure=str(error))
        return Trial(endings == ENDINGS.index(Ending.WON))

    def _referee(self, spec: AgentSpec) -> Referee:
        return Referee(RunConfig(self._rules, None, (spec.text,), (spec,), self._seed))


def agent_with(spec: AgentSpec, values: Numbers) -> str:
    """The AGENT of the command line, with these values among its options."""
    target = spec.text.strip().rpartition(":")[0] if spec.options else spec.text.strip()
    options = [
        f"{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, value in (spec.options | values).items()
    ]
    return f"{target}:{','.join(options)}" if options else target
