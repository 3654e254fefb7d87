"""Reading files of behaviour."""

import math
import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curricula import Curriculum, Test
from gridrobot_env import GridRobotEnv
from gridrobot_lab import log_likelihood
from gridrobot_lab.fitting import columns
from gridrobot_lab.fitting.behaviour import read_behaviour

BOARD = "...G\n.#..\nS..."
HEADER = "subject,run,row,col\n"
ANN = [(2, 0), (1, 0), (0, 0), (0, 1), (0, 2), (0, 3)]  # with 2, 2, 2, 2 and 3 free moves
BOB = [(2, 2), (1, 2), (1, 3)]  # with 3 and 3
EXPECTED = [("ann", 5, pytest.approx(-math.log(48))), ("bob", 2, pytest.approx(-math.log(9)))]


def lines(subject, run, cells):
    return "".join(f"{subject},{run},{row},{col}\n" for row, col in cells)


CLEAN = HEADER + lines("ann", 1, ANN) + lines("bob", 1, BOB)


def walk(text, board=BOARD, **settings):
    Path("data.csv").write_bytes(text.encode())
    values = {f"env.{key}": value for key, value in settings.items()}
    return log_likelihood("random", "data.csv", board=board, set=values).rows()


def interleaved():
    ann, bob = lines("ann", "x", ANN).splitlines(True), lines("bob", "x", BOB).splitlines(True)
    return HEADER + "".join(a + b for a, b in zip(ann, bob + [""] * 3, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        interleaved(),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " ", ", ", " ; ")),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(HEADER, '"Subject",RUN, Row,Column\n'),
        "Maze study, day 1\n\n"
        + CLEAN.replace("bob,1,2,2", ",,,\n# tired\n" + HEADER + "bob,1,2,2"),
        CLEAN.replace("\n", ".0,\n").replace("col.0,", "col,action"),
        CLEAN.replace("\n", ',"slow, and\nshy"\n'),
        CLEAN + "bob,2,0,0\n",
        CLEAN.replace("ann,1,1,0", "\u200bann\xa0,\uff11,1,0"),
    ],
)
def test_files_as_labs_save_them(text):
    assert walk(text) == EXPECTED


def test_a_subject_keeps_its_spelling():
    assert walk(CLEAN.replace("ann", "№1 µg/m²"))[0][0] == "№1 µg/m²"


def test_several_files_are_one():
    Path("a.csv").write_text(HEADER + lines("ann", 1, ANN))
    Path("b.csv").write_text("run;subject;row;col\n" + lines(1, "bob", BOB).replace(",", ";"))
    assert log_likelihood("random", ["a.csv", "b.csv"], board=BOARD).rows() == EXPECTED


MOVES = "subject,run,row,col,action,reward\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("ann,1,0,0\n", "\n"), r"line 5: a jump from \(1, 0\) to \(0, 1\)"),
        (CLEAN.replace("bob,1,1,3", "bob,1,1,1"), r"line 10: \(1, 1\) is in a wall"),
        (CLEAN.replace("bob,1,2,2", "bob,1,-1,2"), r"line 8: \(-1, 2\) is off the board"),
        (CLEAN + "ann,1,1,3\n", "line 11: a step after the goal"),
        (HEADER + lines("ann", 1, [(0, 3), (0, 2)]), "line 3: a step after the goal"),
        (CLEAN + "bob,1,1,3\n", "line 10: the next row stays"),
        (CLEAN + "bob,2,0,0\nbob,1,0,0\n", "line 12: the run '1' .* again after the run '2'"),
        (CLEAN + "Bob,2,0,0\n", "line 11: subject is 'Bob', and an earlier one 'bob'"),
        (CLEAN + "bob,NaN,0,0\n", "line 11: run is 'NaN', but every row needs one"),
        (CLEAN + "bob,1.0,0,3\n", "line 11: run is '1.0', and an earlier one '1'"),
        (CLEAN + ",2,0,0\n", "line 11: subject is empty"),
        (CLEAN + "bob,2,0.5,0\n", "line 11: row is '0.5', but must be a whole number"),
        (CLEAN + "bob,2,0,0,5\n", "line 11: it has 5 fields"),
        (CLEAN.replace("bob,1,2,2", 'bob,1,2,"2'), "line 8: a quotation mark is not closed"),
        (CLEAN.replace("col", "x"), "has no col"),
        (HEADER, "no rows"),
        (HEADER + lines("ann", 1, [(c, r) for r, c in ANN]), "line 7.*look swapped:"),
        (HEADER + lines("ann", 1, [(r + 1, c + 1) for r, c in ANN]), "look counted from 1"),
        (MOVES + "a,1,2,0,right,0\na,1,1,0,,\n", r"line 2: the action 1 \(right\) does not lead"),
        (MOVES + "a,1,2,0,4,0\na,1,1,0,,\n", "line 2: action is '4'"),
        (MOVES + "a,1,2,0,up,0\na,1,1,0,up,\n", "line 3: the run ends .* with an action"),
        (MOVES + "a,1,0,2,1,0\na,1,0,3,,1\n", "line 3: the run ends .* with a reward"),
        (MOVES + 'a,1,0,2,1,"1,000"\na,1,0,3,,\n', "line 2: .* decimals or thousands"),
        (MOVES + 'a,1,0,2,1,"1,250.5"\na,1,0,3,,\n', "line 2: .* no mark for thousands"),
    ],
)
def test_a_fault_is_told_with_its_line(text, message):
    with pytest.raises(ValueError, match=message):
        walk(text)


