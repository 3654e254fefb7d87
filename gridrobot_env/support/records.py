"""NumPy records, which compiled code reads and writes by attribute."""

from dataclasses import fields
from typing import Any

import numpy as np


class Record(np.void):  # type: ignore[misc]
    """Fields as attributes, as compiled code sees them. In `np.record`, `trace` is a method."""

    def __getattribute__(self, name: str) -> Any:
        if name in super().__getattribute__("dtype").fields:
            return self[name]
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def with_attributes(records: Any) -> Any:
    """The same memory, for code that runs as Python."""
    return records.view((Record, records.dtype))


def dtype_of(kind: type) -> np.dtype[np.void]:
    """The record with a dataclass's fields. An array's type code is its annotation."""
    plain: dict[Any, str] = {int: "i8", float: "f8", bool: "?"}
    types: dict[str, Any] = {field.name: field.type for field in fields(kind)}
    return np.dtype([(n, plain.get(t) or t.__metadata__[0]) for n, t in types.items()], align=True)
