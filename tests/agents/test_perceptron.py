"""The pupil and the compiled lesson, against a plain NumPy twin of the paper's equations."""

import copy
import os
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Perceptron
from agents.perceptron import Teacher, simulation
from agents.runtime.storage import write_agent


def twin(start, lesson, right, a1=None, a2=None, a=None, reading="coarse", **others):
    """Equations 1 to 4 and 7. Returns the answers, and the weights with the constant input's."""
    softness = others.get("softness", 0)
    weights, answers, mean, last = np.append(start, 0.0), [], 0.5, 0.5
    for patterns, truth in zip(lesson, right, strict=True):
        if a:
            e = 2 * mean if reading == "coarse" else last
            a1, a2 = a / 2 * e * (e + a / 2), a * e
        trace, said = np.zeros_like(weights), []
        for pattern in patterns:
            x = np.append(pattern, others.get("threshold", False))
            h = weights @ x
            said.append(1 if h >= 0 else -1)
            s = h / np.hypot(h, softness) if softness else said[-1]
            weights += a1 * s * x
            trace += s * x
        last = np.abs(truth - said).sum() / (2 * len(patterns))
        weights -= (a * last if reading == "printed" else a2) * last * trace
        mean += 0.01 * (last - mean)
        answers.append(said)
    return np.array(answers), weights


def learned(pupil):
    return np.append(pupil.weights, -pupil.threshold)


def by_hand(pupil, lesson, right):
    answers = []
    for patterns, truth in zip(lesson, right, strict=True):
        answers.append(pupil.answer(patterns))
        pupil.reinforce(np.mean(answers[-1] != truth))
    return np.array(answers)


rates = st.floats(0.001, 0.1)
options = st.builds(
    lambda first, second: first | second,
    st.fixed_dictionaries({"a1": st.just(0.0) | rates, "a2": st.just(0.0) | rates})
    | st.fixed_dictionaries(
        {"tuned": st.just(True), "a": rates, "reading": st.sampled_from(["coarse", "printed"])}
    ),
    st.fixed_dictionaries({"threshold": st.booleans(), "softness": st.sampled_from([0, 0, 2.0])}),
)
# Sizes on both sides of a byte's end and of a draw's.
sizes = st.sampled_from([1, 7, 8, 9, 55, 56, 57, 63, 64, 100, 111, 112]) | st.integers(1, 300)


@settings(max_examples=150)
@given(sizes, st.integers(1, 16), st.integers(1, 12), options, st.integers(0, 2**32))
def test_pupil_and_lesson_agree_with_the_twin(inputs, period, periods, options, seed):
    source = Teacher(inputs, seed, threshold=0.3)
    lesson = source.patterns(period * periods).reshape(periods, period, inputs)
    right = np.where(lesson @ source.weights >= 0.3, 1, -1)
    pupil, taught = (Perceptron(inputs, seed, **options) for _ in range(2))
    answers, weights = twin(pupil.weights, lesson, right, **options)

    assert (by_hand(pupil, lesson, right) == answers).all()
    np.testing.assert_allclose(learned(pupil), weights, atol=1e-10)
    Teacher(inputs, seed, threshold=0.3).teach(taught, period, periods, tests=5)
    assert (learned(taught) == learned(pupil)).all()
    assert taught.periods == pupil.periods == periods


def test_a_long_lesson_with_the_papers_rates_agrees_with_the_twin():
    source, pupil = Teacher(100, 1), Perceptron(100, 1)
    lesson = source.patterns(15 * 2000).reshape(2000, 15, 100)
    _, weights = twin(pupil.weights, lesson, np.sign(lesson @ source.weights), 1e-4, 5e-4)
    Teacher(100, 1).teach(pupil, 15, 2000)
    np.testing.assert_allclose(learned(pupil), weights, atol=1e-10)


