"""The perceptron study: its measures on known curves, its verdicts, and its folder."""

import html

import numpy as np
import polars as pl
import pytest

from agents.perceptron.simulation import log_spaced
from gridrobot_lab.experiment.workers import Workers
from gridrobot_lab.studies.perceptron import large_n, study, table
from gridrobot_lab.studies.perceptron.convergence import never_converge
from gridrobot_lab.studies.perceptron.lessons import Lessons
from gridrobot_lab.studies.perceptron.lives import Lives
from gridrobot_lab.studies.perceptron.plan import Condition, Plan

PERIODS = np.array(log_spaced(400_000))


def power_law(exponent, periods=PERIODS):
    return np.minimum(0.5, 0.02 * (np.maximum(periods, 1) / periods[-1]) ** -exponent)


def made_up(cell, *curves):
    return Lives(cell, *[np.array(curves)] * 3)


def steady(cell, exponent):
    return made_up(cell, *[power_law(exponent, cell.records)] * 8)


def steady_table(plan, exponent=None):
    return {cell: steady(cell, exponent or paper.exponent) for cell, paper in plan.table.items()}


def shown_by(section, plan, found):
    """The page after one section, as if these lives had been run."""
    lessons = Lessons(plan, 8, 0, table_only=True)
    lessons.found = found
    section(lessons)
    return lessons


def run(cells, lives, seed, folder, pool=None):
    lessons = Lessons(Plan(), lives, seed)
    lessons.parts, lessons.folder, lessons.pool = {"some": cells}, folder, pool or lessons.pool
    lessons[cells[0]]
    return lessons


def test_the_fit_sees_only_the_last_three_quarters():
    lives = made_up(Plan().cell(100, 15), np.where(PERIODS < 100_000, 0.5, power_law(0.3)))
    assert lives.fit(lives.error[0])[0] == pytest.approx(0.3)
    assert PERIODS[lives.in_window()][[0, -1]].tolist() == [100_000, 400_000]


def test_stalled_late_and_relapsed_lives_are_counted_but_get_no_exponent():
    stalled = np.full(len(PERIODS), 0.45)
    late = np.where(PERIODS < 200_000, 0.45, 0.03)
    relapsed = np.where(PERIODS < 50_000, power_law(0.1), 0.2)
    found = made_up(Plan().cell(100, 15), power_law(0.2), stalled, late, relapsed)
    assert found.passed.tolist() == [True, False, False, False]
    assert found.count == "1 of 4"
    assert found.exponent().value == pytest.approx(0.2)
    assert np.isnan(made_up(found.condition, stalled).exponent().value)


def test_verdicts_and_the_csv_follow_the_curves():
    found = steady_table(plan := Plan())
    assert {each.verdict for each in shown_by(table.exponents, plan, found).claims} == {"yes"}

    found[plan.cell(100, 5)] = steady(plan.cell(100, 5), 0.51)
    stalled = np.full(len(PERIODS), 0.45)
    found[plan.cell(50, 5)] = made_up(plan.cell(50, 5), *[power_law(0.42)] * 2, *[stalled] * 6)
    for inputs in (200, 300):
        found[plan.tuned(inputs)] = made_up(plan.tuned(inputs), *[stalled] * 8)
    verdicts = shown_by(table.exponents, plan, found).claims
    assert [each.verdict for each in verdicts] == ["in part", "undecided", "yes", "no"]
    assert "N = 100, L = 5: 0.51 [0.51, 0.51] (8 of 8 lives), against 0.43" in verdicts[0].evidence
    assert "0.42 (2 of 8 lives)" in verdicts[1].evidence
    rows = pl.read_csv("exponents.csv").rows()
    assert (100, 5, False, 400_000, 0.51, 1.0) in rows
    assert (300, 15, True, 400_000, None, 0.0) in rows


@pytest.mark.parametrize("periods", [20_000, 800_000])
def test_lessons_of_another_length_do_not_test_the_table(periods):
    plan = Plan(periods)
    for claim in shown_by(table.exponents, plan, steady_table(plan, 0.3)).claims:
        assert claim.verdict == "undecided"
        assert f"these had {periods:,}" in claim.verdict.reason


def test_the_first_picture_shows_an_exponent_below_zero():
    lessons = shown_by(table.exponents, plan := Plan(), steady_table(plan, -0.03))
    (axes,) = lessons._figures["table-1"]["of"]().axes
    assert axes.get_xlim()[0] < -0.03


