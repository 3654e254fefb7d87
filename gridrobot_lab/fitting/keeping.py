"""A fit's folder: what it is a fit of, and a file for each finished fit, from which it resumes."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from gridrobot_lab.fitting.behaviour import Subject
from gridrobot_lab.fitting.model import Model
from gridrobot_lab.fitting.problem import Problem
from gridrobot_lab.fitting.search import Fit
from gridrobot_lab.results.folder import digest_of_tests, write_json

_FOLDER = "fitted"


def settings_of(problem: Problem, habits: bool) -> dict[str, Any]:
    """All that decides the fits, with a hash in the place of the tests and of the data."""
    document, data = problem.experiment.to_document(), hashlib.sha256()
    for name, moves, visits in problem.subjects:
        data.update(json.dumps([name, [(stage, rows.stop) for stage, rows in visits]]).encode())
        for field in moves.dtype.names or ():
            data.update(moves[field].tobytes())
    agents = {
        model.variant.label: {
            "agent": model.variant.agent,
            "source": model.variant.source,
            "fixed": {k: v for k, v in model.variant.parameters.items() if k not in model.free},
            "free": {name: bounds[:2] for name, bounds in model.free.items()},
        }
        for model in problem.models
    }
    hashes = {"data": data.hexdigest(), "tests": digest_of_tests(document)}
    return {"habits": habits, "seed": problem.experiment.seed, "agents": agents, **hashes}


def has_fits(folder: Path) -> bool:
    return any((folder / _FOLDER).glob("*.json"))


def _file(folder: Path, model: Model, subject: Subject) -> Path:
    name = hashlib.sha256(subject.name.encode()).hexdigest()[:16]
    return folder / _FOLDER / f"{model.variant.slug}.{name}.json"


def keep(folder: Path, model: Model, subject: Subject, fit: Fit) -> None:
    write_json(_file(folder, model, subject), fit._asdict())


def kept(folder: Path, model: Model, subject: Subject) -> Fit | None:
    """One that is missing or damaged is fitted again."""
    with suppress(OSError, ValueError, TypeError):
        return Fit(**json.loads(_file(folder, model, subject).read_bytes()))
    return None
