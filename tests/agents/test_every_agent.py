"""What every agent promises, and that each baseline does its own job."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from agents import load_agent, make_agent
from agents.registry import AGENTS, agent_class, parameters_class
from gridrobot_env import GridRobotEnv

COMPILED = [name for name, entry in AGENTS.items() if entry.compiled]
QUICK = {
    "ppo": {"n_steps": 8, "batch_size": 64, "n_epochs": 2},
    "a2c": {"n_envs": 4},
    "dqn": {"buffer_size": 500, "exploration_final_eps": 0.5},
    "recurrent-ppo": {"n_steps": 32, "batch_size": 32, "n_epochs": 1},
}
SEEN = np.random.default_rng(0).choice([-1, 1], (50, 20)).astype(np.int8)


def make(board="alternatives", **arguments):
    env = GridRobotEnv(board, max_steps=30, **arguments)
    env.reset(seed=1)
    env.start_log(paths=True)
    return env


def record(env):
    runs, trails = env.unwrapped.log.drain()
    assert len(runs)
    return runs.tolist(), trails


@pytest.mark.parametrize("name", COMPILED)
def test_loops_agree_and_learning_can_be_split(name):
    envs = [make(slip=0.1), make(slip=0.1), gym.Wrapper(make(slip=0.1))]
    whole, split, stepwise = (make_agent(name, env, 3) for env in envs)
    whole.learn(3000)
    for steps in (1, 0, 777, 2222):
        split.learn(steps).predict(SEEN)
        split.frozen_detour(envs[0], 2, False, 0)
        stepwise.learn(steps)
    split = pickle.loads(pickle.dumps(split))
    for agent in (whole, split, stepwise):
        assert agent.learn(200).num_timesteps == agent.env.unwrapped.steps_taken == 3200
    assert record(whole.env) == record(split.env) == record(stepwise.env)


@pytest.mark.parametrize("name", COMPILED)
def test_a_loaded_agent_equals_the_original(name):
    original = make_agent(name, make(), 3).learn(2345)
    original.save("agent.npz")
    original.set_env(make("trap"))
    loaded = load_agent("agent.npz", make("trap"))
    assert record(original.learn(3000).env) == record(loaded.learn(3000).env)
    assert (original.predict(SEEN)[0] == loaded.predict(SEEN)[0]).all()
    returns, _ = evaluate_policy(loaded, Monitor(make()), 2, return_episode_rewards=True)
    assert len(returns) == 2


@pytest.mark.parametrize("name", QUICK)
def test_deep_agents_are_seeded_undisturbed_by_predict_and_saved(name):
    first, second = (make_agent(name, make(), 3, **QUICK[name]) for _ in range(2))
    outside = np.random.get_state()[1].copy()
    for _ in range(2):
        first.learn(192).predict(SEEN)
        second.learn(192)
    assert record(first.env) == record(second.env)
    assert (np.random.get_state()[1] == outside).all()
    first.save("agent.npz")
    loaded = load_agent("agent.npz")
    assert (
        loaded.predict(SEEN, deterministic=True)[0] == first.predict(SEEN, None, None, True)[0]
    ).all()
    loaded.set_env(env := make("bar"))
    assert loaded.learn(320).num_timesteps >= 704
    assert record(env)[0][0][3] == 13


def test_dqn_explores_again_and_forgets_old_transitions_in_a_new_test():
    agent = make_agent("dqn", make(), 0).learn(150)
    agent.set_env(make("bar"))
    rates = []
    agent.learn(100, lambda step, _: rates.append(step["self"].exploration_rate) or True)
    assert max(rates) > 0.8
    assert agent.model.replay_buffer.size() == 100


@pytest.mark.parametrize(
    "name", ["reinforce", "hill-climbing", "q-learning", "situation-memory", "ppo", "wall-follower"]
)
def test_baselines_solve_a_small_board(name):
    env = make(".....\n.###.\n.....\n..S..")
    make_agent(name, env, 0).learn(4000 if name == "ppo" else 20_000)
    runs = env.log.drain()[0][-30:]
    assert np.median(runs["steps"]) <= 1.5 * env.board.shortest


def test_q_learning_backs_up_by_the_book():
    values = {"learning_rate": 0.5, "gamma": 0.9, "trace_decay": 0.5, "epsilon": 1, "initial": 0}
    env = make("S..G", history=1)
    agent = make_agent("q-learning", env, 0, **values)
    steps = []
    agent.learn(400, lambda step, _: steps.append(step))
    table, traces, state = np.zeros((4, 4)), np.zeros((4, 4)), 0
    last_end = max(i for i, step in enumerate(steps) if "is_success" in step["info"])
    for step in steps[: last_end + 1]:
        ended, after = "is_success" in step["info"], [0, 1, 1, 3][step["info"]["position"][1]]
        traces[state, step["action"]] = 1
        target = step["reward"] + (0 if ended else 0.9 * table[after].max())
        table += 0.5 * (target - table[state, step["action"]]) * traces
        traces, state = traces * 0.45 * (not ended), 0 if ended else after
        traces[traces < 0.01] = 0
    again = make_agent("q-learning", make("S..G", history=1), 0, **values).learn(last_end + 1)
    found = again.mind["values"][again.mind["keys"] > 0]
    np.testing.assert_allclose(sorted(found.tolist()), sorted(table[:2].tolist()))


@pytest.mark.parametrize("name", AGENTS)
def test_search_spaces_hold_valid_values(name):
    typed = parameters_class(name, agent_class(name))
    for key, options in typed.search_space.items():
        for value in options if isinstance(options, list) else options[:2]:
            assert getattr(typed.checked({key: value}), key) == value
    assert typed.first_trial.keys() <= typed.search_space.keys()
