"""Users' own code: to notice an edit, to send it to a cluster, and to keep it for a rerun."""

import ast
import base64
import hashlib
import inspect
import pickle
import site
import sys
import sysconfig
import textwrap
import tokenize
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache, reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import cloudpickle

from gridrobot_env.support.checks import InputError

_OURS = ("agents", "curricula", "gridrobot_env", "gridrobot_lab")
_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def _home(thing: Any) -> ModuleType | None:
    """The module from which it can be imported by its name, unless that is a script."""
    module = sys.modules.get(getattr(thing, "__module__", ""))
    if module is None or module.__name__ == "__main__" or not getattr(module, "__file__", None):
        return None
    with suppress(AttributeError):
        return module if reduce(getattr, thing.__qualname__.split("."), module) is thing else None
    return None


def _read(file: Any) -> str:
    with tokenize.open(file) as text:
        return text.read()


def _source(thing: Any) -> str:
    """Its module. Of a script or a notebook, which also holds the call to `run`, only itself."""
    if (module := _home(thing)) is not None and str(module.__file__).endswith(".py"):
        return _read(module.__file__)
    with suppress(OSError, TypeError):
        return textwrap.dedent(inspect.getsource(thing))
    parts = []
    for member in vars(thing).values() if inspect.isclass(thing) else ():
        with suppress(OSError, TypeError):
            parts.append(textwrap.dedent(inspect.getsource(member)))
    return "\n".join(parts)


@lru_cache(maxsize=64)
def _tree(source: str) -> str:
    """The code without comments, layout, docstrings and what only a script runs."""
    try:
        tree = ast.parse(source)
    except SyntaxError:  # a lambda, cut from its line
        return ""
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_idle(each)] or [ast.Pass()]
    return ast.unparse(tree)


def _is_idle(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def source_hash(things: Iterable[Any]) -> str:
    """Of their syntax trees. An edit to something that they import shows only in a replay."""
    trees = [_tree(_source(thing)) for thing in things]
    return hashlib.sha256("\0".join(trees).encode()).hexdigest() if trees else ""


def _relative(module: Any) -> tuple[Path, str] | None:
    """The folder from which a module was imported, and its file below that."""
    file, name = vars(module).get("__file__"), vars(module).get("__name__", "")
    if not (isinstance(file, str) and file.endswith(".py")) or file.startswith(_LIBRARIES):
        return None
    if name.partition(".")[0] in _OURS:
        return None
    path = Path(file).absolute()
    root = path.parents[min(name.count(".") + (path.stem == "__init__"), len(path.parents) - 1)]
    return root, path.relative_to(root).as_posix()


def own_folders(things: Iterable[Any]) -> set[Path]:
    """Where their modules lie; for a notebook, the working folder."""
    folders = set()
    for thing in things:
        module = sys.modules.get(getattr(thing, "__module__", ""))
        if module is None or not getattr(module, "__file__", None):
            folders.add(Path.cwd())
        elif found := _relative(module):
            folders.add(found[0])
    return folders


def _own_modules(folders: set[Path]) -> dict[str, ModuleType]:
    """The modules that have been loaded from these folders, by their files."""
    found = {}
    for name, module in list(sys.modules.items()) if folders else ():
        if isinstance(module, ModuleType) and not name.startswith("__"):
            place = _relative(module)
            if place is not None and place[0] in folders and Path(*place).is_file():
                found[place[1]] = module
    return found


def own_files(folders: set[Path]) -> dict[str, str]:
    return {name: _read(module.__file__) for name, module in _own_modules(folders).items()}


def send_by_value(things: Iterable[Any]) -> None:
    """Let them travel as code, for workers that do not have their files."""
    for module in _own_modules(own_folders(things)).values():
        cloudpickle.register_pickle_by_value(module)


def kept(objects: Mapping[str, Any]) -> dict[str, Any]:
    """All that a rerun needs. What has no module of its own is pickled, beside its source."""
    entries: dict[str, dict[str, str]] = {}
    for name, thing in objects.items():
        if (module := _home(thing)) is not None:
            entries[name] = {"module": module.__name__, "name": thing.__qualname__}
        else:
            try:
                packed = base64.b64encode(cloudpickle.dumps(thing)).decode()
            except (TypeError, pickle.PicklingError) as error:
                raise InputError(f"{name} cannot be sent to a worker: {error}") from error
            entries[name] = {"source": _source(thing), "pickle": packed}
    files = own_files(own_folders(objects.values()))
    return {"objects": entries, "files": files} if objects else {}


@contextmanager
def restored(code: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Run kept code, and yield its objects. Inside, it hides any module of the same name."""
    files = code.get("files", {})
    tops = {Path(name).parts[0].removesuffix(".py") for name in files}

    def take_out() -> dict[str, ModuleType]:
        return {n: sys.modules.pop(n) for n in list(sys.modules) if n.partition(".")[0] in tops}

    with TemporaryDirectory() as temporary:
        root = Path(temporary).resolve()
        for name, source in files.items():
            if not (file := (root / name).resolve()).is_relative_to(root):
                raise InputError(f"the kept file {name!r} lies outside its folder")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(source, encoding="utf-8")
        hidden = take_out()
        sys.path.insert(0, str(root))
        invalidate_caches()
        try:
            yield {name: _load(entry) for name, entry in code.get("objects", {}).items()}
        finally:
            sys.path.remove(str(root))
            take_out()
            sys.modules.update(hidden)


def _load(entry: Mapping[str, str]) -> Any:
    if "pickle" in entry:
        return pickle.loads(base64.b64decode(entry["pickle"]))
    return reduce(getattr, entry["name"].split("."), import_module(entry["module"]))
