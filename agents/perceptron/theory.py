"""What theory expects of the 2-Hebb rule with fixed rates.

The paper's coarse-grained map is in terms of z, twice the error. The equations for many inputs are
in terms of the error ε, the ratio λ = a1/a2, the time α = Q·L/N and the length w = |C|/(a2·N).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import solve_ivp
from scipy.special import owens_t

from gridrobot_env.support.checks import InputError, real, whole

_HEBB = math.sqrt(2 / math.pi)  # the mean size of a standard normal potential


def disagreement(overlap: float, first: float = 0.0, second: float = 0.0) -> float:
    """How often two perceptrons with many inputs answer differently: arccos(P)/π.

    `first` and `second` are their thresholds, each over the length of its weights.
    """
    overlap = real("overlap", overlap, -1, 1)
    if not first and not second:
        return math.acos(overlap) / math.pi
    # Owen's formula for two normal variables divides by h, k and the sine.
    h, k = (math.copysign(min(max(abs(x), 1e-100), 40), x) for x in (first, second))
    sine = math.sqrt(1 - overlap**2) or 1e-100
    both = owens_t(h, (k - overlap * h) / (h * sine)) + owens_t(k, (h - overlap * k) / (k * sine))
    return float(2 * both + (h * k < 0))


def coarse_map(z: float, a1: float, a2: float, steps: int, c: float = 1.0) -> NDArray[np.float64]:
    """Equation 9: `z` and its next `steps` values, kept within z's range of 0 to 2."""
    path, c = [real("z", z, 0, 2)], real("c", c, 1e-9, 1e9)
    a1, a2 = real("a1", a1, 0, 1e6), real("a2", a2, 0, 1e6)
    for _ in range(whole("steps", steps, 0, 10**6)):
        z = path[-1]
        path.append(min(max(z - c * (a1 - a2 / 2 * z) * (1 - z), 0.0), 2.0))
    return np.array(path)


def coarse_falls(z: float, a1: float, a2: float) -> bool:
    """Whether the map lowers `z`: condition 11 below z = 1, and condition 12 above.

    Below 1 it then goes on to 0. From above it only nears the fixed point z = 1.
    """
    z = real("z", z, 0, 2)
    blind, penalty = real("a1", a1, 0, 1e6), real("a2", a2, 0, 1e6) / 2 * z
    return (0 < z < 1 and blind > penalty) or (z > 1 and blind < penalty)


def drift(error: float, length: float, ratio: float, period: int) -> tuple[float, float]:
    """dε/dα and dw/dα. A period adds a2·(λ − e_q)·Σ s·x to the weights."""
    angle, others = math.pi * error, 1 - 1 / period
    spread = ratio**2 - (2 * ratio - 1 / period) * error + others * error**2  # mean of (λ − e_q)²
    turn = -_HEBB * math.sin(angle) / (2 * math.pi * period * length)
    blur = spread / (2 * math.pi * length**2 * math.tan(angle))
    growth = _HEBB * (ratio - others * error - (1 - math.cos(angle)) / (2 * period))
    return turn + blur, growth + spread / (2 * length)


def large_n(
    times: ArrayLike, ratio: float, period: int, length: float, error: float = 0.5
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """ε and w at rising `times` α, from `error` and `length` at α = 0."""
    ratio, period = real("ratio", ratio, 0, 1e3), whole("period", period, 1, 10_000)
    start = real("error", error, 1e-6, 1 - 1e-6), real("length", length, 1e-3, 1e6)
    at = np.asarray(times, float)
    if at.ndim != 1 or not (at.size and at[0] >= 0 and at[-1] <= 1e12 and all(np.diff(at) > 0)):
        raise InputError("times must be a list of rising numbers from 0 to 1e+12")

    # In these variables no trial step can leave the range of ε or make w negative.
    def slopes(time: float, state: Any) -> tuple[float, float]:
        odds, length = (math.exp(min(max(value, -30), 40)) for value in state)
        error = min(odds / (1 + odds), 1 - 1e-12)
        turn, growth = drift(error, length, ratio, period)
        return turn / (error * (1 - error)), growth / length

    logs = np.log([start[0] / (1 - start[0]), start[1]])
    found = solve_ivp(slopes, (0, max(at[-1], 1e-9)), logs, "LSODA", at, rtol=1e-8, atol=1e-9)
    if not found.success:
        raise InputError(f"the equations cannot be integrated from this start: {found.message}")
    odds, lengths = np.exp(found.y)
    return odds / (1 + odds), lengths


def start_length(inputs: int, start_size: float, a2: float) -> float:
    """The w of normal start weights with this standard deviation."""
    scale = real("a2", a2, 1e-12, 1e6) * math.sqrt(whole("inputs", inputs, 1, 10**12))
    return real("start_size", start_size, 0, 1e6) / scale


def limit_exponent(ratio: float, period: int) -> float:
    """The p that a converging pupil reaches in the end, for λ > 0."""
    return min(0.5, 1 / (2 * real("ratio", ratio, 1e-9, 1e3) * whole("period", period, 1, 10_000)))


def critical_ratio(period: int, length: float, error: float = 0.5) -> float:
    """The λ below which learning from this start stalls, to within 0.0005."""
    low, high = 0.0, 1.0
    while high - low > 1e-3:
        middle = (low + high) / 2
        # A stalled pupil's length stays near 1, and any other's grows in proportion to α.
        escaped = large_n([1e12], middle, period, length, error)[1][0] > 1e6
        low, high = (low, middle) if escaped else (middle, high)
    return (low + high) / 2


def error_floor(teacher: ArrayLike, ratio: float, period: int) -> float:
    """The error at which fixed rates level off with finitely many inputs, to first order in 1/N.

    On ±1 patterns the mean of s·x is not quite parallel to the weights c of length 1. Edgeworth's
    expansion gives it a sideways part √(2/π)·(c³ − c·Σc⁴)/3, which favours the large weights. The
    floor is where the teacher's pull, which fades with the error, only just balances that.
    """
    ratio, period = real("ratio", ratio, 0, 1e3), whole("period", period, 1, 10_000)
    weights = np.asarray(teacher, float)
    if weights.ndim != 1 or not 0 < (length := np.linalg.norm(weights)) < math.inf:
        raise InputError("teacher must be a list of finite weights, not all zero")
    unit = weights / length
    sideways = float(np.linalg.norm(unit**3 - unit * (unit**4).sum())) / 3
    gain = 2 * period * sideways / math.pi
    return gain * ratio / (1 + gain * (1 - 1 / period))
