"""Verdicts on claims. "No" needs evidence against, just as "yes" needs evidence for."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from gridrobot_lab.results.statistics import LIVES_FOR_A_VERDICT, Estimate


class Verdict(str):
    """The word, and the reason for it where the evidence alone might suggest another."""

    reason = ""

    def because(self, reason: str) -> Self:
        explained = type(self)(self)
        explained.reason = reason
        return explained


YES, NO, IN_PART, UNDECIDED = map(Verdict, ("yes", "no", "in part", "undecided"))
MEANINGS = {
    YES: "the lives support the claim",
    NO: "the lives speak against it",
    IN_PART: "they support some of its cases and speak against others",
    UNDECIDED: "they are too few, too mixed or too short to tell",
}


class Claim(NamedTuple):
    """A row of a study's opening table. `figure` is the name of the figure that pictures it."""

    claim: str
    source: str
    verdict: Verdict | Mapping[str, Verdict]  # one, or one for each agent
    evidence: str
    figure: str
    published: str = ""  # the source's own figures, if the evidence is to stand beside them

    @property
    def verdicts(self) -> Mapping[str, Verdict]:
        return {"": self.verdict} if isinstance(self.verdict, Verdict) else self.verdict

    @property
    def reasons(self) -> list[str]:
        """Each reason once, and after its agents' names unless it is that of all."""
        agents = defaultdict(list)
        for agent, verdict in self.verdicts.items():
            agents[verdict.reason].append(agent)
        return [
            f"{', '.join(names)}: {reason}" if len(agents) > 1 else reason
            for reason, names in agents.items()
            if reason
        ]

    def given(self, lives: int) -> "Claim":
        """Undecided, if there are too few lives for any verdict."""
        if lives >= LIVES_FOR_A_VERDICT:
            return self
        undecided = UNDECIDED.because(f"A verdict needs {LIVES_FOR_A_VERDICT} lives.")
        return self._replace(verdict=dict.fromkeys(self.verdicts, undecided))


def _unsettled(found: Estimate, mark: float, spec: str) -> Verdict:
    if math.isnan(found.low):
        return UNDECIDED.because("The lives that count are too few, or too alike, for an interval.")
    ends = f"{found.low:{spec}} to {found.high:{spec}}"
    return UNDECIDED.because(f"The 95% interval, {ends}, includes {mark:{spec}}.")


def above(found: Estimate, mark: float, spec: str = ".2f") -> Verdict:
    """Whether an interval lies above a mark. `spec` is the format of numbers in the reason."""
    return YES if found.low > mark else NO if found.high < mark else _unsettled(found, mark, spec)


def below(found: Estimate, mark: float, spec: str = ".2f") -> Verdict:
    return YES if found.high < mark else NO if found.low > mark else _unsettled(found, mark, spec)


def within(found: Estimate, centre: float, tolerance: float) -> Verdict:
    low, high = centre - tolerance, centre + tolerance
    verdict = all_of([above(found, low), below(found, high)])
    if verdict == UNDECIDED and not math.isnan(found.low):
        ends = f"{found.low:.2f} to {found.high:.2f}"
        return verdict.because(f"The 95% interval, {ends}, is not all in {low:.2f} to {high:.2f}.")
    return verdict


def any_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Of a claim that needs only one of these. The first that decides it gives the reason."""
    return min(verdicts, key=(YES, UNDECIDED, NO).index)


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Of a claim that needs each of these: one failure refutes it."""
    return min(verdicts, key=(NO, UNDECIDED, YES).index)


def certain(*parts: bool) -> Verdict:
    """Of cases that need no interval: a computation, or a claim that one life would refute."""
    return over_cases(YES if part else NO for part in parts)


def over_cases(verdicts: Iterable[Verdict], cases: str = "cases") -> Verdict:
    """Of a claim about several cases, each with a verdict of its own."""
    found = list(verdicts)
    whole = IN_PART if YES in found and NO in found else all_of(found)
    if len(set(found)) == 1 and len({each.reason for each in found}) == 1:
        return whole
    tally = ", ".join(f"{found.count(each)} {each}" for each in MEANINGS if each in found)
    reason = f"Its {len(found)} {cases}: {tally}."
    if whole == NO and UNDECIDED in found:
        reason += " One no refutes it."
    elif whole == UNDECIDED:
        reason += f" In the first undecided one, {whole.reason[:1].lower()}{whole.reason[1:]}"
    return whole.because(reason)
