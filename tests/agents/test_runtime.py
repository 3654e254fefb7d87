"""Users' own rules: their state, their compilation, and their mistakes."""

import functools
import os
import sys
from types import ModuleType

import gymnasium as gym
import numba
import numpy as np
import pytest

from agents import HebbianStochasticAgent, Rule, RuleAgent, load_agent, make_agent
from agents.hebbian import PAPER
from agents.parameters import Parameters, carried, learned, scratch
from agents.rule import GIVE_UP, no_reinforcement, no_update
from agents.runtime.stack import StackOption
from agents.runtime.vectors import add_scaled
from gridrobot_env import GridRobotEnv
from gridrobot_lab import evaluate

RATE = 0.0
config = ModuleType("config")
config.TABLE = np.zeros(1)


@numba.njit
def helper():
    return RATE


def fill(net, run):
    net.weights[:] = helper() + config.TABLE[0]


def test_a_compiled_rule_sees_each_edit_to_what_it_reads_also_under_the_stack(monkeypatch):
    rule = PAPER.replace(reinforce=fill, jit=True)
    agent = HebbianStochasticAgent(GridRobotEnv("SG"), 0, rule, a1=0, stack=True, stack_runs=10**6)
    assert not agent.learn(100).weights.any()
    monkeypatch.setitem(globals(), "RATE", 1.0)
    assert (agent.learn(100).weights == 1).all()
    monkeypatch.setattr(config, "TABLE", np.array([2.0]))
    assert (agent.learn(100).weights == 3).all()


def test_a_rule_of_other_built_in_parts_is_a_changed_one():
    rule = PAPER.replace(reinforce=no_reinforcement)
    HebbianStochasticAgent(GridRobotEnv(), 0, rule).save("a.npz")
    with pytest.raises(ValueError, match="changed rule"):
        load_agent("a.npz")
    assert HebbianStochasticAgent.load("a.npz", rule=rule).rule == rule


def test_a_wrapped_function_is_the_users_own():
    calls = []

    @functools.wraps(PAPER.reinforce)
    def logged(*arguments, **options):
        calls.append(PAPER.reinforce(*arguments, **options))

    HebbianStochasticAgent(GridRobotEnv("SG"), 0, PAPER.replace(reinforce=logged)).learn(50)
    assert calls
    with pytest.raises(ValueError, match="name its arguments"):
        HebbianStochasticAgent(GridRobotEnv(), 0, PAPER.replace(reinforce=logged, jit=True)).learn(
            1
        )


class Counting(StackOption):
    def state(self, inputs, actions):
        memory = {"level": carried(), "flags": carried(3, dtype=bool), "working": ("f4", (1,))}
        return {"weights": learned(2, 2), "note": scratch(), **memory}


def count(mind, inputs):
    mind.level += 0.25
    mind.working[0] += 0.25
    return 1 if mind.level + mind.working[0] > 0.9 else 0


def draw_weights(mind, rng):
    mind.weights = rng.normal(size=(2, 2))


COUNTING = Rule("count", Counting, count, no_update, no_reinforcement, initialise=draw_weights)


@pytest.mark.parametrize("jit", [False, True])
def test_what_is_carried_keeps_its_type_in_learning_and_in_predict(jit):
    env = GridRobotEnv("S.G")
    log = env.start_log()
    agent = RuleAgent(env, 0, COUNTING.replace(jit=jit)).learn(10)
    assert log.drain()[0]["steps"].tolist() == [3, 3, 3]
    assert evaluate(agent, gym.Wrapper(env), 2)["steps"].to_list() == [3, 3]
    _, state = agent.predict(np.ones((2, 20)))
    _, state = agent.predict(np.ones((2, 20)), state, [False, True])
    assert state["level"].tolist() == [0.5, 0.25]
    assert agent.mind["level"] == 0.25
    with pytest.raises(ValueError, match="what predict returned"):
        agent.predict(np.ones((3, 20)), state)


def test_first_values_come_from_the_seed_and_only_what_is_learned_is_saved():
    first, same, other = (
        RuleAgent(GridRobotEnv(), seed, COUNTING, stack=True) for seed in (1, 1, 2)
    )
    assert first.weights.tolist() == same.weights.tolist() != other.weights.tolist()
    assert first.learn(1100).mind["begun"]
    first.save("a.npz")
    assert not {"level", "note"} & set(np.load("a.npz"))
    assert RuleAgent.load("a.npz", rule=COUNTING).weights.tolist() == first.weights.tolist()


def test_a_name_that_the_mind_has_already_is_refused():
    class Clashing(Parameters):
        steps: int = 3

    with pytest.raises(ValueError, match="already has a field called steps"):
        RuleAgent(GridRobotEnv(), 0, COUNTING.replace(parameters=Clashing))


