"""How every study runs its lives, states its claims and lays out its page.

A study is a list of sections. Each takes the `Study`, runs the lives that it needs, draws a
picture of them, and then states the claims that the picture shows.
"""

import platform
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from gridrobot_env.support.files import Place
from gridrobot_lab.experiment.workers import Workers
from gridrobot_lab.report.page import Page
from gridrobot_lab.report.phrases import counted
from gridrobot_lab.report.verdicts import MEANINGS, Claim, Verdict
from gridrobot_lab.results.folder import study_folder
from gridrobot_lab.results.statistics import LIVES_FOR_A_MEAN, LIVES_FOR_A_VERDICT

# Whose claim it is.
PAPER = "The paper's claim."
PAPER_OUR_MARK = "The paper's claim, with our threshold."
OURS = "Our claim."
NUMBERS = "The numbers"  # the words under which a picture's table is folded

_PACKAGES = ("gridrobot", "gymnasium", "numba", "numpy", "scipy")

Life = Callable[[int], Any]  # from one of a study's `seeds` to what is measured


class Study(Page):
    """Lives, and the page about them. `settings` are all that decides what comes out."""

    def __init__(self, name: str, title: str, lives: int, seed: int, **more: Any) -> None:
        super().__init__(title, Path())
        self.name, self.lives, self.seed = name, lives, seed
        self.settings = {"lives": lives, "seed": seed, **more}
        options = (f"--{key} {value}" for key, value in self.settings.items())
        self.command = f"gridrobot study {name} {' '.join(options)}"
        # One for each life. All conditions share them, so that a control changes one thing only.
        self.seeds: Sequence[int] = range(lives)
        self.pool = Workers(1, join_in=True)

    def conduct(
        self,
        sections: Iterable[Callable[[Self], None]],
        workers: int | None,
        cluster: str | None,
        out: Place | None,
    ) -> Path:
        """Return the page's path. The workers come first, so that a bad option makes no folder."""
        with (
            Workers(workers, cluster, join_in=True) as self.pool,
            study_folder(out, self.name, self.settings) as self.folder,
        ):
            for section in sections:
                section(self)
            return self.close()

    def live(self, conditions: Sequence[Life], title: str, in_job: int = 1) -> list[list[Any]]:
        """For each condition, what each of its lives gives. A worker takes `in_job` at a time."""
        firsts = range(0, self.lives, in_job)
        jobs = [(life, self.seeds[n : n + in_job]) for life in conditions for n in firsts]
        found = (each for job in self.pool.results(_live, jobs, title) for each in job)
        return [[next(found) for _ in self.seeds] for _ in conditions]

    def claim(
        self,
        claim: str,
        source: str,
        verdict: Verdict | Mapping[str, Verdict],
        evidence: str,
        published: str = "",
    ) -> None:
        """Add a row to the opening table, with a link to the latest picture."""
        stated = Claim(claim, source, verdict, evidence, next(reversed(self._figures)), published)
        self.claims.append(stated.given(self.lives))

    @property
    def counted_lives(self) -> str:
        return counted(self.lives, "life", "lives")

    def close(self) -> Path:
        """Write the page, with a tally of its verdicts and the way to run it again."""
        found = Counter(verdict for claim in self.claims for verdict in claim.verdicts.values())
        tally = ", ".join(f"{found[verdict]} {verdict}" for verdict in MEANINGS if found[verdict])
        grounds = f"Each condition has {self.counted_lives}."
        if self.lives < LIVES_FOR_A_VERDICT:
            grounds += f" No verdict is given from fewer than {LIVES_FOR_A_VERDICT} lives."
        elif self.lives < LIVES_FOR_A_MEAN:
            grounds += f" That is few: a mean needs {LIVES_FOR_A_MEAN} lives for its interval."
        if found.total() > len(self.claims):
            grounds += " A claim has a verdict for each agent."
        self.finding = f"Verdicts on {len(self.claims)} claims: {tally}.", grounds
        self.commands = {"This gives the same lives:": self.command}
        self.versions = {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES}
        return self.write()


def _live(life: Life, seeds: Sequence[int]) -> list[Any]:
    return list(map(life, seeds))
