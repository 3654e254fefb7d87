"""Seeds, and the global random generators that other people's code draws from."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gridrobot_env.support.checks import whole

# The generators belong to the process, so its threads must take turns.
_TURN = threading.RLock()


def streams_of(seed: int | None, count: int) -> list[int]:
    """Independent 62-bit seeds."""
    sequence = np.random.SeedSequence(None if seed is None else whole("seed", seed, 0, 2**128))
    return [int(word) >> 2 for word in sequence.generate_state(count, np.uint64)]


class GlobalStreams:
    """Inside `use`, NumPy's, Python's and torch's global generators are this object's own."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._states: list[Any] = [
            np.random.RandomState(seed % 2**32).get_state(),
            random.Random(seed).getstate(),
            None,
        ]

    def _swap(self, torch: Any) -> None:
        own = self._states
        self._states = [np.random.get_state(), random.getstate(), own[2]]
        np.random.set_state(own[0])
        random.setstate(own[1])
        if torch is not None:
            self._states[2] = torch.get_rng_state()
            first = own[2] is None
            torch.set_rng_state(
                torch.Generator().manual_seed(self._seed).get_state() if first else own[2]
            )

    @contextmanager
    def use(self) -> Iterator[None]:
        with _TURN:
            self._swap(torch := sys.modules.get("torch"))
            try:
                yield
            finally:
                self._swap(torch)
