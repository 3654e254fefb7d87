"""An agent's steps through some tests, frame by frame."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from agents.runtime.rollout import rollout
from curricula import Test
from gridrobot_env.render.frames import Painter
from gridrobot_env.render.paint import Image
from gridrobot_env.runlog import RunLog, Trail
from gridrobot_env.single import GridRobotEnv
from gridrobot_env.support.checks import InputError
from gridrobot_env.world import CELLS, Robot, action_of, advance, begin_at
from gridrobot_lab.experiment.intervening import intervene
from gridrobot_lab.experiment.variants import Variant


class Show:
    """The agent learns on the way, unless it is frozen. With its `variant`, tests can intervene."""

    def __init__(
        self,
        agent: Any,
        tests: Sequence[Test],
        frozen: bool,
        variant: Variant | None = None,
        greedy: bool = False,
        seed: int = 0,
    ) -> None:
        if greedy and not frozen:
            raise InputError("only a saved agent can be greedy: one that learns must explore")
        self.agent, self.frozen, self.greedy, self.variant = agent, frozen, greedy, variant
        self._steps = self._walk(tests, seed)
        self.over = self._skipping = False
        self.advance(1)

    def _walk(self, tests: Sequence[Test], seed: int) -> Iterator[None]:
        for self.test in tests:
            self._painter, env = Painter(self.test.task), self.test.make_env()
            env.reset(seed=seed)
            self._run, learns = 0, self.test.learn and not self.frozen
            if not self.frozen:
                self.agent.set_env(env)
            if self.variant is not None:
                intervene(self.agent, self.variant, self.test, seed)
            for trail in self._learning(env) if learns else self._acting(env):
                self._run += 1
                yield from self._retrace(trail)
                if self._skipping:
                    break
            self._skipping = False

    def _learning(self, env: GridRobotEnv) -> Iterator[Trail]:
        """Runs come from the log, so any agent can be watched, also one with many environments."""
        log = env.logs.scorers = RunLog(paths=True)
        piece = 100 if hasattr(self.agent, "rule") else 2000
        # On a large board the first run may outlast the budget, in each of 8 environments.
        longest = env.max_steps + env.settings.reward_delay
        for first in range(0, max(self.test.steps, 8 * longest), piece):
            if (left := self.test.steps - first) <= 0 and self._run:
                return
            self.agent.learn(left if 0 < left < piece else piece)
            yield from log.drain()[1]

    def _acting(self, env: GridRobotEnv) -> Iterator[Trail]:
        while env.steps_taken < self.test.steps or self._run < (self.test.runs or 0):
            rollout(self.agent, [env], [None], self.greedy)
            yield env.trail

    def _retrace(self, trail: Trail) -> Iterator[None]:
        """Make a recorded run again. With the same random stream, it senses the same noise."""
        task, self._moves = self.test.task, bytearray()
        self._robot = Robot(stream=trail.origin, runs=self._run)
        begin_at(task.terrain, task.rules, self._robot, trail.layout, trail.start or 0, 0)
        yield
        for move in trail.record:
            if self._skipping:
                return
            advance(task.terrain[CELLS], task.rules, self._robot, action_of(move))
            self._moves.append(move)
            yield

    def advance(self, steps: int) -> None:
        self.over = sum(1 for _ in islice(self._steps, steps)) < steps or self.over

    def skip_test(self) -> None:
        self._skipping = True
        self.advance(1)

    def frame(self, state: str = "") -> Image:
        if not hasattr(self, "_robot"):
            raise InputError("the agent finished no run on the environment that it was given")
        note = f"{self.test.name[:16]}, run {self._run}{state}"
        return self._painter.frame(self._robot, self._moves, note)
