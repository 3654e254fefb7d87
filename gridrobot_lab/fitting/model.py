"""An agent as a model of a subject: with any values, it goes through the subject's tests."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from agents.protocol import Env
from agents.rule import NO_ACTION, Matrix
from agents.runtime.recording import Recording
from curricula import Curriculum
from gridrobot_env.support.checks import InputError, naming
from gridrobot_lab.experiment.intervening import change_parameters, make_lesion
from gridrobot_lab.experiment.rehearsal import rehearse
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.fitting.behaviour import Subject, Visit
from gridrobot_lab.fitting.bounds import Bounds
from gridrobot_lab.fitting.followers import Follower, FollowingClass, follower_of

_IMPOSSIBLE = -1e20  # a rule may bar a move by a huge potential, in the place of an infinite one

Values = Mapping[str, float]


@dataclass(frozen=True)
class Model:
    """`seed` fixes whatever the agent draws besides its actions, and the lesions."""

    variant: Variant
    curriculum: Curriculum
    seed: int
    free: Mapping[str, Bounds] = field(default_factory=dict)  # the parameters to be fitted

    def variant_with(self, values: Values) -> Variant:
        parameters = self.variant.parameters | dict(values)
        return replace(self.variant, parameters=parameters) if values else self.variant

    def check(self, values: Values) -> None:
        """Raise `InputError` unless the agent can follow a subject, with these values."""
        variant = self.variant_with(values)
        rehearse(variant, self.curriculum)
        with naming(f"{variant.label} cannot be fitted"), variant.generators(self.seed)():
            follower_of(variant.make(self.curriculum.tests[0].make_env(), 0)).check_follows()

    @cached_property
    def stretch_of(self) -> list[range]:
        """For each test, the tests that one agent takes with it."""
        return [stretch for stretch in self.curriculum.stretches for _ in stretch]

    @cached_property
    def _has_changes(self) -> bool:
        return any(test.set for test in self.curriculum.tests)

    def life(
        self, values: Values, visits: Sequence[Visit], env_for: Callable[[Visit], Env], acts: bool
    ) -> Iterator[Follower]:
        """For each visit, the agent as it enters that test.

        Unless it `acts`, a built-in agent needs no new environment, which takes as long to check
        as a visit does to replay. `check` has tried them all.
        """
        needs_env = acts or self._has_changes or self.variant.has_users_code
        variant, tests = self.variant_with(values), self.curriculum.tests
        agent, stretch = None, None
        for visit in visits:
            env, stage = env_for(visit), visit.stage
            if agent is None or stretch != self.stretch_of[stage]:
                agent, stretch = follower_of(variant.make(env, self.seed)), self.stretch_of[stage]
            elif needs_env or isinstance(agent, FollowingClass):
                agent.set_env(env)
            else:
                agent.drop_run()
            if self._has_changes:
                change_parameters(agent, variant, tests[: stage + 1])
            make_lesion(agent, variant, tests[stage], self.seed + stage)
            yield agent


class Replay:
    """One subject's moves, which are put through a model again and again."""

    def __init__(self, model: Model, subject: Subject) -> None:
        self._model, self._subject = model, subject
        tests, visits = model.curriculum.tests, subject.visits
        self._envs = {visit.stage: tests[visit.stage].make_env() for visit in visits}
        self._recordings = [Recording(tests[s].task, subject.moves[rows]) for s, rows in visits]
        self._found = np.zeros((len(subject.moves), 4))

    def log_chances(self, values: Values) -> Matrix:
        """Of each action at each row, and 0 where a run ends. The next call overwrites them."""
        model, visits = self._model, self._subject.visits
        with model.variant.generators(model.seed)():
            agents = model.life(values, visits, lambda visit: self._envs[visit.stage], acts=False)
            for agent, visit, recording in zip(agents, visits, self._recordings, strict=True):
                agent.follow(recording, self._found[visit.rows])
        if np.isnan(self._found.max(initial=0)):
            raise InputError("its chances became NaN")
        return self._found


def log_likelihood_of(model: Model, subjects: Sequence[Subject]) -> list[float]:
    """An impossible choice counts as one with the smallest chance that a float can hold."""
    totals = []
    for subject in subjects:
        actions = subject.moves["action"]
        with naming(f"{model.variant.label}, on the subject {subject.name!r}"):
            found = Replay(model, subject).log_chances({})
        chosen = np.take_along_axis(found, actions[:, None], 1)[actions != NO_ACTION]
        chosen[chosen < _IMPOSSIBLE] = np.log(np.finfo(float).tiny)
        totals.append(float(chosen.sum()))
    return totals
