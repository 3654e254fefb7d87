"""What an experiment found, in plain words."""

from typing import Any

from gridrobot_lab.experiment.limits import probed
from gridrobot_lab.report.phrases import counted, listed, percent
from gridrobot_lab.report.scales import Scale, by_test, estimate_in, written
from gridrobot_lab.results.significance import TOO_FEW, WORSE
from gridrobot_lab.results.statistics import LIVES_FOR_A_MEAN, LIVES_FOR_A_VERDICT
from gridrobot_lab.results.tables import Tables


def finding(results: Tables) -> tuple[str, str]:
    """The answer, and its grounds."""
    experiment, (best, *others) = results.experiment, results.overall.to_dicts()
    if not experiment.has_mean:
        return "The tests' scores are unlike, so each is ranked by itself.", _each_test(results)
    name, score = results.ranking[0].name, estimate_in(best, "mean")
    scale = Scale.of_mean(experiment)
    mean = "mean score" if scale.name == "detour" else f"mean {scale.name}"
    passes = ""
    if best["passed"] is not None:
        passes = f"passes {percent(best['passed'])} of its tests"
        if len(experiment.tests) == 1:
            passes = f"passes in {percent(best['passed'])} of its lives"
    if not others:
        does = f"{passes}, with" if passes else "has"
        return f"{name} {does} a {mean} of {written(score.value)}.", _alone(results, best, scale)

    kind = "setting" if experiment.swept else "agent"
    second, rows = results.ranking[1].name, results.comparisons.to_dicts()
    interval = f"; 95% interval {written(score.low)} to {written(score.high)}"
    lives = counted(best["lives"], "life", "lives") + interval * (best["mean_low"] is not None)
    gap = rows[0]["difference"]
    grounds = (
        f"{name} has the {scale.best} {mean}, {written(score.value)} ({lives})"
        f"{f', and {passes}' * bool(passes)}. Next is {second} with {written(others[0]['mean'])}, "
        f"which is {f'{written(gap)} worse' if gap > 1e-9 else 'the same'}."
    )
    close = [
        v.name for v, r in zip(results.ranking[1:], rows, strict=True) if r["verdict"] != WORSE
    ]
    if all(row["verdict"] == TOO_FEW for row in rows):
        answer = f"Too few lives to tell which {kind} is best."
        grounds += f" A verdict needs {LIVES_FOR_A_VERDICT} lives of each."
    elif close:
        answer = f"No {kind} is clearly best."
        grounds += f" The lives cannot tell the first from {listed(close, 3, 'or')}"
        beaten = len(rows) - len(close)
        grounds += f"; it clearly beats {counted(beaten, 'other')}." if beaten else "."
    else:
        answer = f"The best {kind} is {name}."
        grounds = f"It{grounds.removeprefix(name)} The lives support this: its lead "
        grounds += f"{'over each of the others ' * bool(rows[1:])}is too large to be chance."
    if experiment.curricula[0].is_scaled and experiment.tests[1:]:
        grounds += f" {_each_test(results)}"
    if changing := [key for key in experiment.swept if key.startswith("env.")]:
        grounds += f" As {listed(changing)} varies, a better score can also mean an easier task."
    return answer, grounds


def _each_test(results: Tables) -> str:
    """Who is clearly best where."""
    standings = by_test(results)
    if not results.ranking[1:]:
        name = results.ranking[0].name
        means = (f"{written(s.means[name])} on {s.title} ({s.scale.name})" for s in standings)
        return f"The mean score of {name} is {listed(means, 9)}."
    winners: dict[str, list[str]] = {}
    for each in standings:
        is_clear = (results.compared(each.test, against_best=True)["verdict"] == WORSE).all()
        winners.setdefault(each.ranking[0].name if is_clear else "", []).append(each.title)
    parts = [f"{name} is clearly best on {listed(own, 8)}" for name, own in winners.items() if name]
    if "" in winners:
        parts.append(f"none is clearly best on {listed(winners[''], 8, 'or')}")
    return f"Test by test, {'; '.join(parts)}."


def _alone(results: Tables, row: dict[str, Any], scale: Scale) -> str:
    passed, score = estimate_in(row, "passed"), estimate_in(row, "mean")
    parts = []
    if row["passed"] is not None:
        parts.append(f"the share's 95% interval is {percent(passed.low)} to {percent(passed.high)}")
    if row["mean_low"] is not None:
        whose = "the score's" if parts else "the score's 95% interval is"
        parts.append(f"{whose} {written(score.low)} to {written(score.high)}")
    text = f"That rests on {counted(row['lives'], 'life', 'lives')}"
    text += f": {', and '.join(parts)}." if parts else "."
    if len(results.experiment.tests) == 1:
        median = estimate_in(results.scores.row(0, named=True), "median")
        return f"{text} The median life has {written(median)}."
    if row["passed"] is not None:
        text += f" Of the lives, {percent(row['passed_all'])} pass every test."
    (variant,) = results.ranking
    means = results.experiment.curriculum_of(variant).counted(results.test_scores(variant)).mean(0)
    hardest = int(scale.loss(means).argmax())
    name = results.test_names(variant)[hardest]
    return f"{text} The hardest is {name}, with a mean score of {written(means[hardest])}."


def caveats(results: Tables) -> list[str]:
    rows = dict(zip((v.name for v in results.ranking), results.overall.to_dicts(), strict=True))
    variants, tests = results.experiment.variants, len(results.experiment.tests)
    lives = {v.name: rows[v.name]["lives"] if v.name in rows else 0 for v in variants}
    few = [name for name in rows if lives[name] < LIVES_FOR_A_MEAN and tests > 1]
    few *= results.experiment.has_mean
    cases = {
        "Lives are missing, as they failed or the run was interrupted": [
            f"{v.name} ({lives[v.name]} of {v.lives})" for v in variants if lives[v.name] < v.lives
        ],
        f"A mean needs {LIVES_FOR_A_MEAN} lives for its interval, which these lack": (
            ["all here"] if few[1:] and len(few) == len(rows) else few
        ),
        "Some scores are thin: they rest on fewer runs than their window, and cannot pass": [
            f"{name} ({percent(row['thin'])} of its scores)"
            for name, row in rows.items()
            if row["thin"]
        ],
        "A wrapper may change what is sensed or paid from what is told above": list(
            dict.fromkeys(name for variant in variants for name in variant.wrappers)
        ),
        "Frozen tests call only act of these, which have no freeze(), so they lose any memory "
        "that observe keeps": [
            v.name
            for v in results.ranking
            if v.acts_only and not all(t.learn for t in results.experiment.curriculum_of(v).tests)
        ],
    }
    found = [f"{case}: {listed(names, 5)}." for case, names in cases.items() if names]
    found += results.frozen_warnings()[:5]
    if len(probed(tests)) < tests:
        found.append(f"Tables and figures by test show {len(probed(tests))} of the {tests} tests.")
    return found
