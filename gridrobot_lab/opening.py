"""`Results`: a results folder as users open it."""

from pathlib import Path

from gridrobot_env.support.files import Place
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.results.tables import Tables


class Results(Tables):
    """An experiment's folder, as polars data frames.

    They are `summary`, `runs`, `recorded`, `scores`, `overall`, `curves` and `comparisons`.

    Attributes:
        failures: for each variant with failed lives in the call that made this, their causes.
            `failures.txt` in the folder has the tracebacks.
    """

    def __init__(self, folder: Place, experiment: Experiment | None = None) -> None:
        super().__init__(folder, experiment)
        self.failures: dict[str, dict[int, str]] = {}

    def report(self) -> Path:
        """Write `summary.csv`, `report.html` and `figures/`, and return the page's path."""
        from gridrobot_lab.report.comparison import write_report

        self.check()
        self.write_summary()
        return write_report(self)
