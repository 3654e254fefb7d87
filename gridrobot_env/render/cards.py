"""A title, a few lines and a table, as the HTML that a notebook shows. Text stays text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape


def inline(picture: bytes, kind: str = "png") -> str:
    """An address that holds the picture itself."""
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def _text(value: object) -> str:
    """Notebooks would typeset what stands between two dollar signs of one element."""
    return escape(str(value)).replace("$", "<span>$</span>")


def _row(tag: str, cells: Iterable[object]) -> str:
    contents = (
        f'<img src="{inline(cell)}" alt="board">' if isinstance(cell, bytes) else _text(cell)
        for cell in cells
    )
    return (
        "<tr>" + "".join(f'<{tag} style="text-align:left">{c}</{tag}>' for c in contents) + "</tr>"
    )


def card(
    title: str,
    lines: Iterable[str] = (),
    header: Sequence[str] = (),
    rows: Iterable[Iterable[object]] = (),
) -> str:
    """A cell of bytes is a PNG picture."""
    text = "".join(f"<br>{_text(line)}" for line in lines if line)
    body = "".join(_row("td", row) for row in rows)
    table = body and f"<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"
    return f'<div style="max-width:60em"><p><b>{_text(title)}</b>{text}</p>{table}</div>'
