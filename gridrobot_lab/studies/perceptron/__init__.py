"""The 2-Hebb perceptron against section 2 of Stamatescu's "Statistical Features in Learning"."""

from pathlib import Path

from gridrobot_env.support.checks import whole
from gridrobot_env.support.files import Place
from gridrobot_lab.report.words import INTERVAL
from gridrobot_lab.studies.perceptron import convergence, large_n, paper_figures, table, variants
from gridrobot_lab.studies.perceptron.lessons import Lessons
from gridrobot_lab.studies.perceptron.lives import LEARNED
from gridrobot_lab.studies.perceptron.plan import PERIODS, Plan

MAX_LIVES = 1000

_AFTER_THE_TABLE = (
    *paper_figures.SECTIONS,
    table.differences,
    table.equation_7,
    *convergence.SECTIONS,
    *large_n.SECTIONS,
    variants.section,
)
_TASK = (
    "A pupil with N inputs learns to answer yes or no to random patterns as a teacher does, but "
    "after each period of L answers it is told only the share that it got wrong. It learns by a "
    "blind update at every answer (rate a1) and a correction after every period (rate a2), and if "
    "that converges, its error falls with the number of periods Q as Q to the power −p. We check "
    'what section 2 of I.-O. Stamatescu\'s "Statistical Features in Learning" claims of this, and '
    "a theory for large N."
)
_WORDS = {
    "perceptron": "A unit that answers yes or no, by the sign of a weighted sum of its inputs. "
    "That sum is its potential. The teacher and the pupil are both perceptrons.",
    "life": "One new teacher and pupil, with their own random patterns.",
    "cell": "One condition, such as an N and an L, with all its lives.",
    "error, e or ε": "The share of patterns on which pupil and teacher disagree. Guessing has 0.5.",
    "overlap, P": "The cosine between the pupil's weights and the teacher's. 1 is perfect.",
    "converge": f"The error falls below {LEARNED} and does not climb back.",
    "exponent, p": "How fast the error falls: its slope, when both axes are logarithmic.",
    "fixed and tuned rates": "Fixed rates stay the same. Tuned ones follow the pupil's recent "
    "error, by the paper's equation 7.",
    "start size, σ": "The standard deviation of the pupil's first weights.",
    "large-N equations": "Two equations for the error and the length w of the weights, which hold "
    "for very many inputs. Their time is α = Q·L/N, and λ is a1/a2.",
    "coarse-grained map": "The paper's own theory, which follows only z, twice the mean error.",
    **INTERVAL,
}


def study(
    lives: int = 20,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    out: Place | None = None,
    table_only: bool = False,
    periods: int = PERIODS,
) -> Path:
    """Run the study, or the parts that `out` lacks, and return the path of its report.

    Args:
        lives: teachers and pupils for each cell of a table or map.
        table_only: make only Table 1 and `exponents.csv`.
        periods: the Q of Table 1. Every other lesson is lengthened or shortened in proportion.
    """
    lives, seed = whole("lives", lives, 1, MAX_LIVES), whole("seed", seed, 0, 2**63 - 1)
    lessons = Lessons(Plan(whole("periods", periods, 400, 10**7)), lives, seed, table_only)
    lessons.task, lessons.words = _TASK, _WORDS
    lessons.command = f"gridrobot study perceptron --lives {lives} --seed {seed}"
    lessons.command += " --table-only" * table_only
    if periods != PERIODS:  # which only Python can set
        call = f"study({lives}, {seed}, table_only={table_only}, periods={periods})"
        lessons.command = f'python -c "from gridrobot_lab.studies.perceptron import study; {call}"'
        lessons.warning(f"Q is {periods:,} here, but the paper's exponents are for {PERIODS:,}.")
    sections = (table.exponents, *(() if table_only else _AFTER_THE_TABLE))
    return lessons.conduct(sections, workers, cluster, out)
