"""The report's part on single lives: each agent's typical one."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from curricula import Test
from curricula.test import WINDOW
from gridrobot_lab.experiment.limits import probed
from gridrobot_lab.experiment.typical import TypicalLife
from gridrobot_lab.experiment.variants import Variant
from gridrobot_lab.report import paths, trials
from gridrobot_lab.report.film import Film
from gridrobot_lab.report.page import Page
from gridrobot_lab.report.phrases import counted, listed
from gridrobot_lab.report.series import Series
from gridrobot_lab.report.splitting import chunks
from gridrobot_lab.results.tables import Tables

_SIDE_BY_SIDE = 4
_MOST_FILM = 2_500_000  # bytes on a page
_PATHS = (
    f"Of many runs, the {paths.COMMONEST} commonest paths are drawn (blue, orange, green), the "
    "thinner the rarer, and the title tells how often each was taken. A red mark is a bump, with "
    "the most that one run had there."
)


class Life(NamedTuple):
    variant: Variant
    typical: TypicalLife
    tests: list[Test]

    @property
    def boards(self) -> list[Test]:
        return [test for test in self.tests if test.board is not None]

    @property
    def clips(self) -> list[list[Film]]:
        """The first and the last run of each test that was filmed."""
        own = ((test, (self.typical.clips or {}).get(test.name)) for test in self.tests)
        return [[Film.of_clip(t, c, self.variant.name) for c in clips] for t, clips in own if clips]


def typical_lives(results: Tables, variants: Sequence[Variant]) -> list[Life]:
    lives = []
    for variant in variants:
        if (typical := results.typical(variant)) is not None:
            tests = results.experiment.curriculum_of(variant).tests
            lives.append(Life(variant, typical, [tests[index] for index in probed(len(tests))]))
    return lives


def films(life: Life) -> list[Film]:
    """The first and the last run of the test whose first run was longest."""
    found = [(test, life.typical.paths[test.name]) for test in reversed(life.boards)]
    if not (found := [(test, runs) for test, runs in found if runs.first and runs.late]):
        return next(iter(life.clips), [])
    test, runs = max(found, key=lambda pair: (pair[0].learn, len(pair[1].first[0][1].moves)))
    shown = {"first": runs.first[0][1], "last": runs.late[-1]}
    return [Film.of(test, trail, when, life.variant.name) for when, trail in shown.items()]


def add(page: Page, results: Tables, lives: Sequence[Life], series: Series) -> None:
    if lives[1:] and lives[0].boards:
        page.heading("Paths side by side", folded=True)
        if len(lives) < len(results.ranking):
            page.text(f"Of {len(results.ranking):,} agents and settings, {len(lives)} are shown.")
        for number, group in enumerate(chunks(lives, _SIDE_BY_SIDE), 1):
            named = [(life.variant.name, life.typical, life.boards) for life in group]
            who = listed(life.variant.name for life in group)
            caption = f"The last {WINDOW} runs of each test, in a typical life of {who}. {_PATHS}"
            page.figures(paths.side_by_side(named), f"side-by-side-{number}", caption)
    room = _MOST_FILM
    for life in lives:
        count = counted(len(results.lives_done(life.variant)), "life", "lives")
        page.heading(f"A typical life of {life.variant.name}", folded=True)
        page.text(f"This is life {life.typical.life}, the middle one of {count} by its scores.")
        for pair in life.clips:
            if (room := room - sum(len(film.picture) for film in pair)) < 0:
                page.text("Further films are left out, as the page would be too large.")
                break
            page.show_films(pair)
        _add_life(page, results, life, series.look(life.variant)["color"])


def _add_life(page: Page, results: Tables, life: Life, colour: str) -> None:
    variant, typical, tests = life.variant, life.typical, life.boards
    runs = results.runs_of(variant, typical.life)
    if tests:
        page.figures(
            paths.trajectories(typical, tests),
            f"{variant.slug}-trajectories",
            f"The paths of {variant.name}: a first run, an early one and the last ones of each "
            f"test. The ring is the start, and green the goal. A single path darkens as it goes. "
            f"{_PATHS}",
        )
        page.figure(
            partial(paths.steps_and_bumps, paths.sampled(runs), [t.name for t in tests], colour),
            f"{variant.slug}-steps-and-bumps",
            f"The steps and bumps of {variant.name} in each of the first 100 runs, and in a sample "
            "of the later ones.",
        )
    if others := [test for test in life.tests if test.board is None]:
        page.figure(
            partial(trials.one_life, trials.sampled(runs), others, colour),
            f"{variant.slug}-runs",
            f"The score of each run of {variant.name} in this life, or of an even sample of them.",
        )
    if typical.maps:
        page.figures(
            paths.maps(typical.maps, tests),
            f"{variant.slug}-maps",
            f"What {variant.name} has learned about each cell by the end of each test. An arrow is "
            "its favourite move there, and the shade is that move's value.",
        )
    if typical.weights is not None:
        last = life.tests[-1]
        page.figure(
            partial(paths.weights, typical.weights, last.task.senses if last.board else None),
            f"{variant.slug}-weights",
            f"The weights of {variant.name} at the end; the lighter, the more an input speaks for "
            "an action."
            + " Where a row is a move, each input's mean is taken off. An input named 1 is always "
            "on." * bool(last.board),
        )
    if typical.description:
        page.text(f"This is how {variant.name} describes itself at the end.")
        page.code(typical.description)
