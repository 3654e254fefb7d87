"""The source of users' code: what it says apart from its layout, and what it imports."""

import ast
import hashlib
import inspect
import sys
import textwrap
import tokenize
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

Files = dict[str, str]  # sources, by their paths below one folder
Reader = Callable[[str], str | None]


def home(thing: Any) -> ModuleType | None:
    """The module from which it can be imported by its name, unless that is a script."""
    module = sys.modules.get(getattr(thing, "__module__", ""))
    if module is None or module.__name__ == "__main__" or not getattr(module, "__file__", None):
        return None
    with suppress(AttributeError):
        return module if reduce(getattr, thing.__qualname__.split("."), module) is thing else None
    return None


def read(file: Any) -> str:
    with tokenize.open(file) as text:
        return text.read()


def reader_in(folder: Path) -> Reader:
    return lambda name: read(folder / name) if (folder / name).is_file() else None


def source_of(thing: Any) -> str:
    """Its module. Of a script or a notebook, which also holds the call to `run`, only itself."""
    if (module := home(thing)) is not None and str(module.__file__).endswith(".py"):
        return read(module.__file__)
    with suppress(OSError, TypeError):
        return textwrap.dedent(inspect.getsource(thing))
    parts = []
    for member in vars(thing).values() if inspect.isclass(thing) else ():
        with suppress(OSError, TypeError):
            parts.append(textwrap.dedent(inspect.getsource(member)))
    return "\n".join(parts)


@lru_cache(maxsize=256)
def _essence(source: str) -> str:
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


def digest(sources: Iterable[str]) -> str:
    """Of their syntax trees."""
    trees = list(map(_essence, sources))
    return hashlib.sha256("\0".join(trees).encode()).hexdigest() if trees else ""


def imported(modules: Iterable[str], source: Reader, in_functions: bool = True) -> Files:
    """The files of these modules and of all that they import, as far as `source` has them."""
    files: Files = {}
    waiting, seen = [name.split(".") for name in modules], set()
    while waiting:
        if not (parts := waiting.pop()) or (path := "/".join(parts)) in seen:
            continue
        seen.add(path)
        waiting.append(package := parts[:-1])
        for file, inside in ((f"{path}/__init__.py", parts), (f"{path}.py", package)):
            if (text := source(file)) is not None:
                files[file] = text
                waiting += _imported_by(text, tuple(inside), in_functions)
                break
    return files


@lru_cache(maxsize=1024)
def _imported_by(source: str, package: tuple[str, ...], in_functions: bool) -> list[list[str]]:
    return list(_imports(ast.parse(_essence(source)), list(package), in_functions))


def _imports(node: ast.AST, package: list[str], in_functions: bool) -> Iterator[list[str]]:
    if isinstance(node, ast.Import):
        yield from (each.name.split(".") for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = package[: len(package) + 1 - node.level] if node.level else []
        base += node.module.split(".") if node.module else []
        yield from ([*base, each.name] for each in node.names)
    elif in_functions or not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package, in_functions)
