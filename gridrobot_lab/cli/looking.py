"""The commands `list`, `show`, `watch` and `play`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gridrobot_lab.cli import options

BOARD_HELP = "A name from `list`, a file, or a spec such as maze:rows=21:seed=3."
_WIDEST_PRINTED = 200


def list_all(
    agent: Annotated[str | None, Argument(help="Show this agent's parameters instead.")] = None,
) -> None:
    """Show the boards, generators, curricula and agents."""
    import curricula
    from agents.registry import AGENTS, agent_class, parameters_class
    from gridrobot_env.catalogue import BUILT_IN, make_board
    from gridrobot_env.generators import GENERATORS

    sections: dict[str, dict[str, str]] = {}
    if agent is not None:
        typed = parameters_class(agent, agent_class(agent))
        sections[agent] = typed.described() if typed else {}
    else:
        sections["Boards"] = {name: make_board(name).describe() for name in BUILT_IN}
        sections["Generators (each also takes seed, pool and split)"] = {
            name: " ".join(f"{key}={option.default}" for key, option in known.items())
            for name, (_, known) in GENERATORS.items()
        }
        sections["Curricula"] = {name: curricula.load(name).about for name in curricula.BUILT_IN}
        sections["Agents"] = {name: entry.about for name, entry in AGENTS.items()}
    for title, rows in sections.items():
        width = max(map(len, rows), default=0)
        print(
            title,
            *(f"  {name:{width}}  {about}".rstrip() for name, about in rows.items()),
            "",
            sep="\n",
        )


def show(
    board: Annotated[str, Argument(help=BOARD_HELP)],
    image: Annotated[Path | None, Option(metavar="FILE", help="Also save a PNG picture.")] = None,
) -> None:
    """Print a board, with its size and shortest path."""
    import gridrobot_env

    made = gridrobot_env.make_board(board)
    print(f"; {made.describe()}")
    if max(made.shape) <= _WIDEST_PRINTED:
        print(made.to_text(), end="")
    elif image is None:
        print("; too large to print: --image FILE draws it")
    if image is not None:
        gridrobot_env.draw_paths(made, file=image)


def watch(
    agent: Annotated[
        str, Argument(help="A name or module:Class, which learns; or a saved agent's .npz file.")
    ] = "hebbian",
    board: Annotated[str | None, Option(help=f"In place of a curriculum. {BOARD_HELP}")] = None,
    curriculum: Annotated[
        str | None, Option(help="[default: six-tests, or a pictured agent's last test]")
    ] = None,
    steps: Annotated[int, Option(help="Steps shown of each test.")] = 2000,
    seed: options.Seed = 0,
    values: options.Values = None,
    greedy: Annotated[bool, Option("--greedy", help="A saved agent does not sample.")] = False,
    speed: Annotated[float, Option(min=1, max=100_000, help="Steps a second.")] = 30,
    video: Annotated[Path | None, Option(metavar="FILE", help="Write a .gif or .mp4.")] = None,
    seconds: Annotated[float, Option(min=0.1, max=3600, help="The longest video.")] = 20,
) -> None:
    """Watch an agent learn, or a saved one act.

    Keys: space pauses, right makes one step, up and down change the speed, n goes to the next
    test, q quits.
    """
    from gridrobot_lab import staging, viewing

    if board is not None and curriculum is not None:
        raise ValueError("give either --board or --curriculum, not both")
    stage = staging.stage(agent, board, curriculum, steps, seed, options.values_of(values))
    performance = viewing.Show(*stage, greedy=greedy, seed=seed)
    if video is None:
        viewing.watch(performance, speed)
    else:
        viewing.record(performance, video, speed, seconds)
        print(f"Video: {video}")


def play(
    board: Annotated[str, Argument(help=BOARD_HELP)] = "trap",
    senses_only: Annotated[
        bool, Option("--senses-only", help="Hide the board, as it is from the robot.")
    ] = False,
    values: Annotated[list[str] | None, Option("--set", metavar="env.PARAM=VALUE")] = None,
) -> None:
    """Steer the robot with the arrow keys. r restarts, s hides the board, q quits."""
    from curricula.curriculum import SETTINGS
    from gridrobot_env.checks import one_of
    from gridrobot_env.single import GridRobotEnv
    from gridrobot_lab import viewing

    known = {f"env.{name}": name for name in SETTINGS}
    settings: dict[str, Any] = {
        known[one_of("setting", key, known)]: value
        for key, value in options.values_of(values).items()
    }
    for line in viewing.play(GridRobotEnv(board, **settings), senses_only):
        print(line, flush=True)
