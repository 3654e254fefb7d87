"""Writing a results folder, so that any interruption can be resumed.

A batch of lives is two files of one name. The one in `runs/` is written first; the one in `lives/`
makes the batch count. Each appears whole or not at all.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from agents.storage import Place, replacing

LOCK = ".lock"


def new_folder(name: str) -> Path:
    """A folder under `results/` that no other command has."""
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{name}"
    for number in count(1):
        folder = Path("results", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


def write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_json(path: Path, document: Any) -> None:
    write(path, json.dumps(document, indent=1, ensure_ascii=False).encode() + b"\n")


@contextmanager
def claim(out: Place, marker: str) -> Iterator[Path]:
    """Hold a folder that is new, empty or has the file `marker`, against other commands."""
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    others = [f for f in folder.iterdir() if f.name != LOCK and not f.match(".*.partial")]
    if others and not (folder / marker).exists():
        raise ValueError(f"{folder} holds something else ({others[0].name}): choose another folder")
    try:
        with FileLock(folder / LOCK, timeout=0):
            yield folder
    except Timeout:
        raise ValueError(f"another command is working in {folder}") from None


def discard_unfinished(folder: Path) -> None:
    """Remove what an interrupted command left half done."""
    for draft in (*folder.glob(".*.partial"), *folder.glob("*/.*.partial")):
        draft.unlink()
    for runs in folder.glob("runs/*.lives-from-*.parquet"):
        if not (folder / "lives" / runs.name).exists():
            runs.unlink()


def store_batch(folder: Path, slug: str, first_life: int, measures: bytes, runs: bytes) -> None:
    name = f"{slug}.lives-from-{first_life:07}.parquet"
    write(folder / "runs" / name, runs)
    write(folder / "lives" / name, measures)


def batches(folder: Path, slug: str) -> list[Path]:
    return sorted((folder / "lives").glob(f"{slug}.lives-from-*.parquet"))


@contextmanager
def study_folder(out: Place | None, study: str, settings: dict[str, Any]) -> Iterator[Path]:
    """The folder of a study: new, or one that the same study with the same settings wrote."""
    document = json.loads(json.dumps({"format": 1, "study": study, **settings}))
    with claim(out or new_folder(study), "study.json") as folder:
        marker = folder / "study.json"
        if marker.exists() and json.loads(marker.read_bytes()) != document:
            raise ValueError(f"{folder} holds a different study: choose another folder")
        write_json(marker, document)
        yield folder
