import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import curricula
import gridrobot_lab
from curricula.curriculum import PASS_MARK
from gridrobot_env.world import GOAL, SIDES, offset_of

GOOD = """
name = "mine"
steps = 500
slip = 0.1

[[tests]]
name = "first"
board = "first.txt"

[[tests]]
name = "drawn"
board = { generator = "maze", rows = 7 }
steps = 900
slip = 0

[[tests]]
name = "again"
board = { generator = "maze", rows = 7 }
"""


def load(text, **options):
    Path("sub").mkdir(exist_ok=True)
    Path("sub/first.txt").write_text("S..G")
    Path("sub/mine.toml").write_text(text, encoding="utf-8")
    return curricula.load("sub/mine.toml", **options)


def test_a_file_with_relative_paths_budgets_settings_and_a_repeat():
    first, drawn, again = load("\ufeff" + GOOD.replace("\n", "\r\n")).tests
    assert (first.board.shortest, first.steps, first.settings.slip) == (3, 500, 0.1)
    assert (drawn.steps, drawn.settings.slip) == (900, 0)
    assert again.board == drawn.board != load(GOOD, seed=1).tests[1].board


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps = 900", "stpes = 900", "test 'drawn': unknown key 'stpes'"),
        ("steps = 900", "steps = -1", "test 'drawn': steps must be"),
        ("steps = 900", "history = 2", "test 'drawn': history is 2"),
        ("steps = 900", "max_steps = 12", "test 'drawn': max_steps of 12 would let a failed run"),
        ('"again"', '"first"', "test 'first': name is used 2 times"),
        ('"again"', "3", "test 3: name must be"),
        ("first.txt", "frist.txt", "test 'first': board: .*frist.txt: the file is missing"),
        ('name = "first"', "", "test 1: the key name is missing"),
        ("slip = 0.1", "slip = 2", "slip must be"),
        ("slip = 0.1", "slip = ", "line 4"),
        ("slip = 0.1", "format = 2", "upgrade"),
        ("slip = 0.1", 'format = "1"', "format must be"),
        ("[[tests]]", "[[test]]", "unknown key 'test'"),
        ("slip = 0.1", "[[tests]]\n" * 10_001, "limited to 10,000 tests"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_names_the_file_the_test_and_the_key(old, new, message):
    with pytest.raises(ValueError, match=rf"mine\.toml: .*{message}"):
        load(GOOD.replace(old, new))


@given(
    st.sampled_from(["name", "board", "steps", "history", "reward", "seed", "tests", "format"]),
    st.sampled_from(
        ["1", "1.5", "nan", '""', "[]", "[1]", "{}", "{ path = 1 }", "true", "12:00:00"]
    ),
    st.booleans(),
)
def test_no_value_raises_anything_but_value_error(key, value, on_top):
    entry = {"name": '"a"', "board": '"bar"'} | ({} if on_top else {key: value})
    lines = [f"{key} = {value}"] * on_top + ["[[tests]]", *map(" = ".join, entry.items())]
    with contextlib.suppress(ValueError):
        assert load("\n".join(lines)).tests[0].name == "a"


def test_every_seed_draws_a_whole_curriculum():
    for name in ("generated", "varied"):
        drawn = {curricula.load(f"{name}:{seed}").tests for seed in range(40)}
        assert len(drawn) == 40


def best_reaction(board, index=0, cell=None, steps=0, policy=None):
    """The least summed detour of any map from the present wall code to a move."""
    if index == len(board.layouts):
        return 0
    layout, policy = board.layouts[index], policy or {}
    cell = layout.offset + layout.start if cell is None else cell
    if board.cells[cell] & GOAL:
        return steps / layout.shortest + best_reaction(board, index + 1, policy=policy)
    code = board.cells[cell] & SIDES
    moves = [policy[code]] if code in policy else range(4)
    results = [
        best_reaction(board, index, cell + offset_of(a, layout.cols), steps + 1, policy | {code: a})
        for a in moves
        if not code >> a & 1 and steps < 3 * layout.shortest
    ]
    return min(results, default=99)


def test_no_fixed_reaction_and_no_wall_follower_passes_a_hard_test():
    assert best_reaction(curricula.load("six-tests").tests[1].board) == 1
    for test in curricula.load("hard-tests").tests:
        assert best_reaction(test.board) / len(test.board.layouts) > PASS_MARK, test.name
    hands = {"wall-follower.left_hand": [True, False]}
    results = gridrobot_lab.run(
        "wall-follower", "hard-tests", lives=2, sweep=hands, workers=1, report=False
    )
    assert len(results.summary) == 24
    assert not results.summary["passed"].any()
