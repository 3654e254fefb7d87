"""The 2-Hebb perceptron: a pupil, a teacher to simulate it with, and its `theory`."""

from agents.perceptron.pupil import Perceptron, PerceptronParameters
from agents.perceptron.simulation import Curve, Teacher

__all__ = ["Curve", "Perceptron", "PerceptronParameters", "Teacher"]
