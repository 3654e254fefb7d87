"""A verdict on each of the paper's claims, and on the theory, from the measured curves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents.perceptron import theory
from gridrobot_lab.studies.perceptron import measures
from gridrobot_lab.studies.perceptron.lives import Results
from gridrobot_lab.studies.perceptron.measures import count, exponent, share, shown, value
from gridrobot_lab.studies.perceptron.plan import RATIOS, START_SIZE, Condition, Plan

FIXED_TOLERANCE, TUNED_TOLERANCE = 0.07, 0.1
_MOSTLY = 0.9  # the share of outcomes that a theory must predict
_LONG_PERIODS = (5, 10, 15)


class Verdict(NamedTuple):
    claim: str
    verdict: str
    evidence: str


def _judge(*parts: bool) -> str:
    return "holds" if all(parts) else "holds in part" if any(parts) else "fails"


def matches(plan: Plan, found: Results, cell: Condition) -> bool:
    gap = abs(value(exponent(found[cell])) - plan.table[cell].exponent)
    return gap <= (TUNED_TOLERANCE if cell.tuning else FIXED_TOLERANCE)


def on_table(plan: Plan, found: Results) -> list[Verdict]:
    groups = {
        "fixed rates, N ≥ 100": [c for c in plan.table if not c.tuning and c.inputs >= 100],
        "fixed rates, N = 50": [c for c in plan.table if not c.tuning and c.inputs == 50],
        "tuned rates, N ≤ 100": [c for c in plan.table if c.tuning and c.inputs <= 100],
        "tuned rates, N ≥ 200": [c for c in plan.table if c.tuning and c.inputs >= 200],
    }
    verdicts = []
    for name, cells in groups.items():
        close = [matches(plan, found, cell) for cell in cells]
        tolerance = TUNED_TOLERANCE if cells[0].tuning else FIXED_TOLERANCE
        evidence = f"{sum(close)} of {len(cells)} exponents lie within {tolerance} of the paper's."
        for cell in (cell for cell, near in zip(cells, close, strict=True) if not near):
            ours = shown(exponent(found[cell]), interval=False)
            evidence += f" {cell.label}: {ours}, not {plan.table[cell].exponent:.2f}."
        verdicts.append(Verdict(f"Table 1, {name}", _judge(*close), evidence))
    return verdicts


def on_the_rest(plan: Plan, found: Results) -> list[Verdict]:
    checks = (
        _printed,
        _blind_update_needed,
        _two_is_an_exception,
        _narrow_ratios,
        _perceptron_rule,
        _hebb_rule,
        _variants,
        _coarse_map,
        _condition_11,
        _large_n,
        _critical_ratio,
        _limit,
    )
    return [check(plan, found) for check in checks]


def _total(found: Results, conditions: list[Condition]) -> str:
    flags = np.concatenate([measures.passed(found[each]) for each in conditions])
    return f"{flags.sum()} of {len(flags)}"


def _printed(plan: Plan, found: Results) -> Verdict:
    printed = list(plan.printed.values())
    return Verdict(
        "Rates tuned by equation 7, as printed, converge",
        _judge(*(share(found[cell]) > 0.5 for cell in printed)),
        f"{_total(found, printed)} lives converge. With e read as the coarse-grained z, "
        f"{_total(found, list(plan.printed))} do.",
    )


def _blind_update_needed(plan: Plan, found: Results) -> Verdict:
    cells = [c for c in (*plan.unblind, *plan.map.values()) if c.ratio == 0 and c.period >= 5]
    return Verdict(
        "No convergence for a1 = 0 when L ≥ 5",
        _judge(*(share(found[cell]) == 0 for cell in cells)),
        f"{_total(found, cells)} lives converge, over all start sizes.",
    )


def _two_is_an_exception(plan: Plan, found: Results) -> Verdict:
    lives = found[next(cell for cell in plan.unblind if cell.period == 2)]
    return Verdict(
        "L = 2 may converge even with a1 = 0",
        _judge(share(lives) > 0.5),
        f"{count(lives)} lives converge at N = {lives.condition.inputs}. The median life's error "
        f"falls to {np.median(lives.error.min(axis=1)):.3f} and ends at "
        f"{measures.final_error(lives):.3f}. A larger start puts off the relapse: from σ = 1, "
        f"{count(found[plan.map[1.0, 2, 0.0]])} lives in the map of convergence still count.",
    )


def _narrow_ratios(plan: Plan, found: Results) -> Verdict:
    working = {
        period: [r for r in RATIOS if share(found[plan.map[START_SIZE, period, r]]) >= 0.5]
        for period in _LONG_PERIODS
    }
    ranges = "; ".join(
        f"L = {period}: " + (", ".join(f"{ratio:g}" for ratio in ratios) or "none")
        for period, ratios in working.items()
    )
    return Verdict(
        "For L ≥ 5, only a1/a2 of about 0.2–0.25 converges",
        _judge(
            all({0.2, 0.25} & set(ratios) for ratios in working.values()),
            *(
                bool(ratios) and set(ratios) <= {0.15, 0.2, 0.25, 0.3}
                for ratios in working.values()
            ),
        ),
        f"Ratios at which at least half the lives converge from σ = {START_SIZE}: {ranges}.",
    )


def _perceptron_rule(plan: Plan, found: Results) -> Verdict:
    bare, started = exponent(found[plan.perceptron_rule]), exponent(found[plan.unblind[0]])
    return Verdict(
        "L = 1 and a1 = 0, the perceptron rule, has p = 1",
        _judge(abs(value(bare) - 1) <= TUNED_TOLERANCE),
        f"p = {shown(bare)} from zero weights, where the large-N equations tend to 1/3. From "
        f"σ = {START_SIZE} the same fit gives {shown(started)}, but on a curve that is no power "
        "law: it falls while the start weights shrink, and then levels off (Figure 1).",
    )


def _hebb_rule(plan: Plan, found: Results) -> Verdict:
    ours = exponent(found[plan.hebb_rule])
    return Verdict(
        "L = 1 and a2 = 2·a1, Hebb's rule, has p = 0.5",
        _judge(abs(value(ours) - 0.5) <= FIXED_TOLERANCE),
        f"p = {shown(ours)} from zero weights.",
    )


def same_picture(plan: Plan, found: Results, variant: Condition) -> bool:
    """Most lives converge with about the plain rule's exponent, and most fail with a1 = 0."""
    gap = abs(value(exponent(found[variant])) - value(exponent(found[plan.variants["none"]])))
    unblind = found[replace(variant, ratio=0.0)]
    return gap <= TUNED_TOLERANCE and share(found[variant]) > 0.5 > share(unblind)


