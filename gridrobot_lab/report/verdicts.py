"""Verdicts on claims. "No" needs evidence against, just as "yes" needs evidence for."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gridrobot_lab.results.statistics import Estimate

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


def above(found: Estimate, mark: float) -> str:
    """Whether an interval lies above a mark. Without an interval, that is undecided."""
    return YES if found.low > mark else NO if found.high < mark else UNDECIDED


def below(found: Estimate, mark: float) -> str:
    return YES if found.high < mark else NO if found.low > mark else UNDECIDED


def all_of(verdicts: Iterable[str]) -> str:
    """Of a claim that needs each of these: one failure refutes it."""
    found = set(verdicts)
    return NO if NO in found else YES if found == {YES} else UNDECIDED


def over_cases(verdicts: Iterable[str]) -> str:
    """Of a claim about several cases, each with a verdict of its own."""
    found = set(verdicts)
    return IN_PART if {YES, NO} <= found else all_of(found)
