"""Other libraries' training loops learn on the environment."""

import gymnasium as gym
import numpy as np
import pytest
import torch

import gridrobot_env  # noqa: F401

BOARD = ".....\n.###.\n..S..\n"


def network():
    torch.manual_seed(0)
    layer = torch.nn.Linear(20, 4)
    return layer, torch.optim.Adam(layer.parameters(), 0.05)


def improve(optimiser, log_chances, rewards, dones):
    """One step of policy gradient on a rollout, given by step and environment."""
    returns, later = torch.zeros_like(rewards), 0
    for step in reversed(range(len(rewards))):
        returns[step] = later = rewards[step] + 0.8 * later * ~dones[step]
    optimiser.zero_grad()
    (-log_chances * (returns - returns.mean())).mean().backward()
    optimiser.step()


def test_a_loop_in_cleanrls_manner():
    native = gym.make_vec("GridRobot-v0", 32, board=BOARD, max_steps=20)
    envs = gym.wrappers.vector.RecordEpisodeStatistics(native)
    (policy, optimiser), seen = network(), envs.reset(seed=0)[0]
    for _ in range(60):
        rollout = []
        for _ in range(20):
            choice = torch.distributions.Categorical(logits=policy(torch.from_numpy(seen)))
            actions = choice.sample()
            seen, rewards, terminated, truncated, _ = envs.step(actions.numpy())
            dones = torch.tensor(terminated | truncated)
            rollout.append((choice.log_prob(actions), torch.tensor(rewards), dones))
        improve(optimiser, *map(torch.stack, zip(*rollout, strict=True)))
    assert np.mean(envs.length_queue) < 6  # the shortest path is 4, and a random walk takes 16


@pytest.mark.filterwarnings("ignore")
def test_torchrls_batched_environment():
    gym_envs = pytest.importorskip("torchrl.envs.libs.gym")
    world = {"board": BOARD, "max_steps": 20}
    singles = gym.make_vec("GridRobot-v0", 2, "sync", {"autoreset_mode": "SameStep"}, **world)
    assert (
        gym_envs.GymWrapper(singles).rollout(30, break_when_any_done=False)["next", "bumped"].any()
    )

    native = gym.make_vec("GridRobot-v0", 8, autoreset_mode="SameStep", **world)
    env, (policy, optimiser) = (
        gym_envs.GymWrapper(native, categorical_action_encoding=True),
        network(),
    )
    env.set_seed(0)

    def choice(data):
        return torch.distributions.Categorical(logits=policy(data["observation"]))

    def act(tensordict):
        return tensordict.set("action", choice(tensordict).sample())

    for _ in range(40):
        with torch.no_grad():
            data = env.rollout(20, act, break_when_any_done=False)
        outcome = (data["next", key][..., 0].T for key in ("reward", "done"))
        improve(optimiser, choice(data).log_prob(data["action"]).T, *outcome)
    assert data["next", "terminated"].sum() > 8 * 20 / 7