def test_one_period_worked_by_hand():
    pupil = Perceptron(2, a1=1, a2=4, start_size=0)
    assert pupil.answer([1, -1]) == 1  # a tie
    assert pupil.answer([[-1, 1]]).tolist() == [-1]
    assert pupil.weights.tolist() == [2, -2]
    pupil.reinforce(0.5)
    assert pupil.weights.tolist() == [-2, 2]


@pytest.mark.parametrize("kind", [np.int8, np.float32, np.int64])
def test_patterns_of_any_type_and_layout_and_predict_never_learns(kind):
    pupil, patterns = Perceptron(20, 0, noise=5), Teacher(20, 0).patterns(50)
    before = pupil.weights.copy()
    answers = pupil.predict(np.asfortranarray(patterns, kind))
    assert (answers == np.sign(patterns @ before)).all()
    assert (pupil.weights == before).all()
    assert pupil.predict(patterns[:0]).shape == (0,)


def test_patterns_are_fair_and_independent():
    patterns = Teacher(130, 0).patterns(20_000)
    both = np.hstack([np.ones((19_999, 1)), patterns[1:], patterns[:-1]])
    assert np.abs(both.T @ both / len(both) - np.eye(261)).max() < 5 / np.sqrt(len(both))


def test_teacher_and_pupil_of_one_seed_are_unrelated():
    assert abs(Teacher(2000, 3).teach(Perceptron(2000, 3), 1, 1, 0).overlap[0]) < 0.1


def test_noise_has_the_size_asked_for():
    pupil = Perceptron(1, 0, a1=0, noise=2.0)
    pupil.weights = [2.0]
    assert np.mean(pupil.answer(np.ones((50_000, 1))) < 0) == pytest.approx(0.16, abs=0.01)


def test_a_noisy_teacher_marks_that_share_wrongly():
    teacher, pupil = Teacher(50, 0, noise=0.2), Perceptron(50, 0, tuned=True, a=1e-9)
    pupil.weights = teacher.weights
    teacher.teach(pupil, 100, 2000, tests=0)
    assert pupil.rates[1] / 1e-9 / 2 == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("period", "options", "learns"),
    [
        (5, {}, True),
        (5, {"a1": 0}, False),
        (15, {"tuned": True}, True),
        (15, {"tuned": True, "reading": "printed"}, False),
    ],
)
def test_what_learns(period, options, learns):
    error = Teacher(100, 0).teach(Perceptron(100, 0, **options), period, 100_000, 0).error[-1]
    assert error < 0.07 if learns else error > 0.3


@pytest.mark.parametrize("threshold", [0, 0.7])
def test_both_measures_of_the_error_agree(threshold):
    pupil = Perceptron(200, 0, threshold=True)
    curve = Teacher(200, 0, threshold).teach(pupil, 5, 50_000, tests=20_000)
    assert curve.error[0] > 0.4 > 0.15 > curve.error[-1]
    np.testing.assert_allclose(curve.test_error, curve.error, atol=0.015)
    assert curve.length[-1] == pytest.approx(np.linalg.norm(pupil.weights))


def test_splitting_a_lesson_or_testing_changes_nothing(monkeypatch):
    whole, parts = (Perceptron(30, 0, tuned=True, noise=0.1) for _ in range(2))
    Teacher(30, 0, noise=0.1).teach(whole, 4, 1000, tests=0)
    monkeypatch.setattr(simulation, "_INPUTS_AT_ONCE", 2000)
    teacher = Teacher(30, 0, noise=0.1)
    teacher.teach(parts, 4, 300, tests=100)
    curve = teacher.teach(parts, 4, 700, tests=100)
    assert (parts.weights == whole.weights).all()
    assert (curve.periods[0], curve.periods[-1]) == (300, 1000)


def test_memory_does_not_grow_with_the_lesson():
    peaks = []
    for periods in (10, 1000, 1_000_000):  # the first may compile
        teacher, pupil = Teacher(20, 0), Perceptron(20, 0)
        tracemalloc.start()
        teacher.teach(pupil, 2, periods, tests=10)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 30_000  # 60 more records


