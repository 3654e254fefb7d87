"""The code that a user's agent depends on: to notice an edit, and to send it to a cluster."""

import dis
import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

_OURS = ("agents", "curricula", "gridrobot_env", "gridrobot_lab")
_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def source_hash(kind: type) -> str:
    """Of the user's files that the class reaches; in a script or notebook, of its definitions."""
    digest = hashlib.sha256()
    for part in _parts(kind, kind.__module__, {}):
        is_file = isinstance(part, ModuleType)
        digest.update(Path(inspect.getfile(part)).read_bytes() if is_file else part)
    return digest.hexdigest()


def send_by_value(kind: type) -> None:
    """Let the class travel as code, for workers that do not have its files."""
    for part in _parts(kind, kind.__module__, {}):
        if isinstance(part, ModuleType):
            cloudpickle.register_pickle_by_value(part)


def _parts(thing: Any, home: str, seen: dict[int, Any]) -> Iterator[Any]:
    """The user's modules that `thing` reaches, and as bytes whatever of it has no file."""
    if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        yield thing.tobytes()
    elif isinstance(thing, str | bytes | int | float | np.generic | None):
        yield repr(thing).encode()
    elif id(thing) not in seen:
        seen[id(thing)] = thing  # held, so that its id is not used again
        if isinstance(thing, ModuleType) and _has_users_file(thing, home):
            yield thing
        for member in _members(thing, home):
            yield from _parts(member, home, seen)


def _has_users_file(module: ModuleType, home: str) -> bool:
    """`home`, the agent's own module, counts even where it is installed as a library."""
    file, name = getattr(module, "__file__", None), module.__name__
    if not file or name == "__main__" or name.partition(".")[0] in _OURS:
        return False
    return name == home or not file.startswith(_LIBRARIES)


def _members(thing: Any, home: str) -> list[Any]:
    match thing:
        case list() | tuple():
            return list(thing)
        case dict():
            return list(thing.items())
        case _ if is_dataclass(type(thing)):  # such as a rule
            return [getattr(thing, each.name) for each in fields(thing)]
        case CodeType():
            return [thing.co_code, thing.co_names, thing.co_consts]
        case staticmethod() | classmethod():
            return [thing.__func__]
        case property():
            return [thing.fget]
        case ModuleType() if _has_users_file(thing, home):
            return [v for v in vars(thing).values() if callable(v) or inspect.ismodule(v)]
    if not (inspect.isclass(thing) or inspect.isfunction(thing := inspect.unwrap(thing))):
        return []
    if thing.__module__ != "__main__":
        return [sys.modules.get(thing.__module__)]
    if inspect.isclass(thing):
        own = [item for item in vars(thing).items() if item[0][:2] != "__" or callable(item[1])]
        return [thing.__bases__, own]
    cells = [cell.cell_contents for cell in thing.__closure__ or ()]
    used = [thing.__globals__.get(name) for name in _names(thing.__code__)]
    return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]


def _names(code: CodeType) -> list[str]:
    """The globals that it reads, in its lambdas and comprehensions too."""
    own = [op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"]
    return own + [n for inner in code.co_consts if inspect.iscode(inner) for n in _names(inner)]
