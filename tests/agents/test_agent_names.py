"""Reading an AGENT, building it, and what is said when that fails."""

import pickle
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_agents import SlippingAgent, make_agent, play_out
from easthaven_agents.loading.specs import BUILT_IN, AgentSpec
from easthaven_env import Games

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

SOURCE = """
class Mine:
    def __init__(self, depth=1, bold=False, label=""):
        self.options = depth, bold, label

    def act(self, view):
        return view.legal_actions()[0]

class Clumsy(Mine):
    def __init__(self, slip=0):
        self.slip = slip

class Easygoing(Mine):
    def __init__(self, **options):
        self.given = options

class Mute:
    pass
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(SOURCE)
    Path("broken.py").write_text("x = 1\ny = 1 / 0\n")
    yield tmp_path
    sys.modules.pop("mine", None)


pieces = st.sampled_from(
    [*BUILT_IN, *":=, ./~\\\n\0", "slip", "true", "0.5", "1e999", "a.py", ".onnx", "Mine", "é"]
)


@seeded
@given(st.lists(pieces | st.text(max_size=3), max_size=8).map("".join))
def test_any_text_is_read_or_refused_in_one_line(text):
    try:
        spec = AgentSpec.parse(text)
    except ValueError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert str(spec) == text
        assert pickle.loads(pickle.dumps(spec)) == spec


@seeded
@given(
    st.sampled_from([*BUILT_IN, "package.module:Class"]),
    st.dictionaries(
        st.sampled_from(["effort", "slip", "_x1", "größe"]),
        st.booleans()
        | st.integers()
        | st.floats(allow_nan=False, allow_infinity=False)
        | st.sampled_from(["high", "two words", "a=b", r"C:\w.npz", "http://host:80/a:b=c"]),
        min_size=1,
    ),
    st.sampled_from(["", " "]),
)
def test_options_read_back_as_written(target, options, space):
    written = f",{space}".join(f"{key}{space}={space}{value}" for key, value in options.items())
    spec = AgentSpec.parse(f"{target}:{written}")
    assert spec.name == target.rpartition(":")[2]
    assert spec.target == target
    assert repr(spec.options) == repr(options)  # so that True is not 1, nor 1.0


@pytest.mark.parametrize("source", ["mine.py", "./mine.py", "mine"])
def test_a_users_class_gets_its_options_alone(folder, source):
    agent = make_agent(f"{source}:Mine:depth=2,bold=true,label=x", rules="kings")
    assert agent.options == (2, True, "x")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\n")])
def test_a_file_loads_as_editors_save_it(folder, encoding, newline):
    path = folder / "my agents: a=1" / "José's.py"
    path.parent.mkdir()
    path.write_text(f"# ♠{SOURCE}", encoding=encoding, newline=newline)
    assert make_agent(f"{path}:Mine:depth=3").options[0] == 3
    assert make_agent(f"{path}:Mine").options[0] == 1
    assert make_agent(f"{path}:Mine:label={path},depth=2").options == (2, False, str(path))


def test_an_edited_file_is_run_again(folder):
    assert make_agent("mine.py:Mine").options[0] == 1
    Path("mine.py").write_text(SOURCE.replace("depth=1", "depth=5"))
    assert make_agent("mine.py:Mine").options[0] == 5


def test_slip_wraps_a_users_class_unless_it_takes_that_keyword(folder):
    wrapped = make_agent("mine.py:Mine:slip=0.1,depth=2")
    assert isinstance(wrapped, SlippingAgent)
    assert (wrapped.slip, wrapped.agent.options[0]) == (0.1, 2)
    assert make_agent("mine.py:Clumsy:slip=7").slip == 7
    wrapped = make_agent("mine.py:Easygoing:slip=0.5,depth=2")
    assert (wrapped.slip, wrapped.agent.given) == (0.5, {"depth": 2})


def test_a_built_in_name_wins_over_a_folder(folder):
    Path("ppo").mkdir()
    kinds = [AgentSpec.parse(text).kind for text in ("ppo", "./ppo", Path("ppo"))]
    assert kinds == ["built-in", "folder", "folder"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "unknown agent ''"),
        ("heuristik", "choose from random, greedy, heuristic"),
        ("x" * 3000, "at most 2000 characters"),
        ("heuristic:fast", "options follow an agent's name"),
        ("heuristic:dig=false", "unknown habit 'dig'; choose from turn_first"),
        ("heuristic:dig_low=no", "dig_low must be true or false"),
        ("heuristic:builds=many", "builds must be a number from"),
        ("heuristic:dig_low=", "name=value"),
        ("heuristic:slip=0,slip=1", "gives slip twice"),
        ("heuristic:rules=kings", "set for the whole run"),
        ("heuristic:self=1", "'self'"),
        ("greedy:depth=2", "unknown option 'depth'; choose from slip"),
        ("greedy:slip=1.5", "from 0 to 1"),
        ("greedy:slip=true", "from 0 to 1"),
        ("gone.onnx", "there is no file 'gone.onnx'"),
        ("gone.py:Mine", "there is no file 'gone.py'"),
        ("gone:Mine", "there is no module gone"),
        ("mine.py", "lacks its class"),
        ("mine.py:Yours", "has no class Yours; it has Mine, Clumsy"),
        ("mine.py:Mute", "has no act"),
        ("mine.py:Mine:width=2", "unexpected keyword argument 'width'"),
        ("broken.py:Mine", "ZeroDivisionError: division by zero (broken.py, line 2)"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_agent_is_refused_with_its_cause(folder, text, cause):
    with pytest.raises(ValueError) as refusal:
        make_agent(text)
    assert cause in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda view: 417, "picked the illegal action 417 at step 2"),
        (lambda view: -1, "picked the illegal action -1 at step 2"),
        (lambda view: 7, "picked the illegal action 7 at step 2"),
        (lambda view: {1: 2}, "picked the illegal action {1: 2} at step 2"),
        (lambda view: (_ for _ in ()).throw(GeneratorExit), "failed at step 2: GeneratorExit"),
        (lambda view: 416.0, "picked the illegal action 416.0 at step 2"),
        (lambda view: view.moves()[0], "returned a Move at step 2"),
        (lambda view: {}["card"], "failed at step 2: KeyError: 'card'"),
        (lambda view: sys.exit(), "failed at step 2: SystemExit"),
    ],
)
def test_an_agents_fault_is_named_with_its_step(answer, cause):
    class Faulty:
        def act(self, view):
            return 416 if view.stock == 31 else answer(view)

    with pytest.raises(ValueError, match=f"in game 0 {cause}"):
        play_out(Faulty(), Games([10_000]))