@pytest.mark.parametrize("jit", [False, True])
def test_vectors_of_different_lengths_are_refused(jit):
    def update(net, inputs, action, bumped, reward):
        add_scaled(net.potentials, 1.0, inputs)

    with pytest.raises(ValueError, match="different lengths"):
        RuleAgent(GridRobotEnv(), 0, PAPER.replace(blind_update=update, jit=jit)).learn(1)


@pytest.mark.parametrize("jit", [False, True])
def test_overlapping_slices_add_as_in_numpy(jit):
    def update(net, inputs, action, bumped, reward):
        net.weights[:] = 1
        add_scaled(net.weights[0, 1:4], 2.0, net.weights[0, :3])
        add_scaled(net.weights[1, 4:7], 2.0, net.weights[1, 5:8])
        add_scaled(net.weights[1:, 9], 2.0, net.weights[:-1, 9])

    agent = RuleAgent(GridRobotEnv(), 0, PAPER.replace(blind_update=update, jit=jit)).learn(1)
    assert (agent.weights == 3).sum() == 9


@pytest.mark.parametrize("jit", [False, True])
def test_a_rule_that_always_gives_up_is_stopped(jit):
    rule = Rule("idle", Parameters, lambda *_: GIVE_UP, no_update, no_reinforcement, jit)
    with pytest.raises(ValueError, match="gives up every run"):
        RuleAgent(GridRobotEnv(), 0, rule.replace(choose=lambda mind, inputs: GIVE_UP)).learn(1)


def test_everything_runs_with_numba_switched_off(python):
    code = """
import gymnasium as gym, gridrobot_lab
from agents import Perceptron, make_agent
from agents.perceptron import Teacher
from agents.registry import AGENTS
from gridrobot_env import GridRobotEnv
for name in (name for name, entry in AGENTS.items() if entry.compiled):
    env = GridRobotEnv("t-maze", slip=0.1)
    env.reset(seed=0)
    agent = make_agent(name, env, 0).learn(300)
    print(name, env.robot.runs, gridrobot_lab.evaluate(agent, env, 2)["steps"].to_list())
envs = gym.make_vec("GridRobot-v0", 2)
print(envs.reset(seed=0)[0].sum(), envs.step([0, 2])[4]["bumped"])
print(Teacher(9, seed=0).teach(Perceptron(9, 0), 3, 20).test_error[-1])
"""
    with pytest.MonkeyPatch.context() as patch:
        printed = []
        patch.setattr(sys, "stdout", type("Out", (), {"write": printed.append})())
        exec(code, {})
    debugging = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert python("-W", "error::RuntimeWarning", "-c", code, env=debugging) == "".join(printed)


def test_a_value_that_a_wrapper_appends_is_not_recoded():
    env = gym.wrappers.TimeAwareObservation(gym.make("GridRobot-v0", max_episode_steps=50))
    mind = make_agent("reinforce", env, 0, silent_free=True, recency=0.5).mind
    assert mind["gains"][[0, 19, 20]].tolist() == [0.5, 0.5**5, 1]
    assert mind["shifts"][[0, 20]].tolist() == [0.5, 0]
    with pytest.raises(ValueError, match="recodes GridRobot's senses"):
        make_agent("reinforce", gym.make("CartPole-v1"), recency=0.5)


def test_a_run_that_a_time_limit_cuts_has_failed():
    runs = []
    rule = PAPER.replace(reinforce=lambda net, run: runs.append((run.failed, run.truncated)))
    RuleAgent(gym.make("GridRobot-v0", max_episode_steps=3), 0, rule).learn(6)
    assert runs == [(True, True)] * 2


def test_a_lasting_lesion_holds_on_both_loops_and_in_the_file():
    mask = np.random.default_rng(0).random((4, 21)) < 0.3
    agents = [make_agent("hebbian", wrap(GridRobotEnv()), 0) for wrap in (lambda e: e, gym.Wrapper)]
    for agent in agents:
        agent.learn(300).lesion(mask, lasting=True)
        agent.learn(300).save("a.npz")
    assert agents[0].is_compiled
    assert agents[0].weights.tolist() == agents[1].weights.tolist()
    assert ((load_agent("a.npz", GridRobotEnv()).learn(300).weights == 0) == mask).all()


def test_gymnasium_still_keeps_what_tells_an_unseeded_or_a_disturbed_environment():
    env = gym.make("CartPole-v1")
    assert env.unwrapped._np_random is None
    env.reset(seed=0), env.step(0)
    assert env.unwrapped._np_random is not None
    assert env.get_wrapper_attr("_elapsed_steps") == 1
