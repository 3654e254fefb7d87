"""What is learned, and in which order."""

from curricula.curriculum import Curriculum, Test
from curricula.reader import BUILT_IN, load

__all__ = ["BUILT_IN", "Curriculum", "Test", "load"]
