"""What the words of this study's page mean."""

from gridrobot_lab.report.words import INTERVAL
from gridrobot_lab.studies.perceptron.measures import LEARNED

WORDS = {
    "perceptron": "A unit that answers yes or no, by the sign of a weighted sum of its inputs. "
    "That sum is its potential. The teacher and the pupil are both perceptrons.",
    "life": "One new teacher and pupil, with their own random patterns.",
    "cell": "One condition, such as an N and an L, with all its lives.",
    "error, e or ε": "The share of patterns on which pupil and teacher disagree. Guessing has 0.5.",
    "overlap, P": "The cosine between the pupil's weights and the teacher's. 1 is perfect.",
    "converge": f"The error falls below {LEARNED} and does not climb back.",
    "exponent, p": "How fast the error falls: its slope, when both axes are logarithmic.",
    "fixed and tuned rates": "Fixed rates stay the same. Tuned ones follow the pupil's recent "
    "error, by the paper's equation 7.",
    "start size, σ": "The standard deviation of the pupil's first weights.",
    "large-N equations": "Two equations for the error and the length w of the weights, which hold "
    "for very many inputs. Their time is α = Q·L/N, and λ is a1/a2.",
    "coarse-grained map": "The paper's own theory, which follows only z, twice the mean error.",
    **INTERVAL,
}