def _variants(plan: Plan, found: Results) -> Verdict:
    same = {n: same_picture(plan, found, v) for n, v in plan.variants.items() if n != "none"}
    kept, changed = (", ".join(n for n in same if same[n] == k) or "none" for k in (True, False))
    return Verdict(
        "Thresholds, noise and a smooth response leave the picture unchanged",
        _judge(*same.values()),
        f"Unchanged: {kept}. Changed: {changed}.",
    )


def _meets_11(cell: Condition, errors: measures.Floats) -> list[bool]:
    return [z < 1 and theory.coarse_falls(z, cell.ratio * cell.a2, cell.a2) for z in 2 * errors]


def _coarse_map(plan: Plan, found: Results) -> Verdict:
    cells = plan.map.values()
    foreseen = np.concatenate([_meets_11(cell, found[cell].error[:, 0]) for cell in cells])
    happened = np.concatenate([measures.passed(found[cell]) for cell in cells])
    right = np.mean(foreseen == happened)
    return Verdict(
        "The coarse-grained map, equations 8 to 12, predicts when learning converges",
        _judge(right >= _MOSTLY),
        f"From their starts it predicts the fate of {right:.0%} of the lives in the map of "
        f"convergence, and foresees {foreseen[happened].sum():,} of the {happened.sum():,} that "
        "converge. By equation 9, no guessing pupil learns with a1/a2 below about 0.5.",
    )


def _condition_11(plan: Plan, found: Results) -> Verdict:
    met = [
        flag
        for cell in plan.map.values()
        if cell.period >= 5
        for flag in _meets_11(cell, found[cell].error[measures.passed(found[cell]), -1])
    ]
    return Verdict(
        "Convergence requires condition 11, a1/a2 > e, in the end",
        _judge(bool(met) and all(met)),
        f"Of the map's {len(met):,} lives that converge with L ≥ 5, {sum(met):,} end so.",
    )


def _large_n(plan: Plan, found: Results) -> Verdict:
    claim = "The simulation follows the large-N equations at N = 1,000"
    curves = measures.agreements([found[each] for each in plan.large])
    if len(found[plan.large[0]].error) < 2:
        return Verdict(claim, "not judged", "One life gives no interval.")
    gaps = np.concatenate([np.abs(each.mean / each.theory - 1) for each in curves])
    return Verdict(
        claim,
        _judge(*(each.inside(each.band) == len(each.times) for each in curves)),
        f"Of {len(gaps)} records on {len(curves)} curves, theory lies within the simultaneous 95% "
        f"band at {sum(each.inside(each.band) for each in curves)}, and within the pointwise 95% "
        f"interval at {sum(each.inside(each.pointwise) for each in curves)}. The median gap is "
        f"{np.median(gaps):.1%} of the error, and the largest {gaps.max():.1%}.",
    )


def _critical_ratio(plan: Plan, found: Results) -> Verdict:
    cells = [found[cell] for cell in plan.map.values()]
    right = sum(
        bool(measures.converged(lives.periods, measures.predicted(lives)[0]))
        == (share(lives) >= 0.5)
        for lives in cells
    )
    return Verdict(
        "The large-N equations predict when learning converges",
        _judge(right >= _MOSTLY * len(cells)),
        f"They agree with the majority of lives in {right} of the map's {len(cells)} cells.",
    )


def _limit(plan: Plan, found: Results) -> Verdict:
    """No lesson is long enough to show the limit, so the equations are followed on."""
    cells = [plan.cell(200, period) for period in _LONG_PERIODS]
    limits = [theory.limit_exponent(cell.ratio, cell.period) for cell in cells]
    late = []
    for cell in cells:
        errors = theory.large_n([1e11, 1e12], cell.ratio, cell.period, measures.start_length(cell))
        late.append(float(np.log10(errors[0][0] / errors[0][1])))
    ours = [shown(exponent(found[cell]), interval=False) for cell in cells]
    return Verdict(
        "In the large-N equations, p tends to min(1/2, 1/(2λL)), with λ = a1/a2",
        _judge(*np.isclose(late, limits, atol=0.03)),
        f"For L = 5, 10, 15 that is {', '.join(map(shown, limits))}. Integrated to α = 10¹², the "
        f"equations give {', '.join(map(shown, late))}. The simulation at N = 200 and "
        f"Q = {plan.periods:,} has {', '.join(ours)}.",
    )
