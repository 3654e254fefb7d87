"""The search study's budgets, which may be scaled down, and its file `claims.json`."""

import math

import numpy as np

import curricula
from curricula import Curriculum
from gridrobot_lab.report.verdicts import NO, UNDECIDED, YES, Verdict
from gridrobot_lab.results.folder import write_json
from gridrobot_lab.studies.study import Study


class Searches(Study):
    def __init__(self, lives: int, seed: int, scale: float = 1.0) -> None:
        super().__init__("search", "Incremental search", lives, seed, scale=scale)
        sequences = (np.random.SeedSequence([seed, life]) for life in range(lives))
        self.seeds = [int(each.generate_state(1)[0]) >> 2 for each in sequences]
        self.scale = scale

    def scaled(self, budget: int) -> int:
        return math.ceil(budget * self.scale)

    def curriculum(self, name: str) -> Curriculum:
        """A built-in one, whose tests share one budget."""
        own = curricula.load(name)
        return own.changed(self.scaled(own.tests[0].steps))

    def unless_shortened(self, verdict: Verdict, doubted: tuple[Verdict, ...] = (NO,)) -> Verdict:
        """Undecided in place of the outcomes that the full budget might have overturned."""
        reason = f"The lives had only {self.scale:g} of the budget that the claim needs."
        return UNDECIDED.because(reason) if verdict in doubted and self.scale < 1 else verdict


def write_claims(searches: Searches) -> None:
    entries = [
        {
            "claim": claim.claim,
            "source": claim.source,
            "published": claim.published,
            "ours": claim.evidence,
            "verdict": verdict,
            "figure": claim.figure,
            "reason": verdict.reason,
            "holds": verdict == YES,
        }
        for claim in searches.claims
        for verdict in claim.verdicts.values()
    ]
    write_json(searches.folder / "claims.json", entries)
