"""The theory, against direct sampling and against the simulation."""

import numpy as np
import pytest
from scipy import stats

from agents.perceptron import Perceptron, Teacher, theory


@pytest.mark.parametrize("overlap", [-1, -0.4, 0.9, 1])
@pytest.mark.parametrize("thresholds", [(0, 0), (0.5, 0), (0, -0.5), (0.4, 1), (-1, 0.3), (1, 1)])
def test_disagreement_is_that_of_two_normal_potentials(overlap, thresholds):
    first, other = np.random.default_rng(0).normal(size=(2, 100_000))
    second = overlap * first + np.sqrt(1 - overlap**2) * other
    sampled = np.mean((first > thresholds[0]) != (second > thresholds[1]))
    assert theory.disagreement(overlap, *thresholds) == pytest.approx(sampled, abs=0.006)


def test_the_coarse_map_is_equation_9():
    assert theory.coarse_map(0.2, 0.3, 1, 1, c=0.5) == pytest.approx([0.2, 0.2 - 0.5 * 0.2 * 0.8])


@pytest.mark.parametrize("a1", [0, 0.2, 0.45, 0.7])
@pytest.mark.parametrize("z", [0.1, 0.5, 0.95, 1.1, 1.9])
def test_conditions_11_and_12_say_where_the_map_goes(z, a1):
    path = theory.coarse_map(z, a1, 1, 2000, c=0.2)
    assert theory.coarse_falls(z, a1, 1) == (path[1] < z)
    assert (path[-1] == 0) == (z < 1 and theory.coarse_falls(z, a1, 1))


@pytest.mark.parametrize(("ratio", "period"), [(0, 1), (0.2, 5), (0.1, 10)])
def test_a_thousand_inputs_follow_the_large_n_equations(ratio, period):
    a2 = 5e-5
    curves = [
        Teacher(1000, seed).teach(
            Perceptron(1000, seed, a1=ratio * a2, a2=a2, start_size=0.008),
            period,
            100_000 // period,
            tests=0,
        )
        for seed in range(12)
    ]
    times = curves[0].periods * period / 1000
    errors, lengths = theory.large_n(times, ratio, period, theory.start_length(1000, 0.008, a2))
    simulated = np.array([curve.error for curve in curves])
    assert (np.abs(simulated.mean(axis=0) - errors) < 5 * stats.sem(simulated)).all()
    np.testing.assert_allclose(simulated.mean(axis=0), errors, rtol=0.04)
    length = np.mean([curve.length[-1] for curve in curves]) / (a2 * 1000)
    assert length == pytest.approx(lengths[-1], rel=0.05)


@pytest.mark.parametrize(("ratio", "period"), [(0.5, 1), (0.15, 3), (0.2, 10), (0.3, 15)])
def test_the_equations_reach_the_limit_exponent(ratio, period):
    early, late = theory.large_n([1e10, 1e11], ratio, period, 60)[0]
    assert np.log10(early / late) == pytest.approx(theory.limit_exponent(ratio, period), abs=0.01)


def test_the_perceptron_rule_has_the_known_exponent_of_a_third():
    early, late = theory.large_n([1e8, 1e9], 0, 1, 1)[0]
    assert np.log10(early / late) == pytest.approx(1 / 3, abs=0.005)


def test_the_critical_ratio_parts_stalling_from_learning():
    critical = theory.critical_ratio(10, theory.start_length(400, 0.05, 1e-4))
    for change, learns in ((-0.03, False), (0.03, True)):
        pupil = Perceptron(400, 0, a1=(critical + change) * 1e-4, a2=1e-4, start_size=0.05)
        assert (Teacher(400, 0).teach(pupil, 10, 30_000, 0).error[-1] < 0.2) == learns


@pytest.mark.parametrize("seed", range(3))
def test_fifty_inputs_level_off_near_the_floor(seed):
    teacher = Teacher(50, seed)
    error = teacher.teach(Perceptron(50, seed), 5, 2_000_000, 0).error[-1]
    assert 0.8 < error / theory.error_floor(teacher.weights, 0.2, 5) < 1.5


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: theory.large_n([2, 1], 0.2, 5, 60), "rising"),
        (lambda: theory.large_n([], 0.2, 5, 60), "times"),
        (lambda: theory.large_n([1], -1, 5, 60), "ratio"),
        (lambda: theory.large_n([1], 0.2, 5, 0), "length"),
        (lambda: theory.coarse_map(3, 1, 1, 1), "z must"),
        (lambda: theory.coarse_map(1, 1, 1, 10**9), "steps"),
        (lambda: theory.error_floor([0, 0], 0.2, 5), "not all zero"),
        (lambda: theory.disagreement(1.5), "overlap"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(ValueError, match=cause):
        mistake()
