"""Find a program for a large maze, save it and draw its path; then climb a ladder of mazes."""

import curricula
from agents import make_agent
from gridrobot_env import GridRobotEnv, draw_paths

env = GridRobotEnv("labyrinth")
agent = make_agent("levin", env, seed=0)
while agent.searching:
    agent.learn(100_000)
print(agent.describe())
agent.save("labyrinth.npz")  # gridrobot watch labyrinth.npz --board labyrinth

log = env.start_log(paths=True)
env.reset()
agent.learn(2 * env.board.shortest)
draw_paths(env.board, log.drain()[1][-1:], "labyrinth.png")

ladder = curricula.load("ladder")
for name in ("levin", "adaptive-levin"):
    climber = make_agent(name, ladder.tests[0].make_env(), seed=0)
    print(f"\n{name}")
    for test in ladder.tests:
        climber.set_env(test.make_env())
        climber.learn(test.steps)
        outcome = "not solved in" if climber.searching else "solved after"
        print(f"  {test.name}: {outcome} {climber.search_steps:,} steps")
