"""Train Stable-Baselines3's PPO on two boards in a row. Needs the extra `baselines`."""

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from gridrobot_env.sb3 import make_vec_env

model = PPO("MlpPolicy", make_vec_env(n_envs=8, seed=0), n_steps=32, batch_size=256, seed=0)
for board in ("open", "bar"):
    model.set_env(make_vec_env(n_envs=8, seed=0, board=board))
    model.learn(10_000, reset_num_timesteps=False)
    # Sampled, not greedy: a greedy policy can loop where cells look alike.
    mean, _ = evaluate_policy(model, make_vec_env(seed=1, board=board), deterministic=False)
    print(f"{board}: mean return {mean:.2f}, with sampled actions")
