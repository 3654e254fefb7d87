"""The 2-Hebb rule from section 2 of Stamatescu's "Statistical Features in Learning".

`weights` is the paper's C, and `trace` is the sum of s·x over the period so far. `mind` is a record
of the type `MIND`.
"""

import math

import numpy as np

from agents.perceptron.bits import Pattern, add_signed, signed_sum
from agents.rule import Vector
from gridrobot_env.support.jit import jitable
from gridrobot_env.world import draw

FIXED, COARSE, PRINTED = range(3)
RUNNING_RATE = 0.01  # of the running mean of e_q


class Pupil:
    """The fields of `MIND`."""

    a1: float
    a2: float
    a: float
    mean_error: float
    noise: float
    softness: float
    synapses: int
    tuning: int
    stream: int
    periods: int


MIND = np.dtype(list(Pupil.__annotations__.items()))


@jitable
def choose(mind: Pupil, weights: Vector, pattern: Pattern) -> float:
    """Equation 1: the output neuron's activity s. Its sign is the answer."""
    potential = signed_sum(weights, pattern)
    if mind.noise:
        potential += mind.noise * bell(mind)
    if mind.softness:
        return potential / math.sqrt(potential * potential + mind.softness * mind.softness)
    return sign(potential)


@jitable
def blind_update(
    mind: Pupil, weights: Vector, trace: Vector, pattern: Pattern, activity: float
) -> None:
    """Equation 3: Hebb's rule on the pupil's own answer, right or wrong."""
    add_signed(weights, mind.a1 * activity, trace, activity, pattern, mind.synapses)


@jitable
def reinforce(mind: Pupil, weights: Vector, trace: Vector, error: float) -> None:
    """Equation 4: the share of wrong answers, e_q, weakens all the period's associations alike."""
    if mind.tuning == PRINTED:  # a1 is needed before e_q is known, so it lags by a period
        tune(mind, error)
    penalty = mind.a2 * error
    for index in range(len(weights)):
        weights[index] -= penalty * trace[index]
        trace[index] = 0
    if mind.tuning == COARSE:
        mind.mean_error += RUNNING_RATE * (error - mind.mean_error)
        tune(mind, 2 * mind.mean_error)  # the z of equation 10
    mind.periods += 1


@jitable
def tune(mind: Pupil, error: float) -> None:
    """Equation 7."""
    mind.a1 = mind.a / 2 * error * (error + mind.a / 2)
    mind.a2 = mind.a * error


@jitable
def sign(potential: float) -> float:
    """A tie counts as +1: adding zero turns −0 into +0. A branch would be mispredicted."""
    return math.copysign(1.0, potential + 0.0)


@jitable
def bell(mind: Pupil) -> float:
    """Nearly normal noise of variance 1: a sum of four uniform numbers, which rounds alike on
    every processor, as a logarithm need not."""
    bits = draw(mind)
    total = (bits & 32767) + (bits >> 15 & 32767) + (bits >> 30 & 32767) + (bits >> 45 & 32767)
    return (total - 65534) * (math.sqrt(3.0) / 32768)
