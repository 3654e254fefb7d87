"""An experiment's full configuration, and its form in `experiment.json`."""

import platform
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from importlib.metadata import version
from typing import Any

from curricula import Curriculum, Test
from gridrobot_env.board import Board
from gridrobot_env.settings import Settings
from gridrobot_lab.variants import Variant

FORMAT = 1
_RECORDED = ("gridrobot", "gymnasium", "numba", "numpy", "polars")


@dataclass(frozen=True)
class Experiment:
    """`curricula` has the curriculum as each variant meets it, after its `env` values."""

    variants: list[Variant]
    curricula: list[Curriculum]
    seed: int

    @property
    def tests(self) -> list[str]:
        return [test.name for test in self.curricula[0].tests]

    @cached_property
    def swept(self) -> list[str]:
        return list({key: None for variant in self.variants for key in variant.swept})

    def to_document(self) -> dict[str, Any]:
        """Each board and each curriculum stands once, and is referred to by its index."""
        boards: dict[Board, int] = {}
        curricula = {each: index for index, each in enumerate(dict.fromkeys(self.curricula))}
        described = [
            {
                "name": curriculum.name,
                "tests": [
                    {"name": test.name, "board": boards.setdefault(test.board, len(boards))}
                    | {"steps": test.steps, **asdict(test.settings)}
                    for test in curriculum.tests
                ],
            }
            for curriculum in curricula
        ]
        deep = any(variant.is_deep for variant in self.variants)
        packages = (*_RECORDED, *(("stable-baselines3", "torch") if deep else ()))
        return {
            "format": FORMAT,
            "seed": self.seed,
            "agents": [
                {f.name: getattr(variant, f.name) for f in fields(variant) if f.name != "kind"}
                | {"curriculum": curricula[curriculum]}
                for variant, curriculum in zip(self.variants, self.curricula, strict=True)
            ],
            "curricula": described,
            "boards": [[each.to_text() for each in board.alternatives] for board in boards],
            "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
        }

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> "Experiment":
        if document["format"] != FORMAT:
            raise ValueError(
                f"it has format version {document['format']}, and this GridRobot reads "
                f"version {FORMAT}: upgrade GridRobot"
            )
        boards = [Board.any_of(map(Board.from_text, texts)) for texts in document["boards"]]

        def test(name: str, board: int, steps: int, **settings: Any) -> Test:
            return Test(name, boards[board], steps, Settings(**settings))

        curricula = [
            Curriculum(each["name"], tuple(test(**entry) for entry in each["tests"]))
            for each in document["curricula"]
        ]
        agents = [dict(entry) for entry in document["agents"]]
        met = [curricula[entry.pop("curriculum")] for entry in agents]
        return cls([Variant(**entry) for entry in agents], met, document["seed"])

    def check_extends(self, earlier: "Experiment", stored: set[str]) -> None:
        """Raise `ValueError` unless this is `earlier`, or that with more lives or agents.

        Only the variants named in `stored` have lives there. The others may be mended or dropped.
        """
        if self.seed != earlier.seed:
            raise ValueError(f"its seed is {earlier.seed}, not {self.seed}")
        now = {v.name: (v, c) for v, c in zip(self.variants, self.curricula, strict=True)}
        for old, old_curriculum in zip(earlier.variants, earlier.curricula, strict=True):
            if old.name not in stored:
                continue
            if old.name not in now:
                raise ValueError(f"it has the agent {old.name!r}, which this command lacks")
            new, curriculum = now[old.name]
            differences = {
                "is another agent there": new.agent != old.agent,
                "has other parameters there": new.parameters != old.parameters,
                "has been edited since": new.source != old.source,
                "has other boards, budgets or settings there": (
                    curriculum.tests != old_curriculum.tests
                ),
                f"has {old.lives} lives there, which can only be raised": new.lives < old.lives,
            }
            for difference, found in differences.items():
                if found:
                    raise ValueError(f"{old.name!r} {difference}")
