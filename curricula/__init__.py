"""What is learned, and in which order."""

from curricula.curriculum import Curriculum, Test
from curricula.intervention import Lesion
from curricula.reader import BUILT_IN, load

__all__ = ["BUILT_IN", "Curriculum", "Lesion", "Test", "load"]
