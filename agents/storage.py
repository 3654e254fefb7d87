"""Agent files: NumPy arrays and one JSON header in an `.npz`, with no pickle."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

FORMAT = 1
MAX_BYTES = 1 << 30

Place = str | os.PathLike[str]


@contextmanager
def replacing(path: Place, keep_suffix: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` only if all went well."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid4().hex}.partial{target.suffix * keep_suffix}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_agent(path: Place, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ValueError(f"the agent is not saved, as {name} is not finite")
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, header=json.dumps({"format": FORMAT, **header}), **arrays)


@contextmanager
def reading_agent(path: Place) -> Iterator[tuple[dict[str, Any], Mapping[str, NDArray[Any]]]]:
    """Yield a file's header and arrays. Any fault in using them is a `ValueError` naming it."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
            header = json.loads(str(arrays["header"]))
            if header["format"] != FORMAT:
                raise ValueError(
                    f"it has format version {header['format']}, and this GridRobot reads "
                    f"version {FORMAT}: upgrade GridRobot"
                )
            yield header, arrays
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        TypeError,
        MemoryError,
        RuntimeError,
    ) as error:
        raise ValueError(f"{path}: not an agent file, or a damaged one ({error})") from None


def stored(arrays: Mapping[str, NDArray[Any]], name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    array = arrays[name]
    if array.shape != tuple(shape) or not np.isfinite(array).all():
        raise ValueError(f"the file is damaged: {name} must be finite and of shape {tuple(shape)}")
    return array
