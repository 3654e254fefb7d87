"""`gridrobot study search`: the claims made for incremental search, on mazes of our own."""

from pathlib import Path

from gridrobot_env.support.checks import real, whole
from gridrobot_env.support.files import Place
from gridrobot_lab.experiment.workers import Workers
from gridrobot_lab.report.page import Page
from gridrobot_lab.results.folder import study_folder, write_json
from gridrobot_lab.results.statistics import LIVES_FOR_A_MEAN
from gridrobot_lab.studies.search import claims, levin_report, lives, self_report


def study(
    count: int = 20,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    out: Place | None = None,
    scale: float = 1.0,
) -> Path:
    """Run `count` lives of each kind, with `scale` times the budgets. Returns the report's path."""
    settings = {
        "lives": whole("lives", count, 1, 10_000),
        "seed": whole("seed", seed, 0, 2**63),
        "scale": real("scale", scale, 0.001, 10),
    }
    with (
        Workers(workers, cluster, join_in=True) as pool,
        study_folder(out, "search", settings) as folder,
    ):
        found = lives.measure(pool, count, seed, scale)
        verdicts = claims.judge(found)
        write_json(folder / "claims.json", [claim._asdict() for claim in verdicts])

        page = Page("Incremental search", folder)
        page.text(
            "Levin search, adaptive Levin search and a policy that modifies itself, after "
            "Schmidhuber, Zhao and Wiering. Their large mazes are not available and our machines "
            "differ in detail, so these are illustrations, not reproductions. "
            f"Lives of each kind: {count}. Brackets hold 95% intervals."
        )
        if count < LIVES_FOR_A_MEAN or scale < 1:
            page.warning("With so few lives or so small a budget, this is only a first look.")
        claims.add(page, verdicts)
        levin_report.add(page, found)
        self_report.add(page, found)
        return page.write()
