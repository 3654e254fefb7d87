"""Variations on the robot: harder rewards, the paper read literally, other memories and noise."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from curricula.measures import PASS_MARK
from gridrobot_lab.report.dots import Panel, dots
from gridrobot_lab.report.scales import DETOURS
from gridrobot_lab.report.style import line, short
from gridrobot_lab.report.sweeps import Sweep, along
from gridrobot_lab.report.verdicts import below
from gridrobot_lab.studies.robot.trials import AGENTS, SHARE, SIX, Trials
from gridrobot_lab.studies.study import NUMBERS, OURS
from gridrobot_lab.tuning import FIRST_SEED

_READINGS: dict[str, dict[str, Any]] = {
    "our reading": {},
    "the trace takes a bump's sign": {"signed_trace": True},
    "losers are at −1": {"ising_losers": True},
}
_A1 = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
_A2 = (1e-6, 1e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03)

# For each setting of the environment: a title, its meaning, and its values.
Settings = Mapping[str, tuple[str, str, tuple[float, ...]]]
_REWARDS: Settings = {
    "reward_delay": ("Delay", "steps from arrival to reward", (0, 5, 20, 50, 200)),
    "reward_noise": ("Noise", "the reward's standard deviation", (0, 0.03, 0.1, 0.3, 1)),
    "reward_chance": ("Chance", "share of arrivals that are paid", (1, 0.9, 0.5, 0.25, 0.1)),
}
_CLAIMED = 2  # the value of each of those that the opening table speaks of
_REWARDED = ("hebbian", "hebbian-adaptive", "hebbian-memory", "reinforce")
_SENSES: Settings = {
    "history": ("Memory", "steps remembered", (1, 2, 3, 4, 5, 6, 7, 8)),
    "sensor_noise": ("Noise", "a sensor's chance of error", (0, 0.01, 0.03, 0.1, 0.2)),
}


def _sweep(trials: Trials, agents: Sequence[str], settings: Settings, name: str, note: str) -> None:
    """Note each `score, SETTING VALUE`, and draw a panel for each setting."""
    looks, panels = {agent: line(index) for index, agent in enumerate(agents)}, []
    for setting, (title, meaning, values) in settings.items():
        for agent, value in product(agents, values):
            trials.score(agent, f"{setting} {value}", SIX.with_settings({setting: value}))
        names = [f"score, {setting} {value}" for value in values]
        lines = {
            agent: [(x, found.estimate, look) for x, found in enumerate(trials.of(agent, names))]
            for agent, look in looks.items()
        }
        panels.append(Sweep(title, meaning, list(map(short, values)), lines))
    caption = f"The mean score over {trials.counted_lives}, with any 95% interval as a bar; below "
    caption += f"the dotted line passes. {note}"
    trials.figure(along(panels, looks, DETOURS, across=3), name, caption)


def harder_rewards(trials: Trials) -> None:
    trials.heading("Late, noisy and rare rewards")
    note = (
        "During a delay the robot goes on moving, and those steps come out of its budget. No rule "
        "is told whether a run arrived, and none is tuned again."
    )
    _sweep(trials, _REWARDED, _REWARDS, "delayed-reward", note)
    rows = []
    for setting, (*_, values) in _REWARDS.items():
        claimed = f"score, {setting} {values[_CLAIMED]}"
        trials.claim(
            f"The mean score passes with {setting} = {values[_CLAIMED]}",
            OURS,
            {agent: below(own.estimate, PASS_MARK) for agent, own in trials.found[claimed].items()},
            f"Mean scores: {trials.by_agent(claimed)}. The pass mark is {PASS_MARK}.",
        )
        for condition in (f"{setting} {value}" for value in values):
            rows.append([condition, *trials.found[f"score, {condition}"].values()])
    trials.table(["setting", *_REWARDED], rows, "Mean scores on the six tests.", NUMBERS)


def literal_readings(trials: Trials) -> None:
    tuning, rows = Trials(min(trials.lives, 20), FIRST_SEED), []
    tuning.pool = trials.pool
    for name, reading in _READINGS.items():
        rates = [{"a1": a1, "a2": a2, **reading} for a1, a2 in product(_A1, _A2)]
        best = min(rates, key=lambda values: tuning.measure("hebbian", **values).mean())
        passes = {f"passes {test.name}, {name}": SHARE for test in SIX.tests}
        trials.note("hebbian", passes, trials.score("hebbian", name, **best) <= PASS_MARK)
        found = trials.of("hebbian", [f"score, {name}", *passes])
        rows.append([name, best["a1"], best["a2"], *found])
    means = {name: trials.found[f"score, {name}"]["hebbian"].estimate for name in _READINGS}
    trials.heading("The paper read literally")
    shown = [(row, mean, line(0)) for row, mean in enumerate(means.values())]
    trials.figures(
        dots(list(means), [Panel("", "mean score", shown, PASS_MARK, "log")]),
        "readings",
        "The paper's text leaves open whether a bump's reversed sign enters the trace, and whether "
        f"the motor neurons that lose are silent or at −1. {trials.about_dots} Left of the dotted "
        "line passes.",
    )
    ours, *literal = _READINGS
    verdicts = trials.lower("hebbian", [(f"score, {ours}", f"score, {name}") for name in literal])
    for name, verdict in zip(literal, verdicts, strict=True):
        trials.claim(
            f"Our reading of the paper's rule learns better than a literal one, in which {name}",
            OURS,
            {"hebbian": verdict},
            f"The mean score is {means[ours].value:.2f} against {means[name].value:.2f}.",
        )
    trials.table(
        ["reading", "a1", "a2", "mean score", *(test.name for test in SIX.tests)],
        rows,
        f"Each reading has the best of the same {len(_A1) * len(_A2)} pairs of rates, chosen on "
        f"other lives ({tuning.lives}). Under each test: the share of lives that pass it.",
        NUMBERS,
    )


def memory_and_noise(trials: Trials) -> None:
    trials.heading("Memory and noise")
    _sweep(trials, AGENTS, _SENSES, "memory-and-noise", "No agent is tuned again.")


SECTIONS = (harder_rewards, literal_readings, memory_and_noise)
