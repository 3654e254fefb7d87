"""`gridrobot study search`: the claims made for incremental search, on mazes of our own."""

from pathlib import Path

from gridrobot_env.support.checks import real, whole
from gridrobot_env.support.files import Place
from gridrobot_lab.report import words
from gridrobot_lab.studies.search import levin, self_modifying
from gridrobot_lab.studies.search.searches import Searches, write_claims

SECTIONS = (*levin.SECTIONS, *self_modifying.SECTIONS, write_claims)

_TASK = (
    "A robot must leave a maze while it senses only the walls beside it, so it searches for a "
    "short program that leads it out. We test claims of Schmidhuber, Zhao and Wiering for three "
    "such searches: Levin search, its adaptive form, and a policy that modifies itself. Their "
    "large mazes are not available and our machines differ in detail, so these are illustrations, "
    "not reproductions."
)
_WORDS = {
    **{word: words.ROBOT[word] for word in ("board", "step", "run")},
    "life": "One new agent with its own random draws, or one ladder with its own route. Figures "
    "over several lives are medians, and brackets hold their 95% intervals.",
    "Levin search": "Trying programs in turn, and giving the likelier ones more steps.",
    "adaptation, γ": "After a success, the instructions of the program that was found become "
    "likelier. γ, from 0 to 1, is by how much.",
    "stack": "A record of an agent's changes to itself. It undoes each one after which reward has "
    "not come faster than before.",
    "ladder, rung": "A ladder is a series of mazes, its rungs, each with a longer way out.",
    "self-modification": "The policy draws its instructions by chance, and some of them change "
    "those chances.",
    "time step": "One instruction of that policy. Only some instructions move the robot.",
    "Q-learning": "A standard method, which learns the value of each move in each situation.",
    "Dyna maze": "A small textbook maze of 6 by 9 cells.",
    **words.INTERVAL,
}


def study(
    count: int = 20,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    out: Place | None = None,
    scale: float = 1.0,
) -> Path:
    """Run `count` lives of each kind, with `scale` times the budgets. Returns the report's path."""
    count, seed = whole("lives", count, 1, 10_000), whole("seed", seed, 0, 2**63)
    searches = Searches(count, seed, real("scale", scale, 0.001, 10))
    searches.task, searches.words = _TASK, _WORDS
    if scale < 1:
        searches.warning(
            f"With {scale:g} of the full budgets, this is only a first look. It cannot refute a "
            "claim about what longer lives learn."
        )
    return searches.conduct(SECTIONS, workers, cluster, out)
