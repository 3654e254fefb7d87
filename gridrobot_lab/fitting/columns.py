"""The columns of files of behaviour, as they are written. Each is kept as codes of its texts."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, Literal, NamedTuple, NoReturn
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from gridrobot_env.support.checks import InputError
from gridrobot_env.support.files import Place, reading

MAX_BYTES = 10**9
MAX_LINES = 25_000_000
REQUIRED = ("subject", "run", "row", "col")
OPTIONAL = ("test", "layout", "action", "reward")
_SEPARATORS = ",;\t| "
_HIDDEN = re.compile(r"[\x00\u200b\u200e\u200f\ufeff]|\x1b\[[\d;]*m")
_HEADER_WITHIN = 100  # lines
_LONGEST_HEADER = 1 << 20
_ROWS_AT_ONCE = 512


class Column(NamedTuple):
    texts: list[str]  # each `plain`, in the order of their first rows
    codes: NDArray[np.int32]
    spellings: list[str]  # of the texts, with the letters and signs of their first rows

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


def plain(text: str, form: Literal["NFC", "NFKC"] = "NFKC") -> str:
    """Without the differences that do not show: kinds of space, hidden marks, and wide digits."""
    return " ".join(normalize(form, _HIDDEN.sub("", text)).split())


class _Coder(dict[str, int]):
    def __init__(self) -> None:
        self.texts: dict[str, int] = {}
        self.codes = array("i")
        self.spellings: list[str] = []

    def __missing__(self, field: str) -> int:
        self[field] = code = self.texts.setdefault(plain(field), len(self.texts))
        if code == len(self.spellings):
            self.spellings.append(plain(field, "NFC"))
        return code


class _Header(NamedTuple):
    line: int  # its last, as a name may have several
    separator: str
    fields: list[str]
    places: dict[str, int]  # of the columns that are read


def _name(field: str) -> str:
    name = plain(field).strip(" #'").casefold()
    return "col" if name == "column" else name


def _is_slip(typed: str, name: str) -> bool:
    """Whether one letter was added, dropped or changed, or two neighbours were swapped."""
    shared = sum(typed.startswith(name[: size + 1]) for size in range(len(name)))
    found, meant = typed[shared:], name[shared:]
    is_added, is_dropped = found[1:] == meant, found == meant[1:]
    is_changed, is_swapped = found[1:] == meant[1:], found == meant[:2][::-1] + meant[2:]
    return is_added or is_dropped or is_changed or is_swapped


def _check_size(paths: Sequence[Place]) -> None:
    size = lines = 0
    for path in paths:
        with reading(path, MAX_BYTES) as file, file.open("rb") as content:
            if (size := size + file.stat().st_size) > MAX_BYTES:
                raise InputError(f"{path}: the data are past the limit of {MAX_BYTES:,} bytes")
            for block in iter(partial(content.read, 1 << 22), b""):
                if (lines := lines + (block.count(b"\n") or block.count(b"\r"))) > MAX_LINES:
                    raise InputError(f"{path}: the data are past the limit of {MAX_LINES:,} lines")


def _header_of(path: Place) -> _Header:
    """The first line that has all required names. A title may stand above it."""
    with reading(path, MAX_BYTES) as file, file.open(encoding="utf-8-sig") as text:
        lines = text.read(_LONGEST_HEADER).split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    lacking = list(REQUIRED)
    for skipped in range(len(lines)):
        for separator in _SEPARATORS:
            reader, fields = _reader(lines[skipped:], separator), []
            with suppress(csv.Error):
                fields = next(reader)
            names, number = list(map(_name, fields)), skipped + reader.line_num
            lacking = min(lacking, [name for name in REQUIRED if name not in names], key=len)
            if not lacking:
                known = [name for name in (*REQUIRED, *OPTIONAL) if name in names]
                for name in (name for name in known if names.count(name) > 1):
                    raise InputError(f"{path}, line {number}: two columns are called {name}")
                for name in (name for name in OPTIONAL if name not in names):
                    for slip in (other for other in names if _is_slip(other, name)):
                        raise InputError(
                            f"{path}, line {number}: call the column {slip} {name} to have it "
                            "read, or give it a clearly different name"
                        )
                return _Header(number, separator, fields, {n: names.index(n) for n in known})
    raise InputError(
        f"{path}: it needs a header with the columns {', '.join(REQUIRED)}, and has no "
        f"{' or '.join(lacking)}"
    )


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(path: Place, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each row of data with its line. Blank lines, comments and repeated headers are none."""
    width, at = len(header.fields), header.places["row"]
    with reading(path, MAX_BYTES) as file, file.open(encoding="utf-8-sig", newline="") as text:
        reader = _reader(islice(text, header.line, None), header.separator)
        title, ended = header.fields[at], header.line
        try:
            for fields in reader:
                line, ended = ended + 1, header.line + reader.line_num
                if ended > line and _swallows_rows(fields, header):
                    raise InputError(f"{path}, line {line}: a quotation mark is not closed")
                if len(fields) == width and fields[at].isdecimal():
                    if fields[0].startswith("#"):
                        raise InputError(
                            f"{path}, line {line}: it starts with # like a comment, but has all "
                            "the fields of a row; delete the line, or the #"
                        )
                    yield line, fields
                    continue
                if not (joined := "".join(fields).strip()) or joined.startswith("#"):
                    continue
                if "".join(fields[width:]).strip():
                    raise InputError(
                        f"{path}, line {line}: it has {len(fields)} fields, but the header has "
                        f"{width}; a field with {header.separator!r} in it needs quotation marks"
                    )
                if header.separator == " " and _is_shifted(fields, header):
                    raise InputError(
                        f"{path}, line {line}: it has fewer fields than the header, and spaces "
                        "cannot tell which are empty; separate the fields by commas"
                    )
                if (fields := fields + [""] * (width - len(fields)))[at] != title:
                    yield line, fields
        except csv.Error as error:
            raise InputError(f"{path}, line {ended + 1}: {error}") from None