def test_another_processor_gives_the_same_weights(tmp_path, python):
    lesson = (
        "from agents.perceptron import Perceptron, Teacher\n"
        "pupil = Perceptron(77, 0, tuned=True, noise=0.1, softness=0.1, threshold=True)\n"
        "Teacher(77, 0).teach(pupil, 7, 3000, tests=0)\n"
    )
    exec(lesson, here := {})
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    there = python("-c", lesson + "print(pupil.weights.tobytes().hex())", env=plain)
    assert there.strip() == here["pupil"].weights.tobytes().hex()


@pytest.mark.parametrize("way", ["file", "pickle", "copy"])
def test_a_stored_pupil_goes_on_alike_in_the_middle_of_a_period(way, tmp_path):
    teacher, pupil = Teacher(20, 0), Perceptron(20, 0, tuned=True, noise=1.0, threshold=True)
    teacher.teach(pupil, 3, 100)
    pupil.answer(teacher.patterns(2))
    pupil.save(tmp_path / "pupil.npz")
    other = {
        "file": lambda: Perceptron.load(tmp_path / "pupil.npz"),
        "pickle": lambda: pickle.loads(pickle.dumps(pupil)),
        "copy": lambda: copy.deepcopy(pupil),
    }[way]()
    for each in (pupil, other):
        each.reinforce(0.5)
        Teacher(20, 1).teach(each, 3, 100)
    assert (learned(other) == learned(pupil)).all()
    assert other.periods == 201


def test_other_files_are_refused(tmp_path):
    write_agent(tmp_path / "robot.npz", {"agent": "hebbian"}, {})
    with pytest.raises(ValueError, match=r"robot\.npz.*not a perceptron"):
        Perceptron.load(tmp_path / "robot.npz")


def half_way():
    pupil = Perceptron(3)
    pupil.answer([1, 1, 1])
    return pupil


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Perceptron(0), "inputs"),
        (lambda: Perceptron(10**12), "inputs.*100,000"),
        (lambda: Perceptron(3, seed=-1), "seed"),
        (lambda: Perceptron(3, a1=-1), "a1"),
        (lambda: Perceptron(3, a2=np.nan), "a2"),
        (lambda: Perceptron(3, rate=1), "unknown key 'rate'"),
        (lambda: Perceptron(3, tuned=True, a1=1), "give a instead"),
        (lambda: Perceptron(3, reading="printed"), "tuned=True"),
        (lambda: Perceptron(3, softness=1e-200), "softness"),
        (lambda: Perceptron(3).answer([1, 1]), r"3 inputs.*\(2,\)"),
        (lambda: Perceptron(3).answer([[1, 1, 1], [1, 1, 0]]), "input 2 of pattern 1 is 0"),
        (lambda: Perceptron(3).answer([1, np.nan, 1]), "nan"),
        (lambda: Perceptron(3).answer([[1, 1, 1], [1]]), "rows of one length"),
        (lambda: Perceptron(3).predict([True, False, True]), "must be numbers"),
        (lambda: Perceptron(3).reinforce(0.5), "call answer first"),
        (lambda: half_way().reinforce(2), "share of wrong answers"),
        (lambda: setattr(Perceptron(3), "weights", [1, np.inf, 1]), "weights"),
        (lambda: setattr(Perceptron(3), "weights", [1, 1]), "3 numbers"),
        (lambda: Teacher(3, noise=0.6), "noise"),
        (lambda: Teacher(3, distribution="flat"), "normal, uniform"),
        (lambda: Teacher(3).patterns(10**12), "count"),
        (lambda: Teacher(4).teach(Perceptron(3), 1, 1), "3 inputs, the teacher 4"),
        (lambda: Teacher(3).teach(half_way(), 1, 1), "call reinforce first"),
        (lambda: Teacher(3).teach(Perceptron(3), 0, 1), "period must"),
        (lambda: Teacher(3).teach(Perceptron(3), 1, 10**10), "periods must"),
        (lambda: Teacher(3).teach(Perceptron(3), 1, 1, tests=-1), "tests"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(ValueError, match=cause):
        mistake()
