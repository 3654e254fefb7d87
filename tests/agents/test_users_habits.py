"""What students and SB3's users do to an agent."""

import gymnasium as gym
import numpy as np
import pytest

from agents import HebbianStochasticAgent, Perceptron, load_agent, make_agent
from agents.hebbian import PAPER
from gridrobot_env import GridRobotEnv

RATE = 0.0


def fill(net, run):
    net.weights[:] = RATE


def test_a_rule_that_makes_nan_is_stopped_and_overwrites_no_file():
    def reinforce(net, run):
        net.weights += (net.margin - run.cost) * net.trace

    rule = PAPER.replace(reinforce=reinforce)
    agent = HebbianStochasticAgent(GridRobotEnv(), 0, rule)
    agent.save("robot.npz")
    with pytest.raises(ValueError, match="margin is unset"):
        agent.learn(200)
    with pytest.raises(ValueError, match="not finite"):
        agent.save("robot.npz")
    assert not HebbianStochasticAgent.load("robot.npz", rule=rule).weights.any()


def test_a_class_with_its_own_rule_loads_its_agents():
    class Own(HebbianStochasticAgent):
        RULE = PAPER.replace(reinforce=fill)

    Own(GridRobotEnv(), 0).learn(10).save("own.npz")
    assert Own.load("own.npz").rule == Own.RULE


def test_a_new_compiled_agent_sees_a_changed_global(monkeypatch):
    rule = PAPER.replace(reinforce=fill, jit=True)
    for rate in (1.0, 2.0):
        monkeypatch.setitem(globals(), "RATE", rate)
        assert (
            HebbianStochasticAgent(GridRobotEnv(), 0, rule, a1=0).learn(200).weights == rate
        ).all()


def test_the_logs_arrived_is_a_mask():
    env = GridRobotEnv("bar")
    log = env.start_log()
    HebbianStochasticAgent(env, 0).learn(3000)
    runs = log.drain()[0]
    assert set(runs[~runs["arrived"]]["steps"]) == {100}


def test_callbacks():
    agent = HebbianStochasticAgent(GridRobotEnv(), 0)
    assert agent.learn(50, lambda *_: np.int64(1) > 2).num_timesteps == 1
    with pytest.raises(ValueError, match="must be a function"):
        agent.learn(50, [print])


def test_ppo_takes_wrapped_environments_and_names_a_wrong_size():
    make_agent("ppo", GridRobotEnv(), 0).learn(2e2, reset_num_timesteps=True).save("ppo.npz")
    wrapped = gym.Wrapper(GridRobotEnv())
    agent = load_agent("ppo.npz", wrapped).learn(1)
    assert agent.get_env() is wrapped
    assert wrapped.unwrapped.steps_taken == 200
    with pytest.raises(ValueError, match="the environment has 12"):
        load_agent("ppo.npz", GridRobotEnv(history=3))


def test_one_answers_error_may_be_a_truth_value():
    pupils = Perceptron(3, 0), Perceptron(3, 0)
    for pupil, error in zip(pupils, (np.True_, 1.0), strict=True):
        pupil.answer([1, 1, -1])
        pupil.reinforce(error)
    assert (pupils[0].weights == pupils[1].weights).all()