def _is_shifted(fields: list[str], header: _Header) -> bool:
    """Whether fields are missing, other than the action and reward of a run's last row."""
    missing = {_name(name) for name in header.fields[sum(map(bool, fields)) :] if name}
    after = {_name(name) for name in header.fields[max(header.places[n] for n in REQUIRED) + 1 :]}
    return bool(missing) and not missing <= after <= {"action", "reward", ""}


def _swallows_rows(fields: list[str], header: _Header) -> bool:
    """Whether a field of several lines holds what looks like rows, and not a long note."""
    lines = chain.from_iterable(field.splitlines()[1:] for field in fields)
    return any(line.count(header.separator) >= len(header.fields) - 1 for line in lines)


class Columns(dict[str, Column]):
    """Of several files, one after the other. An optional column that is empty counts as absent."""

    def __init__(self, paths: Sequence[Place]) -> None:
        _check_size(paths)
        self._files = [(path, _header_of(path)) for path in paths]
        coders = {name: _Coder() for name in self._files[0][1].places}
        for path, header in self._files:
            for name in header.places.keys() ^ coders.keys():
                raise InputError(f"of {paths[0]} and {path}, only one has the column {name}")
            rows = map(itemgetter(1), _rows(path, header))
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                for name, coder in coders.items():
                    fields = map(itemgetter(header.places[name]), some)
                    coder.codes.fromlist(list(map(coder.__getitem__, fields)))
        self.count = len(coders["row"].codes)
        if not self.count:
            raise InputError(f"{paths[0]}: it has a header, but no rows")
        for name, coder in coders.items():
            if name in REQUIRED or any(coder.texts):
                codes = np.frombuffer(coder.codes, np.int32)
                self[name] = Column(list(coder.texts), codes, coder.spellings)

    def where(self, row: int) -> str:
        """The file and line of a row, which is found by reading again."""
        lines = ((path, line) for path, header in self._files for line, _ in _rows(path, header))
        return "{}, line {}".format(*next(islice(lines, row, None)))

    def refuse(self, row: int, cause: str) -> NoReturn:
        raise InputError(f"{self.where(row)}: {cause}")

    @property
    def source(self) -> str:
        return f"{self._files[0][0]}" + " and the other files" * (len(self._files) > 1)
