"""`GridRobot-v0` as a single Gymnasium environment."""

from functools import cache
from operator import index
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from gridrobot_env.catalogue import BoardLike, make_board
from gridrobot_env.runlog import RunLog, Trail
from gridrobot_env.settings import RENDER_MODES, Settings, check_render_mode
from gridrobot_env.viewer import FPS, Viewer
from gridrobot_env.world import BITS, BUMP, SITUATIONS, Robot, advance, log_row, restart

if TYPE_CHECKING:
    from gridrobot_env.board import Board

Observation = NDArray[np.int8]

_SITUATIONS = [row.tobytes() for row in SITUATIONS]


class _Observations(dict[int, Observation]):
    """The observations of recent histories. Copying one is quicker than building it."""

    def __init__(self, ages: int) -> None:
        self._shifts = range(0, 4 * ages, 4)

    def __missing__(self, history: int) -> Observation:
        if len(self) >= 1 << 15:
            self.clear()
        codes = [_SITUATIONS[history >> shift & 15] for shift in self._shifts]
        self[history] = observation = np.frombuffer(b"".join(codes), np.int8)
        return observation

    def __reduce__(self) -> tuple[Any, ...]:
        return _observations, (len(self._shifts),)


@cache
def _observations(ages: int) -> _Observations:
    return _Observations(ages)


def _checked(action: Any) -> int:
    try:
        if 0 <= (number := index(action)) < 4:
            return number
    except TypeError:
        pass
    raise ValueError(f"an action is 0 (forth), 1 (right), 2 (back) or 3 (left), not {action!r}")


def stream_from(generator: np.random.Generator) -> int:
    return generator.bit_generator.random_raw() & BITS


class GridRobotEnv(gym.Env[Observation, Any]):
    """A robot among obstacles, which senses its four neighbours and remembers a few steps.

    ## Action space
    `Discrete(4)`: 0 forth (up), 1 right, 2 back, 3 left. A move into a wall or off the board is a
    bump: it costs a step, the robot stays, and the history still shifts.

    ## Observation space
    `Box(-1, 1, (4 * history,), int8)`: the newest situation first, each in action order, +1 for
    occupied and -1 for free. Slots not yet filled read free.

    ## Rewards
    `"delayed"`: `1 - steps / max_steps` on arrival, else 0. `"dense"`: `-1 / max_steps` a step.

    ## Episode end
    Terminated on a goal cell. Truncated after `max_steps`, unless that step arrives.

    ## Information
    `position` and `shortest` on reset; `position` and `bumped` on each step; `is_success` on a
    run's last step.

    ## Arguments
    - `board`: a built-in name, a path, board text, a generator's spec or a `Board`.
    - `history`: situations seen, 1 to 15.
    - `max_steps`: by default 100, or six times the shortest path if that is more.
    - `reward`: `"delayed"` or `"dense"`.
    - `bump_penalty`: taken off the reward at each bump.
    - `sensor_noise`: the chance that a sensor reads wrong.
    - `slip`: the chance that a move goes a random one of the four ways.
    - `render_mode`: `"human"`, `"rgb_array"` or `"ansi"`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": FPS}  # noqa: RUF012

    def __init__(
        self,
        board: BoardLike = "bar",
        history: int = 5,
        max_steps: int | None = None,
        reward: str = "delayed",
        bump_penalty: float = 0.0,
        sensor_noise: float = 0.0,
        slip: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        self.settings = Settings(history, max_steps, reward, bump_penalty, sensor_noise, slip)
        self.render_mode = check_render_mode(render_mode)
        self.observation_space = self.settings.observation_space()
        self.action_space = gym.spaces.Discrete(4)
        self.rules = self.settings.rules
        self.robot = Robot()
        self.moves = bytearray()
        self.log: RunLog | None = None
        self._observations = _observations(int(history))
        self.set_board(board)

    @property
    def board(self) -> "Board":
        return self._board

    @property
    def steps_taken(self) -> int:
        return self.robot.earlier + self.robot.steps

    def set_board(self, board: BoardLike) -> None:
        """Change the board. The spaces stay the same; a reset must follow."""
        self._board = make_board(board)
        self._cells = self._board.cells
        self._cut_short()
        self.robot = Robot(self.robot.stream, self.steps_taken, self.robot.runs)
        self.viewer = Viewer(self._board, self.settings.history)

    def start_log(self, paths: bool = False) -> RunLog:
        """From now on, log each finished run, and with `paths` its moves."""
        self.log = RunLog(paths)
        return self.log

    def _cut_short(self) -> None:
        if self.log is not None and self.robot.steps and not self.robot.ended:
            self.log.add([log_row(self.robot)], self.moves)
        self.moves.clear()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        robot = self.robot
        if seed is not None or not robot.runs:
            robot.stream = stream_from(self.np_random)
        self._cut_short()
        restart(self._cells, self._board.layouts, self.rules, robot)
        if self.render_mode == "human":
            self.render()
        info = {
            "position": (robot.row, robot.col),
            "shortest": robot.shortest,
        }
        return self.observation(), info

    def observation(self) -> Observation:
        """What the robot senses and remembers now."""
        return self._observations[self.robot.history].copy()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        robot = self.robot
        if robot.ended:
            raise ResetNeeded("call reset() before the first step and after each run's last")
        if type(action) is not int or action < 0 or action > 3:
            action = _checked(action)
        reward = advance(self._cells, self.rules, robot, action)
        self.moves.append(robot.move)
        info = {"position": (robot.row, robot.col), "bumped": robot.move >= BUMP}
        if self.render_mode == "human":
            self.render()
        if not robot.ended:
            return self._observations[robot.history].copy(), reward, False, False, info
        info["is_success"] = robot.arrived
        if self.log is not None:
            self.log.add([log_row(robot)], self.moves)
        return self.observation(), reward, robot.arrived, not robot.arrived, info

    @property
    def trail(self) -> Trail:
        """The path of the current run."""
        return Trail(self.robot.layout, bytes(self.moves))

    def render(self) -> Any:
        if self.render_mode is not None and not self.robot.limit:
            raise ResetNeeded("call reset() before render()")
        runs = [(self.robot, self.moves)]
        frames = self.viewer.render(self.render_mode, runs, self.metadata["render_fps"])
        return frames[0] if frames else None

    def close(self) -> None:
        self.viewer.close()