def test_the_picture_of_large_n_shows_every_gap_to_theory():
    biases = zip((plan := Plan(20_000)).large, (1, 0.7, 1, 1.4), strict=True)
    found = {cell: made_up(cell, bias * cell.predicted()) for cell, bias in biases}
    for axes in shown_by(large_n.simulation, plan, found)._figures["large-n"]["of"].axes[4:]:
        low, high = axes.get_ylim()
        assert low < -30 < 40 < high


def test_lives_that_are_only_slow_are_not_said_to_fail():
    def stuck(ratio):
        cell = Plan().map[0.3, 15, ratio]
        return made_up(cell, *[np.full(len(cell.records), 0.3)] * 8)

    assert [never_converge(stuck(ratio)) for ratio in (0.1, 1.0)] == ["yes", "undecided"]


def test_a_band_that_would_hold_any_theory_gives_no_yes():
    def verdict(mean, band):
        return large_n.Agreement(*np.array([[1, mean, 0.1, band, band]]).T).verdict

    found = [verdict(0.101, 0.002), verdict(0.101, 0.05), verdict(0.11, 0.002)]
    assert found == ["yes", "undecided", "no"]


def test_a_curve_off_the_theory_leaves_the_band():
    cell = Plan().large[1]
    scatter = 1 + 0.01 * np.linspace(-1, 1, 20)[:, None]
    for bias, inside in ((1, True), (1.02, False)):
        (found,) = large_n.agreements([made_up(cell, *bias * scatter * cell.predicted())])
        assert found.inside(found.band) == inside * len(found.times)


def test_a_cell_at_full_length_matches_the_paper(tmp_path):
    cells = [Plan().cell(100, 10), Plan().tuned(100)]
    lessons = run(cells, 3, 5, tmp_path)
    assert all(table.matches(lessons, cell) for cell in cells)


def test_a_life_depends_on_neither_the_number_of_lives_nor_the_workers(tmp_path):
    cells = [cell := Condition(20, 3, 500), Condition(9, 2, 70)]
    few = run(cells, 2, 0, tmp_path / "few")[cell].error
    with Workers(2, join_in=True) as two:
        many = run(cells, 5, 0, tmp_path / "many", two)[cell].error
    reseeded = run(cells, 2, 1, tmp_path / "other")[cell].error
    assert (few == many[:2]).all()
    assert len({*many[:, -1], *reseeded[:, -1]}) == 7


def test_the_whole_study_then_its_table_from_the_same_folder(tmp_path, monkeypatch, check_page):
    settings = {"lives": 2, "workers": 1, "out": tmp_path, "periods": 20_000}
    monkeypatch.setattr("gridrobot_lab.studies.perceptron.plan.TESTS", 200)
    monkeypatch.setattr("gridrobot_lab.report.style.DPI", 40)
    page = html.unescape(study(**settings).read_text(encoding="utf-8"))
    assert page.count("<img") == len(list(tmp_path.glob("figures/*.pdf"))) == 12
    assert "Verdicts on 16 claims: 16 undecided." in page
    assert "No convergence for a1 = 0" in page
    assert "the paper's exponents are for 400,000" in page
    whole = (tmp_path / "report.html").rename(tmp_path / "whole.html")
    table = pl.read_csv(tmp_path / "exponents.csv")
    assert table.columns == ["inputs", "period", "tuned", "periods", "exponent", "converged"]
    assert len(table.unique(["inputs", "period", "tuned", "periods"])) == len(table) == 15

    monkeypatch.setattr(Condition, "live", None)  # nothing may be run again
    assert study(**settings, table_only=True).read_text(encoding="utf-8").count("<img") == 1
    assert pl.read_csv(tmp_path / "exponents.csv").equals(table)
    with pytest.raises(ValueError, match="different study: its seed is 0, not 1"):
        study(**settings, seed=1)
    (tmp_path / "curves" / "table.parquet").write_bytes(b"cut off")
    with pytest.raises(ValueError, match=r"table\.parquet is damaged"):
        study(**settings)
    check_page(whole)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--lives 0", "lives"),
        ("--lives 1001", "1,000"),
        ("--seed -1", "seed"),
        ("--table-only --workers 0", "workers"),
    ],
)
def test_a_bad_option_is_refused_before_a_folder_is_made(arguments, cause, tmp_path, cli):
    status, _, errors = cli("study", "perceptron", "--out", tmp_path / "new", *arguments.split())
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors
    assert not (tmp_path / "new").exists()
