"""The agents `levin` and `adaptive-levin`."""

import zlib
from typing import ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from agents.base import RuleAgent
from agents.mind import with_attributes
from agents.search.enumeration import LAST_PHASE, LONGEST_ALLOWANCE, uniform_matrix
from agents.search.levin import ADAPTIVE, LEVIN, search_anew
from agents.search.programs import codes_at, listing
from agents.search.stack import Checkpoint, check_range, check_stack, survivors
from agents.training import Env
from gridrobot_env.single import GridRobotEnv


class LevinAgent(RuleAgent):
    """Tries programs, short and quick ones first, and keeps to the first that arrives."""

    RULE = LEVIN
    GRID_ONLY: ClassVar = True

    def prepare(self) -> None:
        self.mind["matrix"] = uniform_matrix(self.parameters.max_length)
        self._search_anew()

    def _search_anew(self) -> None:
        search_anew(with_attributes(self._minds)[0])

    def check_env(self, env: Env) -> None:
        super().check_env(env)
        if env.has_wrapper_attr("_max_episode_steps"):
            raise ValueError(
                f"{self.rule.name} cannot tell a run that TimeLimit ended from one that arrived: "
                "give the environment max_steps in place of max_episode_steps"
            )

    def set_env(self, env: Env) -> None:
        """A search under way goes on if the board is the same, and starts over on another."""
        super().set_env(env)
        board = cast(GridRobotEnv, env.unwrapped).board
        mark = zlib.crc32(board.cells + repr(board.layouts).encode())
        if mark != self.mind["board"] and self.searching and self.mind["trials"]:
            self._search_anew()
        self.mind["board"] = mark

    @property
    def searching(self) -> bool:
        return bool(self.mind["searching"])

    @property
    def program(self) -> list[int]:
        """The codes of the last program found, which frozen runs use. Empty before the first."""
        return list(self.mind["found"][: self.mind["found_length"]].tolist())

    @property
    def search_steps(self) -> int:
        """The environment's steps in the finished trials of the latest search."""
        return int(self.mind["search_steps"])

    @property
    def matrix(self) -> NDArray[np.float64]:
        """A copy of M. A row has the chances of 9 instructions, of 6 times, and of the targets."""
        return np.array(self.mind["matrix"])

    def describe(self) -> str:
        trials, steps, program = int(self.mind["trials"]), self.search_steps, listing(self.program)
        if not self.searching:
            return f"Found in trial {trials:,}, after {steps:,} steps:\n{program}"
        earlier = f"\nThe last program that worked:\n{program}" if program else ""
        return f"Searching: in trial {trials + 1:,}, after {steps:,} steps.{earlier}"

    def check_loaded(self) -> None:
        mind, length = self.mind, self.parameters.max_length
        check_range(mind, "trial_length", 1, length)
        check_range(mind, "found_length", 0 if self.searching else 1, length)
        check_range(mind, "allowance", 1, LONGEST_ALLOWANCE)
        check_range(mind, "phase", 1, LAST_PHASE)
        for name in ("matrix", "ranked_chances"):
            check_range(mind, name, 0, 1 + 1e-9)
        limits = np.array([codes_at(address) for address in range(length)])
        for name in ("trial", "found", "trial_ranks", "ranked_codes"):
            if not ((mind[name].T >= 0) & (limits > mind[name].T)).all():
                raise ValueError(f"the file is damaged: {name} holds an impossible instruction")


class AdaptiveLevinAgent(LevinAgent):
    """Levin search that makes each solution's instructions likelier, perhaps under the stack."""

    RULE = ADAPTIVE

    @property
    def survivors(self) -> list[Checkpoint]:
        """The adaptations that the stack holds."""
        return survivors(self.mind)

    def check_loaded(self) -> None:
        super().check_loaded()
        check_stack(self.mind)
