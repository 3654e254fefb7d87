"""Reading users' text files, and writing any file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gridrobot_env.support.checks import InputError

MAX_BYTES = 40_000_000

Place = str | os.PathLike[str]


def expanded(path: Place, folder: Place = "") -> Path:
    """A user's path: a leading `~` is the home folder, and a relative path starts from `folder`."""
    return Path(os.path.expanduser(folder), os.path.expanduser(path))


@contextmanager
def reading(path: Place, most: int = MAX_BYTES) -> Iterator[Path]:
    """Yield the file to read, unless it is past the limit, and name it in any failure."""
    try:
        if (file := expanded(path)).stat().st_size > most:
            raise InputError(f"{path}: the file is past the limit of {most:,} bytes")
        yield file
    except FileNotFoundError:
        raise InputError(f"{path}: the file is missing") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None


def read_text(path: Place) -> str:
    with reading(path) as file:
        return file.read_text(encoding="utf-8-sig")


@contextmanager
def replacing(path: Place, keep_suffix: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` only if all went well.

    A link is followed, and a file that is replaced passes on its mode.
    """
    target = Path(os.path.realpath(expanded(path)))
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device, not a file")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{os.urandom(12).hex()}.partial{Path(path).suffix * keep_suffix}")
    try:
        if target.exists():
            draft.touch(0o600)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write(path: Place, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
