"""Folders that a command works in: making one, and holding it against other commands."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gridrobot_env.support.checks import InputError
from gridrobot_env.support.files import Place, expanded, write

LOCK = ".lock"
# What desktops leave in any folder that they show.
_LITTER = (LOCK, ".DS_Store", "._*", ".directory", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints")
_LONGEST_VALUE = 50  # characters

# The folders that are held, or in which a command has just been stopped.
unfinished: list[Path] = []


def new_folder(name: str) -> Path:
    """A folder under `results/` that no other command has."""
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{name}"
    for number in count(1):
        folder = Path("results", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if not folder.is_dir():
                raise
            continue
        break
    return folder


def write_json(path: Path, document: Any) -> None:
    write(path, json.dumps(document, indent=1, ensure_ascii=False).encode(errors="replace") + b"\n")


@contextmanager
def claim(out: Place, marker: str) -> Iterator[Path]:
    """Hold a folder that is new, empty or has the file `marker`, against other commands."""
    folder = expanded(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    others = [f for f in folder.iterdir() if not any(map(f.match, (*_LITTER, ".*.partial*")))]
    if others and not (folder / marker).exists():
        raise InputError(
            f"{folder} holds something else ({others[0].name}), and no {marker}: "
            "choose another folder"
        )
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another command is working in {folder}") from None
    unfinished.append(folder)
    try:
        yield folder
        unfinished.remove(folder)
    except (KeyboardInterrupt, OSError) as error:
        error.add_note(f"The same call with out={str(folder)!r} resumes.")
        raise
    finally:
        lock.release()


def discard_drafts(folder: Path) -> None:
    """Remove what an interrupted command left half written."""
    for draft in (*folder.glob(".*.partial"), *folder.glob("*/.*.partial")):
        draft.unlink()


def digest_of_tests(document: dict[str, Any]) -> str:
    """Of all boards, budgets and settings in an experiment's document, for a study's settings."""
    return sha256(json.dumps([document["curricula"], document["boards"]]).encode()).hexdigest()


def _differences(old: Any, new: Any, *keys: str) -> Iterator[str]:
    """In words. A value that is too long to read, such as a hash, is left out."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            if (key in old) != (key in new):
                yield f"it {'has' if key in old else 'lacks'} {'.'.join((*keys, key))}"
            else:
                yield from _differences(old[key], new[key], *keys, key)
    elif old != new and max(len(repr(old)), len(repr(new))) > _LONGEST_VALUE:
        yield f"it differs in its {'.'.join(keys)}"
    elif old != new:
        yield f"its {'.'.join(keys)} is {old!r}, not {new!r}"


@contextmanager
def study_folder(
    out: Place | None,
    study: str,
    settings: dict[str, Any],
    is_begun: Callable[[Path], bool] = Path.exists,
) -> Iterator[Path]:
    """The folder of a study: new, or one that the same study with the same settings wrote.

    The settings may change as long as `is_begun(folder)` is false.
    """
    document = json.loads(json.dumps({"format": 1, "study": study, **settings}))
    with claim(out or new_folder(study), "study.json") as folder:
        marker = folder / "study.json"
        try:
            earlier = json.loads(marker.read_bytes()) if marker.exists() else document
            same = earlier == document or (earlier["study"] == study and not is_begun(folder))
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{marker} is damaged: choose another folder") from None
        if not same:
            cause = next(_differences(earlier, document))
            raise InputError(f"{folder} holds a different study: {cause}; choose another folder")
        discard_drafts(folder)
        write_json(marker, document)
        yield folder
