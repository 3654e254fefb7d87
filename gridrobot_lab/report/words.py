"""What the words of a report mean, for a reader who has not seen the manual."""

from curricula import Curriculum
from curricula.measures import DETOUR, PASS_MARK
from curricula.test import WINDOW

INTERVAL = {
    "95% interval": "The range in brackets, or a figure's bar. It shows how far a number could be "
    "off because only so many lives were lived. Those of shares and medians are exact, and those "
    "of means approximate. There is none with too few lives, or for the mean of a single test.",
    "median": "The middle value: half lie below it, and half above.",
    "seed": "The number that fixes all random draws, so that a rerun gives the same result.",
}
ROBOT = {
    "agent": "A way of learning, which steers the robot.",
    "board": "A grid of cells. In pictures the ring is the start, green the goal, dark grey a "
    "wall, a purple disc a hole, and an amber arrowhead a mark on the floor.",
    "step": "One move: up (forth), right, down (back) or left.",
    "bump": "A step into a wall or the board's edge. The robot stays where it is.",
    "run": "One try, until the robot arrives, falls into a hole or has used up its steps.",
    "test": "A board, and a budget of steps to spend on it in run after run.",
    "curriculum": "Tests in a fixed order.",
    "life": "One new agent, taken through all tests. It keeps what it learns from test to test. "
    "Lives differ only by chance.",
    "detour": "A run's steps divided by those of the shortest path. A run that does not arrive "
    "counts as its limit, which is at least 100 steps and six times the shortest path.",
    "score": f"The mean detour of a test's last {WINDOW} runs. Lower is better, and 1 is perfect.",
    "pass": f"A test is passed with a score of {PASS_MARK} or less, over at least {WINDOW} runs.",
    "typical life": "The life in the middle, when an agent's lives are ranked by their mean score.",
    **INTERVAL,
}
_ANY_TASK = {
    "agent": "A way of learning, which chooses the actions.",
    "step": "One action, and the observation and reward that follow it.",
    "run": "One episode: from a reset until the task ends, or its time does.",
    "test": "An environment, a budget to spend on it in run after run, and a way of scoring.",
}
_EXPERIMENT = {
    "setting": "An agent with one choice of values. A sweep tries several.",
    "frozen": "With learning switched off. A frozen test scores the mean of all its runs.",
    "sampled, greedy": "A sampled action is drawn by chance, as in learning. A greedy one is "
    "always the agent's favourite, which can loop for ever where situations look alike.",
    "weights": "The numbers that an agent learns: how much each input speaks for each action.",
    "hint": "What an agent is told besides what it senses and its reward. A margin is the score "
    "that it should beat, and bumped tells it of each step into a wall.",
    "p-value": "How often chance alone would give so large a difference of means (Welch's test), "
    "raised to allow for the number of pairs (Holm's method). A difference counts as clear if "
    "this is 0.05 or less, if Mann–Whitney's test of the lives' ranks confirms it, and if a few "
    "rare failures could not undo it.",
}


def of_experiment(curriculum: Curriculum) -> dict[str, str]:
    tests, words = curriculum.tests, dict(ROBOT)
    if not all(test.board for test in tests):
        words |= _ANY_TASK
    if any(test.board and test.board.goal_names != ("G",) for test in tests):
        words["board"] += " Goals that pay differently have letters, and colours of their own."
    if not any(test.board for test in tests):
        del words["board"], words["bump"]
    if any(test.measure != DETOUR or test.scored_runs != WINDOW or test.runs for test in tests):
        words["test"] = _ANY_TASK["test"]
        words["score"] = "The mean of a test's measure over its last runs, which are its window."
    if any(test.mark != PASS_MARK or test.scored_runs != WINDOW for test in tests):
        words["pass"] = "A test with a pass mark is passed by a score that is at least as good."
    measures = dict.fromkeys(test.measure for test in tests)
    if DETOUR not in measures:
        del words["detour"]
    for measure in (measure for measure in measures if measure != DETOUR):
        way = "Higher" if measure.higher_is_better else "Lower"
        words[measure.name] = f"A run's measure: {measure.meaning}. {way} is better."
    if curriculum.is_scaled:
        words["scaled score"] = "A score from 0, at its test's floor or worse, to 1 at its best."
    if len(curriculum.stretches) > 1:
        words["life"] = "One pass through all tests, with a new agent wherever a test is fresh."
    if not curriculum.has_mean:
        words["typical life"] = "The life in the middle, by its mean rank over the tests."
    return words | _EXPERIMENT
