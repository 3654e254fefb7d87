"""The parameters of the Stable-Baselines3 baselines, under SB3's names. Needs no torch."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from agents.parameters import Positive, Range, Rate, Share
from agents.runtime.coding import Coding

Count = Annotated[int, Field(ge=1, le=10**7)]


class DeepParameters(Coding):
    n_envs: int = Field(1, ge=1, le=8, description="environments that share the budget")
    layers: int = Field(2, ge=0, le=16, description="hidden layers")
    width: int = Field(64, ge=1, le=4096, description="units in a hidden layer")
    activation: Literal["Tanh", "ReLU"] = "Tanh"
    gamma: Share = 0.99
    weight_decay: Rate = Field(0.0, description="if not 0, the optimiser is AdamW with this decay")

    def on_one_environment(self) -> Self:
        """The same rollouts, for an environment that cannot be copied."""
        longer = {k: v * self.n_envs for k, v in self if k in ("n_steps", "train_freq")}
        return self.model_copy(update={"n_envs": 1, **longer})

    def policy_arguments(self) -> dict[str, Any]:
        return {}

    def algorithm_arguments(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(DeepParameters.model_fields) - {"gamma"})


class A2CParameters(DeepParameters):
    learning_rate: Positive = 7e-4
    n_steps: Count = 5
    gae_lambda: Share = 1.0
    ent_coef: Rate = 0.0
    vf_coef: Rate = 0.5
    max_grad_norm: Positive = 0.5

    search_space: ClassVar = {
        "learning_rate": Range(1e-4, 1e-2, log=True),
        "n_envs": [1, 4, 8],
        "n_steps": [5, 10, 25],
        "ent_coef": Range(1e-4, 0.1, log=True),
        "gamma": Range(0.9, 1),
    }


class RecurrentPPOParameters(A2CParameters):
    learning_rate: Positive = 3e-4
    n_steps: int = Field(128, ge=2, le=10**7)
    batch_size: int = Field(128, ge=2, le=10**7)
    n_epochs: Count = 10
    gae_lambda: Share = 0.95
    clip_range: Positive = 0.2
    normalize_advantage: bool = True


class PPOParameters(RecurrentPPOParameters):
    silent_free: bool = True
    recency: Share = 0.746
    n_envs: int = Field(8, ge=1, le=8, description="environments that share the budget")
    layers: int = Field(1, ge=0, le=16, description="hidden layers")
    gamma: Share = 0.872
    weight_decay: Rate = 1.19
    learning_rate: Positive = 0.00467
    n_steps: int = Field(25, ge=2, le=10**7)
    gae_lambda: Share = 0.961
    ent_coef: Rate = 0.00852
    batch_size: int = Field(200, ge=2, le=10**7)
    n_epochs: Count = 4
    clip_range: Positive = 0.298

    # With 8 environments these rollouts divide a budget of 20,000, and the batches divide them.
    search_space: ClassVar = {
        "recency": Range(0.7, 0.95),
        "learning_rate": Range(3e-3, 1.5e-2, log=True),
        "n_steps": [25, 50],
        "batch_size": [100, 200],
        "n_epochs": [4, 6],
        "gamma": Range(0.82, 0.95),
        "gae_lambda": Range(0.8, 1),
        "clip_range": Range(0.12, 0.35),
        "ent_coef": Range(5e-3, 0.06, log=True),
        "weight_decay": Range(0.3, 2.5, log=True),
        "width": [64, 128],
        "activation": ["Tanh", "ReLU"],
    }
    first_trial: ClassVar = {
        "recency": 0.85,
        "learning_rate": 0.008,
        "n_steps": 25,
        "batch_size": 200,
        "n_epochs": 4,
        "gamma": 0.88,
        "gae_lambda": 0.95,
        "clip_range": 0.2,
        "ent_coef": 0.02,
        "weight_decay": 1.0,
        "width": 64,
        "activation": "Tanh",
    }


class DQNParameters(DeepParameters):
    activation: Literal["Tanh", "ReLU"] = "ReLU"
    learning_rate: Positive = 1e-4
    buffer_size: Count = 1_000_000
    learning_starts: int = Field(100, ge=0)
    batch_size: Count = 32
    train_freq: Count = 4
    target_update_interval: Count = 10_000
    exploration_fraction: Annotated[float, Field(gt=0, le=1)] = 0.1
    exploration_final_eps: Share = 0.05

    search_space: ClassVar = {
        "learning_rate": Range(1e-4, 1e-2, log=True),
        "target_update_interval": [100, 500, 2000],
        "exploration_fraction": Range(0.05, 0.6),
        "exploration_final_eps": Range(0.005, 0.1, log=True),
        "gamma": Range(0.85, 1),
    }

    def hints(self) -> list[str]:
        return ["when the test changes (ε restarts, and the replay buffer is emptied)"]
