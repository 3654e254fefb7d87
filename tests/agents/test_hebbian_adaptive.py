from types import SimpleNamespace

import gymnasium as gym
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import gridrobot_lab
from agents import make_agent
from gridrobot_env import GridRobotEnv
from gridrobot_env.world import draw


def make(seed, board="alternatives"):
    env = GridRobotEnv(board, max_steps=60, slip=0.05)
    env.reset(seed=seed)
    return env


def twin(env, stream, steps, p):
    """The rule as the manual gives it. It reads observations, bumps, rewards and nothing else."""
    weights, trace, random = np.zeros((4, 21)), np.zeros((4, 21)), SimpleNamespace(stream=stream)
    seen, last, length, usual, spread = env.reset()[0], np.zeros(4), 0, None, 0
    for _ in range(steps):
        x = np.append((seen > 0) * np.repeat(p.recency ** np.arange(5), 4), p.constant)
        potentials = weights @ x + p.persistence * last
        chances = np.exp(potentials - potentials.max())
        chances /= chances.sum()
        winner = np.searchsorted(np.cumsum(chances), draw(random) / 2**62, "right")
        seen, reward, terminated, truncated, info = env.step(winner)
        won, length = np.eye(4)[winner], length + 1
        rate = p.bump_rate if info["bumped"] else p.fatigue + p.doubt * (1 - chances[winner])
        weights[:, :20] -= rate * np.outer(won - p.blind_centre * chances, x[:20])
        trace += np.outer(won - p.trace_centre * chances, x)
        last = 0 * won if info["bumped"] else won
        if terminated or truncated:
            cost = 60 * (1 - reward)
            usual = cost if usual is None else usual
            gain = usual - cost
            spread += p.spread_rate * (abs(gain) - spread)
            signal = p.a2 / length * max(gain, 0) / (spread + usual / 1000)
            weights *= (1 - p.leak) * (1 - p.forgetting * truncated)
            weights += signal * trace / (1 + p.saturation * np.abs(trace))
            usual -= p.mean_rate * gain
            seen, last, length, trace = env.reset()[0], 0 * won, 0, 0 * trace
    return weights


@settings(max_examples=20)
@given(
    st.integers(0, 999),
    st.fixed_dictionaries(
        {
            "a2": st.floats(0, 30),
            "persistence": st.floats(0, 5),
            "forgetting": st.floats(0, 0.5),
            "recency": st.floats(0.5, 1),
            "doubt": st.floats(0, 0.3),
        }
    ),
)
def test_the_rule_agrees_with_its_numpy_twin(seed, values):
    agent = make_agent("hebbian-adaptive", make(seed), seed, **values)
    expected = twin(make(seed), int(agent.mind["stream"]), 600, agent.parameters)
    np.testing.assert_allclose(agent.learn(600).weights, expected, atol=1e-6)


def test_it_is_not_told_when_the_test_changes():
    told, untold = (make_agent("hebbian-adaptive", make(0, "bar"), 0) for _ in range(2))
    for agent in (told, untold):
        agent.learn(3000)
    told.set_env(make(1, "trap"))
    untold.env.set_board("trap")
    untold.env.reset(seed=1)
    assert (told.learn(3000).weights == untold.learn(3000).weights).all()


def test_it_learns_the_six_tests_almost_perfectly():
    summary = gridrobot_lab.run("hebbian-adaptive", lives=100, workers=1, report=False).summary
    assert summary["score"].mean() < 1.07
    assert summary["passed"].mean() > 0.99


def test_it_learns_to_balance_a_pole():
    returns = []
    for seed in range(5):
        env = gym.wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1"), buffer_length=30)
        make_agent("hebbian-adaptive", env, seed).learn(50_000)
        returns.append(np.mean(env.return_queue))
    assert np.median(returns) > 150  # a random policy gets 22
