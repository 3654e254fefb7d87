"""An agent's median life, replayed to record its paths and its final state."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from curricula import Curriculum
from gridrobot_env.runlog import Trail
from gridrobot_lab.frozen import probed
from gridrobot_lab.life import live
from gridrobot_lab.scoring import WINDOW
from gridrobot_lab.variants import Variant

_EARLY = 10  # the run that stands for early behaviour


class Paths(NamedTuple):
    """The runs of one test that Figure 6 shows. The first and early ones carry their numbers."""

    first: list[tuple[int, Trail]]
    early: list[tuple[int, Trail]]
    late: list[Trail]

    @classmethod
    def of(cls, trails: list[Trail]) -> "Paths":
        """Several first and early runs, so that each alternative is likely to have one."""
        numbered = list(enumerate(trails[: 2 * _EARLY]))
        early = min(_EARLY - 1, len(trails) // 2)
        return cls(numbered[: max(early, 1)], numbered[early:], trails[-WINDOW:])


class Pictured(NamedTuple):
    life: int
    paths: dict[str, Paths]
    weights: list[list[float]] | None
    description: str

    def to_json(self) -> bytes:
        return json.dumps(self._asdict(), default=bytes.hex).encode()

    @classmethod
    def from_json(cls, text: bytes) -> "Pictured":
        def trail(layout: int, moves: str) -> Trail:
            return Trail(layout, bytes.fromhex(moves))

        document = json.loads(text)
        for name, (*numbered, late) in document["paths"].items():
            first, early = ([(number, trail(*run)) for number, run in runs] for runs in numbered)
            document["paths"][name] = Paths(first, early, [trail(*run) for run in late])
        return cls(**document)


def replay(variant: Variant, curriculum: Curriculum, seed: int, life: int) -> tuple[bytes, bytes]:
    """The life as JSON, and its agent's file, which is empty if the agent has no `save`."""
    shown, paths = probed(len(curriculum.tests)), {}
    for index, stage in enumerate(live(variant, curriculum, seed, life, paths=True)):
        if index in shown:
            paths[stage.test.name] = Paths.of(stage.trails)
    agent = stage.agent
    weights = getattr(agent, "weights", None)
    shape = (4, 4 * stage.test.settings.history + 1)
    layer = (
        weights.tolist() if weights is not None and getattr(weights, "shape", 0) == shape else None
    )
    description = agent.describe() if hasattr(agent, "describe") else ""
    with TemporaryDirectory() as folder:
        if hasattr(agent, "save"):
            agent.save(Path(folder, "agent.npz"))
        # np.save, for one, adds a suffix of its own.
        files = sorted(file for file in Path(folder).glob("agent.npz*") if file.is_file())
        saved = files[0].read_bytes() if files else b""
    return Pictured(life, paths, layer, description).to_json(), saved
