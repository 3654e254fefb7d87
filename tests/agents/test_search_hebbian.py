"""The stack as an option of the Hebbian agent."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

from agents import HebbianStochasticAgent, load_agent
from agents.hebbian import PAPER
from agents.runtime.stack import survivors
from agents.search.stack import SuccessStoryStack
from gridrobot_env import GridRobotEnv


@pytest.mark.parametrize("depth", [2, 250])
@pytest.mark.parametrize("rule", HebbianStochasticAgent.RULES)
def test_it_equals_a_plain_agent_with_the_stack_worked_by_hand(rule, depth):
    agent = HebbianStochasticAgent(
        GridRobotEnv("bar"), 1, rule, stack=True, stack_runs=3, stack_depth=depth
    )
    log = agent.env.start_log()
    agent.learn(4000)
    runs = log.drain()[0]

    plain = HebbianStochasticAgent(GridRobotEnv("bar"), 1, rule)
    stack, undone = SuccessStoryStack(plain.weights, 4 * depth), 0
    for number, run in enumerate(runs, 1):
        plain.learn(run["steps"])
        stack.elapse(run["steps"], run["arrived"] * (1 - run["steps"] / run["limit"]))
        if number % 3 == 0:
            undone += stack.evaluate()
            if stack.begin():
                for row in range(4):
                    stack.change(row, plain.weights[row])
    plain.learn(4000 - plain.num_timesteps)
    assert undone or stack.mind.entries == 4 * depth
    assert survivors(agent.mind) == stack.survivors
    assert agent.weights.tobytes() == plain.weights.tobytes()


def test_it_survives_saving_pickling_and_the_python_loop():
    agent = HebbianStochasticAgent(GridRobotEnv("bar"), 1, stack=True).learn(3000)
    agent.save("agent.npz")
    copies = [agent, load_agent("agent.npz"), pickle.loads(pickle.dumps(agent))]
    for copy, wrap in zip(copies, (lambda env: env, gym.Wrapper, lambda env: env), strict=True):
        copy.set_env(wrap(GridRobotEnv("trap")))
        copy.learn(3000)
    assert len({(copy.weights.tobytes(), copy.mind["time"]) for copy in copies}) == 1

    np.savez("agent.npz", **dict(np.load("agent.npz")) | {"blocks": -1})
    with pytest.raises(ValueError, match="damaged: blocks"):
        load_agent("agent.npz")


def fade(net, run):
    net.weights[0, 0] *= 0.5


@pytest.mark.parametrize("parts", [{}, {"jit": True}])
def test_it_guards_a_users_rule(parts):
    rule = PAPER.replace(reinforce=fade, **parts)
    agent = HebbianStochasticAgent(GridRobotEnv("bar"), 1, rule, stack=True, stack_runs=1)
    assert agent.learn(500).mind["begun"] >= 5


def test_without_the_option_nothing_of_the_stack_is_there():
    assert "blocks" not in HebbianStochasticAgent(GridRobotEnv()).mind.dtype.names
