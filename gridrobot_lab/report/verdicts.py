"""Verdicts on claims. "No" needs evidence against, just as "yes" needs evidence for."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gridrobot_lab.results.statistics import LIVES_FOR_A_VERDICT, Estimate

YES, NO, IN_PART, UNDECIDED = "yes", "no", "in part", "undecided"
MEANINGS = {
    YES: "the lives support the claim",
    NO: "the lives speak against it",
    IN_PART: "they support some of its cases and speak against others",
    UNDECIDED: "they are too few, or too mixed, to tell",
}


class Claim(NamedTuple):
    """A row of a study's opening table. `figure` is the name of the figure that pictures it."""

    claim: str
    verdict: str | Mapping[str, str]  # one, or one for each agent
    evidence: str
    figure: str

    def given(self, lives: int) -> "Claim":
        """Undecided, if there are too few lives for any verdict."""
        if lives >= LIVES_FOR_A_VERDICT:
            return self
        own = self.verdict
        verdict = UNDECIDED if isinstance(own, str) else dict.fromkeys(own, UNDECIDED)
        return self._replace(verdict=verdict)


def above(found: Estimate, mark: float) -> str:
    """Whether an interval lies above a mark. Without an interval, that is undecided."""
    return YES if found.low > mark else NO if found.high < mark else UNDECIDED


def below(found: Estimate, mark: float) -> str:
    return YES if found.high < mark else NO if found.low > mark else UNDECIDED


def within(found: Estimate, centre: float, tolerance: float) -> str:
    return all_of([above(found, centre - tolerance), below(found, centre + tolerance)])


def any_of(verdicts: Iterable[str]) -> str:
    """Of a claim that needs only one of these."""
    found = set(verdicts)
    return YES if YES in found else NO if found == {NO} else UNDECIDED


def all_of(verdicts: Iterable[str]) -> str:
    """Of a claim that needs each of these: one failure refutes it."""
    found = set(verdicts)
    return NO if NO in found else YES if found == {YES} else UNDECIDED


def over_cases(verdicts: Iterable[str]) -> str:
    """Of a claim about several cases, each with a verdict of its own."""
    found = set(verdicts)
    return IN_PART if {YES, NO} <= found else all_of(found)
