"""Variations on the robot: the paper read literally, other memories, and noisy sensors."""

from itertools import product
from typing import Any

import numpy as np

from curricula.curriculum import PASS_MARK
from gridrobot_lab.report.curves import score_axis
from gridrobot_lab.report.page import Page
from gridrobot_lab.report.style import legend, line, panels
from gridrobot_lab.studies.robot.trials import AGENTS, SIX, Trials
from gridrobot_lab.tuning import FIRST_SEED

_READINGS: dict[str, dict[str, Any]] = {
    "our reading": {},
    "the trace takes a bump's sign": {"signed_trace": True},
    "losers are at −1": {"ising_losers": True},
}
_A1 = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
_A2 = (1e-6, 1e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03)
_SETTINGS: dict[str, tuple[float, ...]] = {
    "history": (1, 2, 3, 4, 5, 6, 7, 8),
    "sensor_noise": (0, 0.01, 0.03, 0.1, 0.2),
}


def literal_readings(page: Page, trials: Trials) -> None:
    tuning = Trials(trials.pool, min(trials.lives, 20), FIRST_SEED)
    rows = []
    for name, reading in _READINGS.items():
        grid = [{"a1": a1, "a2": a2, **reading} for a1, a2 in product(_A1, _A2)]
        best = min(grid, key=lambda values: tuning.measure("hebbian", **values).mean())
        scores = trials.measure("hebbian", **best)
        mean = trials.mean("hebbian", f"score, {name}", scores.mean(axis=1))
        passes = [
            trials.mean(
                "hebbian", f"passes {test.name}, {name}", 1.0 * (column <= PASS_MARK), share=True
            )
            for test, column in zip(SIX.tests, scores.T, strict=True)
        ]
        rows.append([name, best["a1"], best["a2"], f"{mean:.2f}", *(f"{p:.0%}" for p in passes)])
    page.heading("The paper read literally")
    page.table(
        ["reading", "a1", "a2", "mean score", *(test.name for test in SIX.tests)],
        rows,
        f"Each reading has the best of the same {len(_A1) * len(_A2)} pairs of rates, chosen on "
        f"{tuning.lives} other lives. Under each test: the share of lives that pass it.",
    )


def memory_and_noise(page: Page, trials: Trials) -> None:
    figure, grid = panels(2, size=(4.6, 3.1), sharey=True)
    highest = 1.0
    for axes, (setting, values) in zip(grid, _SETTINGS.items(), strict=True):
        for index, agent in enumerate(AGENTS):
            found = []
            for value in values:
                changes: dict[str, Any] = {setting: value}
                scores = trials.measure(agent, curriculum=SIX.changed(**changes)).mean(axis=1)
                found.append(trials.mean(agent, f"score, {setting} {value}", scores))
            mean, low, high = np.array(found).T
            axes.plot(values, mean, marker="o", markersize=4, **line(index))
            axes.fill_between(values, low, high, color=line(index)["color"], alpha=0.2, lw=0)
            highest = max(highest, mean.max())
        axes.set_xlabel(setting)
    for axes in grid:
        score_axis(axes, highest)
    grid[0].set_ylabel("mean score")
    legend(figure, AGENTS)
    page.heading("Memory and noise")
    caption = "The mean score against the situations seen, and against a sensor's chance of error."
    page.figure(figure, "memory-and-noise", f"{caption} No agent is tuned again.")


SECTIONS = (literal_readings, memory_and_noise)
