"""An experiment's task in plain words: the world, the senses and rewards, a life and its score."""

from collections.abc import Iterable, Sequence
from typing import Any

from curricula import Test
from curricula.measures import DETOUR, RETURN, STEPS, SUCCESS
from gridrobot_env.prices import Price, Prices
from gridrobot_env.settings import Settings
from gridrobot_lab.experiment.configuration import Experiment
from gridrobot_lab.experiment.limits import probed
from gridrobot_lab.report.phrases import counted, listed

_SENSES = {
    "walls": "which of its four sides have a wall",
    "marks": "the mark on the floor beneath it",
    "move": "its last move",
    "window": "the walls, holes and goals within {radius} cells",
    "fields": "about where it is, by place cells that overlap",
    "place": "which cell it is in",
    "cell": "which cell it is in",
}
_REWARDS = {
    "delayed": "is paid only on arrival (more for a shorter way)",
    "sparse": "is paid 1 on arrival",
    "dense": "pays 1 for each step",
}
_SCORES = {
    DETOUR: "the steps of its {runs} ÷ the shortest path, so 1 is perfect",
    RETURN: "the mean return (the sum of rewards) of its {runs}, so higher is better",
    SUCCESS: "the share of its {runs} that succeed",
    STEPS: "the mean steps of its {runs}, with a failed run at its limit, so lower is better",
}


def _span(values: Iterable[Any], unit: str = "") -> str:
    found = sorted(values)
    low, high = (f"{100 * end:.3g}%" if unit else f"{end:,.10g}" for end in (found[0], found[-1]))
    return low if low == high else f"{low} to {high}"


def title(experiment: Experiment) -> str:
    labels = list(dict.fromkeys(variant.label for variant in experiment.variants))
    who = listed(labels) if len(labels) <= 4 else f"{len(labels)} agents"
    boards = "env.board" in {key for variant in experiment.variants for key in variant.swept}
    where = "several boards" if boards else experiment.curricula[0].name
    if not boards and "board" in experiment.variants[0].env and len(experiment.tests) == 1:
        where = experiment.tests[0]
    return f"{who} on {where}"


def task(experiment: Experiment) -> str:
    tests = [test for each in dict.fromkeys(experiment.curricula) for test in each.tests]
    parts = [_outside(experiment)]
    if boards := [test for test in tests if test.board is not None]:
        settings = list({test.settings for test in boards})
        parts = [_world(boards, settings), _robot(boards, settings), *parts]
    return " ".join(filter(None, [*parts, _life(experiment, tests)]))


def _outside(experiment: Experiment) -> str:
    tests = [test for test in experiment.curricula[0].tests if test.env is not None]
    if len({test.env for test in tests}) > 1:
        names = listed((test.name for test in tests), 9)
        return f"The tests {names} are Gymnasium environments, which are described below."
    if not (tests and tests[0].env):
        return ""
    about = experiment.about.get(tests[0].name, "")
    return f"The task is {tests[0].env.name}, a Gymnasium environment. {about}"


def _world(tests: Sequence[Test], settings: Sequence[Settings]) -> str:
    boards = [tests[index].task for index in probed(len(tests))]
    start = "the start"
    if any(len(starts) > 1 for each in boards for starts in each.starts):
        start = "one of several starts"
    text = f"In run after run, a robot on a grid must find its way from {start} (the ring) to the "
    letters = sorted({letter for each in boards for letter in each.board.goal_names})
    text += "goal (green)" if letters == ["G"] else f"goal {listed(letters, 8, 'or')}"
    layouts = [layout for each in boards for layout in each.board.alternatives[:20]]
    if any(layout.holes.any() for layout in layouts):
        text += ", without falling into a hole (purple)"
    if any(layout.marks.any() for layout in layouts):
        text += ", past marks on the floor (amber)"
    if any(each.slip for each in settings):
        text += f", while {_span((each.slip for each in settings), '%')} of its moves slip"
    return f"{text}."


