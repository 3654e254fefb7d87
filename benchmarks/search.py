"""Instructions a second beside FrozenLake8x8-v1's steps, and the memory of a search."""

from collections.abc import Callable
from typing import Any

from timing import SPEEDS, Work, compare, frozen_lake, heading, peak_bytes, row

from agents import make_agent
from agents.search.writing import WritingTask
from gridrobot_env import GridRobotEnv

# No program within reach solves it, so all the time goes into searching.
HARD_MAZE = "maze:rows=39:cols=39"


def counted(mind: Any, advance: Callable[[], Any]) -> Work:
    """Only whole instructions count: not their arguments, and a walk as one whatever its steps."""

    def work() -> int:
        before = int(mind["instructions"])
        advance()
        return int(mind["instructions"]) - before

    return work


def learning(name: str, board: str, steps: int) -> Work:
    agent = make_agent(name, GridRobotEnv(board), seed=0)
    return counted(agent.mind, lambda: agent.learn(steps))


def speeds() -> None:
    task = WritingTask(seed=0)
    heading(*SPEEDS)
    for name, work in {
        "`levin`": learning("levin", HARD_MAZE, 10**7),
        "`adaptive-levin`": learning("adaptive-levin", HARD_MAZE, 10**7),
        "`self-modifying`, `dyna`": learning("self-modifying", "dyna", 2 * 10**6),
        "`self-modifying`, writing": counted(task.mind, lambda: task.run(30_000)),
    }.items():
        compare(f"{name}: instructions", work, "FrozenLake8x8-v1", frozen_lake())


def memory() -> None:
    heading("`max_length`", "Programs tried", "The agent's bytes", "Peak bytes in `learn`")
    for length, steps in ((6, 10**5), (12, 10**5), (24, 10**5), (12, 10**6), (12, 10**8)):
        agent = make_agent("levin", GridRobotEnv(HARD_MAZE), seed=0, max_length=length).learn(1)
        peak = peak_bytes(agent.learn, steps)
        row(length, *(f"{each:,}" for each in (agent.mind["trials"], agent.mind.nbytes, peak)))


if __name__ == "__main__":
    speeds()
    memory()
