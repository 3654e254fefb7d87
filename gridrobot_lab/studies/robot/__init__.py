"""Does the network share the four features of its 1985 predecessor?"""

from pathlib import Path

import polars as pl

from gridrobot_env.support.checks import whole
from gridrobot_env.support.files import Place, write
from gridrobot_lab.experiment.variants import MAX_LIVES
from gridrobot_lab.experiment.workers import Workers
from gridrobot_lab.report.page import Page
from gridrobot_lab.results.folder import study_folder
from gridrobot_lab.studies.robot import features, variations
from gridrobot_lab.studies.robot.trials import Trials


def study(
    lives: int = 1000,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    out: Place | None = None,
) -> Path:
    """Write the report and `measures.csv`, and return the report's path."""
    settings = {"lives": whole("lives", lives, 1, MAX_LIVES), "seed": whole("seed", seed, 0, 10**5)}
    with (
        Workers(workers, cluster, join_in=True) as pool,
        study_folder(out, "robot", settings) as folder,
    ):
        trials = Trials(pool, lives, seed)
        page = Page("The robot's four features", folder)
        page.text(
            "Stamatescu credits the robot's predecessor with four features, and we measure them "
            f"for it and for both Hebbian rules. Each figure is a mean over {lives:,} lives on "
            "six-tests, with its 95% interval. A comparison's verdict comes from permutation "
            "tests, corrected for their number."
        )
        for section in (*features.SECTIONS, *variations.SECTIONS):
            section(page, trials)
        write(folder / "measures.csv", pl.DataFrame(trials.noted).write_csv().encode())
        return page.write()
