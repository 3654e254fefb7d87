"""Does the network share the four features of its 1985 predecessor?"""

from pathlib import Path

from gridrobot_env.support.checks import whole
from gridrobot_env.support.files import Place
from gridrobot_lab.experiment.variants import MAX_LIVES
from gridrobot_lab.report import words
from gridrobot_lab.studies.robot import features, variations
from gridrobot_lab.studies.robot.trials import Trials, films, write_measures

SECTIONS = (films, *features.SECTIONS, *variations.SECTIONS, write_measures)

_TASK = (
    "A robot must find the top of a board, sensing only which of its four sides have a wall, and "
    "is paid only when it arrives. In one life a new robot learns six boards in turn; its score is "
    "its steps divided by the shortest path, so 1 is perfect. Stamatescu credits the robot's 1985 "
    "predecessor (situation-memory) with four features, and we test them for it, for the paper's "
    "rule (hebbian) and for a rule that needs no preset margin of success (hebbian-adaptive)."
)
_WORDS = {
    "blind update": "The part of a rule that acts at every step, without waiting for the reward. "
    "Its rate is a1.",
    "reinforcement": "The part that acts when a run ends, by how well it went. Its rate is a2.",
    "trace": "The rule's tally of which moves it made on which inputs, for the reinforcement.",
    "margin": "The number of steps that counts as neither a success nor a failure.",
    "verdict": "It comes from a 95% interval or, where two conditions are compared, from Welch's "
    "test, corrected for the number of comparisons and confirmed by Mann–Whitney's test of ranks.",
}


def study(
    lives: int = 1000,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    out: Place | None = None,
) -> Path:
    """Write the report and `measures.csv`, and return the report's path."""
    trials = Trials(whole("lives", lives, 1, MAX_LIVES), whole("seed", seed, 0, 10**5))
    trials.task, trials.words = _TASK, words.ROBOT | _WORDS
    return trials.conduct(SECTIONS, workers, cluster, out)