@pytest.mark.parametrize("actions", [None, [0, 0, 1, 1, 1, ""]])
@pytest.mark.parametrize("row", [0, 2, 5])
@pytest.mark.parametrize(
    ("names", "message"),
    [("ann,l", "the run 'l' .* the run '1'"), ("anm,1", "the subject 'anm' .* the subject 'ann'")],
)
def test_a_mistyped_name_is_told_wherever_it_stands_in_a_run(actions, row, names, message):
    rows = [f"{names if n == row else 'ann,1'},{r},{c}" for n, (r, c) in enumerate(ANN)]
    rows = [f"{text},{action}\n" for text, action in zip(rows, actions or [""] * 6, strict=True)]
    with pytest.raises(ValueError, match=f"line {row + 2}: {message}: correct the name"):
        walk("subject,run,row,col,action\n" + "".join(rows))


@pytest.mark.parametrize("end", "GH")
def test_a_single_row_beside_the_end_of_a_finished_run_is_no_mistake(end):
    text = HEADER + lines("a", 1, [(0, 1), (0, 0)]) + "a,2,0,1\n"
    assert walk(text, f"{end}SG")[0][1] == 1


def test_possible_moves_that_only_arrive_when_swapped_are_refused():
    runs = "".join(lines("a", run, [(0, 0), (1, 0), (2, 0)]) for run in range(3))
    with pytest.raises(ValueError, match=r"no run ends on a goal, and .* look swapped"):
        walk(HEADER + runs, "S.G\n...\n...")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"slip": 0.1}, "add a column action"),
        ({"sensor_noise": 0.1}, "cannot be replayed"),
        ({"reward_chance": 0.5}, "line 6: the pay of this move is random"),
        ({"max_steps": 4}, "line 7: the run is longer"),
        ({"reward_delay": 2}, "ends before reward_delay"),
    ],
)
def test_what_the_settings_need_of_a_file(settings, message):
    with pytest.raises(ValueError, match=message):
        walk(CLEAN, **settings)


def test_layouts_tests_and_limits():
    with pytest.raises(ValueError, match="needs its layout"):
        walk(CLEAN, f"{BOARD}\n---\n{BOARD}")
    with pytest.raises(ValueError, match="needs a column test"):
        log_likelihood("random", "data.csv", curriculum="six-tests")
    long = HEADER + lines("a", 1, [(2, 0), (2, 1)] * 60)
    assert walk(long, reward="sparse")[0][1] == 119  # here the limit changes no pay
    with pytest.raises(ValueError, match=r"line 103: .* raise env.max_steps"):
        walk(long)


def test_a_file_past_a_limit_is_refused_unread(monkeypatch):
    with Path("large.csv").open("wb") as file:
        file.truncate(columns.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 1,000,000,000 bytes"):
        log_likelihood("random", "large.csv", board=BOARD)
    monkeypatch.setattr(columns, "MAX_LINES", 9)
    with pytest.raises(ValueError, match="limit of 9 lines"):
        walk(CLEAN)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.sampled_from(["any", "sides"]))
def test_any_run_of_the_environment_is_read_as_it_happened(actions, slip_to):
    env = GridRobotEnv(BOARD, slip=0.4, slip_to=slip_to, reward="dense", bump_penalty=0.5)
    cell, text, steps = env.reset(seed=len(actions))[1]["position"], "", []
    for action in actions:
        if not env.robot.ended:
            text += f"a,1,{cell[0]},{cell[1]},{action}\n"
            _, reward, *_, info = env.step(action)
            cell = info["position"]
            steps.append((action, info["bumped"], reward))
    Path("data.csv").write_text(f"subject,run,row,col,action\n{text}a,1,{cell[0]},{cell[1]},\n")
    curriculum = Curriculum("one", [Test("one", BOARD, settings=env.task.settings)])
    (subject,) = read_behaviour(["data.csv"], curriculum, True)
    assert subject.moves[["action", "bumped", "reward"]][:-1].tolist() == steps


def test_a_random_walk_has_the_published_likelihood_of_the_rats_and_the_people(shared, root):
    runpy.run_path(str(root / "examples/rats_and_people.py"))["convert"](
        shared / "behaviour", Path()
    )
    # The paper also counts one move out of a wall, which had two free neighbours.
    published = {"rats": (48_361 - 1, -55_451.58 + math.log(2)), "people": (75_554, -87_581.31)}
    for group, (choices, total) in published.items():
        found = log_likelihood("random", f"{group}.csv", curriculum="mazes.toml")
        assert found["choices"].sum() == choices
        assert found["log_likelihood"].sum() == pytest.approx(total, abs=0.005)