def _robot(tests: Sequence[Test], settings: Sequence[Settings]) -> str:
    def all_of(name: str) -> list[Any]:
        return [getattr(each, name) for each in settings]

    radius = _span([each.radius for each in settings if "window" in each.senses] or [0])
    kinds = sorted({listed([_SENSES[name] for name in s], 6) for s in all_of("senses")})
    text = f"It senses only {', or else '.join(kinds).format(radius=radius)}"
    kept = [each.history for each in settings if each.senses[0] not in ("fields", "place", "cell")]
    if max(kept, default=1) > 1:
        text += f", over its last {_span(kept)} steps"
    if any(all_of("sensor_noise")):
        text += f", with {_span(all_of('sensor_noise'), '%')} of readings wrong"
    pays = list(dict.fromkeys(_pay(test.task.reward) for test in tests))
    text += f", and {', or else '.join(pays[:3])}{', or otherwise' * bool(pays[3:])}"
    twists = {
        f"{_span(all_of('reward_delay'))} steps late": any(all_of("reward_delay")),
        f"for {_span(all_of('reward_chance'), '%')} of arrivals": min(all_of("reward_chance")) < 1,
        f"with noise of size {_span(all_of('reward_noise'))}": any(all_of("reward_noise")),
        f"less {_span(all_of('bump_penalty'))} for each bump": any(all_of("bump_penalty")),
    }
    return text + "".join(f", {twist}" for twist, applies in twists.items() if applies) + "."


def _pay(reward: str | Prices) -> str:
    if isinstance(reward, str):
        return _REWARDS[reward]
    prices = {f"at {letter}": price for letter, price in sorted(reward.goals.items())}
    others = {"in a hole": reward.hole, "for each step": Price(reward.step)}
    parts = [
        f"{size:g} {where}{f' ({chance:.0%} of the time)' * (chance < 1)}"
        for where, (size, chance) in (prices | others).items()
        if size or where in prices
    ]
    return f"is paid {listed(parts, 8)}"


def _life(experiment: Experiment, tests: Sequence[Test]) -> str:
    curriculum = experiment.curricula[0]
    own, parts = curriculum.tests, []
    place = "board" if all(test.board for test in own) else "test"
    if learning := [test for test in tests if test.learn]:
        budgets = {"steps": [t.steps for t in learning if t.steps]}
        budgets["runs"] = [t.runs for t in learning if t.runs]
        budget = " or ".join(f"{_span(each)} {unit}" for unit, each in budgets.items() if each)
        count = sum(test.learn for test in own)
        where = f" on {'each of ' * (count > 1)}{counted(count, place)}"
        parts.append(f"learning for {budget}{where * (len(own) > 1 or place == 'board')}")
    if frozen := sum(not test.learn for test in own):
        parts.append(f"tried with learning off on {counted(frozen, place)}")
    changes = {"a lesion": any(t.lesion for t in own), "changed values": any(t.set for t in own)}
    if 1 < len(curriculum.stretches) < len(own):
        changes["a new agent at some tests"] = True
    if done := [name for name, is_done in changes.items() if is_done]:
        parts[-1] += f", with {listed(done)} on the way"
    who = (
        "a new agent for each test,"
        if 1 < len(own) == len(curriculum.stretches)
        else "one new agent"
    )
    text = f"A life is {who} {' and '.join(parts)}; {_score(own)}."
    if curriculum.is_scaled:
        text += " In a mean, each score counts from 0 to 1 on its test's scale."
    return text


def _score(tests: Sequence[Test]) -> str:
    measure, *others = dict.fromkeys(test.measure for test in tests)
    subject = f"{'each such' if tests[1:] else 'this'} test is scored by"
    if others:
        return (
            f"{subject} its own measure, {listed((m.name for m in (measure, *others)), last='or')}"
        )
    windows = [test.scored_runs for test in tests if test.learn]
    runs = (
        "last run" if set(windows) == {1} else f"last {_span(windows)} runs" if windows else "runs"
    )
    text = f"{subject} {_SCORES[measure].format(runs=runs)}"
    mark, *other_marks = {test.mark for test in tests}
    if mark is not None and not other_marks:
        text += f", and {mark:g} or {'more' if measure.higher_is_better else 'less'} passes"
    return text
