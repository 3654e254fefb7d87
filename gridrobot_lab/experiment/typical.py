"""What is kept of an agent's median life, for its pictures."""

import json
from typing import Any, NamedTuple

from gridrobot_env.runlog import Trail
from gridrobot_lab.experiment.measures import WINDOW

EARLY = 10  # the run that stands for early behaviour


class Paths(NamedTuple):
    """The runs of one test that Figure 6 shows. The first and early ones carry their numbers."""

    first: list[tuple[int, Trail]]
    early: list[tuple[int, Trail]]
    late: list[Trail]

    @classmethod
    def of(cls, head: list[Trail], tail: list[Trail]) -> "Paths":
        """Several first and early runs, so that each alternative is likely to have one."""
        numbered = list(enumerate(head[: 2 * EARLY]))
        early = min(EARLY - 1, len(head) // 2)
        return cls(numbered[: max(early, 1)], numbered[early:], tail[-WINDOW:])


class TypicalLife(NamedTuple):
    life: int
    paths: dict[str, Paths]
    weights: list[list[float]] | None
    description: str
    # By test, from the agent's `over_board(env)`: a value for each row, column and action.
    maps: dict[str, Any] | None = None

    def to_json(self) -> bytes:
        def plain(trail: Trail) -> list[Any]:
            return [trail.layout, trail.moves.hex(), trail.start]

        return json.dumps(self._asdict(), default=plain).encode()

    @classmethod
    def from_json(cls, text: bytes) -> "TypicalLife":
        def trail(layout: int, moves: str, start: int | None = None) -> Trail:
            return Trail(layout, bytes.fromhex(moves), start)

        document = json.loads(text)
        for name, (*numbered, late) in document["paths"].items():
            first, early = ([(number, trail(*run)) for number, run in runs] for runs in numbered)
            document["paths"][name] = Paths(first, early, [trail(*run) for run in late])
        return cls(**document)
