"""What the deep baselines add to Stable-Baselines3."""

import gymnasium as gym
import pytest
import torch
from sb3_contrib.ppo_recurrent import MlpLstmPolicy

from agents import load_agent, make_agent
from agents.baselines.deep_lstm import WholeSequencePolicy
from gridrobot_env import GridRobotEnv

CHANGED = "sb3-contrib has changed: revise or remove WholeSequencePolicy"


def make():
    return GridRobotEnv("bar", max_steps=7)


@pytest.mark.parametrize("starts", [[], [(0, 0), (2, 0)], [(0, 0), (1, 3)]])
def test_whole_sequences_give_the_librarys_outputs_states_and_gradients(starts):
    torch.manual_seed(0)
    lstm, features = torch.nn.LSTM(5, 6), torch.randn(3 * 4, 5)
    states, flags = (torch.randn(1, 3, 6), torch.randn(1, 3, 6)), torch.zeros(3, 4)
    for start in starts:
        flags[start] = 1

    def results(policy):
        outputs, after = policy._process_sequence(features, states, flags.flatten(), lstm)
        return outputs, after, torch.autograd.grad(outputs.square().sum(), list(lstm.parameters()))

    torch.testing.assert_close(
        results(WholeSequencePolicy), results(MlpLstmPolicy), msg=lambda m: f"{CHANGED}\n{m}"
    )


def test_recurrent_ppo_trains_on_whole_sequences():
    values = {"n_steps": 25, "batch_size": 200, "n_epochs": 1}
    agent, lengths = make_agent("recurrent-ppo", make(), 0, **values), []
    lstm = agent.model.policy.lstm_actor
    lstm.register_forward_hook(lambda _, inputs, __: lengths.append(len(inputs[0])))
    agent.learn(200)
    assert lengths[-1] == 7, CHANGED


@pytest.mark.parametrize("critic", [False, True])
def test_the_lstm_is_built_and_stored_as_asked(critic):
    values = {"lstm_hidden_size": 5, "enable_critic_lstm": critic}
    make_agent("recurrent-ppo", make(), 0, **values).save("agent.npz")
    policy = load_agent("agent.npz").model.policy
    assert policy.lstm_actor.hidden_size == 5
    assert (policy.lstm_critic is not None) == critic


def test_one_environment_lengthens_rollouts_but_not_dqns_returns():
    dqn = make_agent("dqn", gym.Wrapper(make()), 0, train_freq=5, n_steps=3).model
    assert (dqn.n_envs, dqn.train_freq.frequency, dqn.n_steps) == (1, 40, 3)
    assert make_agent("a2c", gym.Wrapper(make()), 0, n_steps=3).model.n_steps == 24
