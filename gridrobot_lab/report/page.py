"""A page of headings, text, tables and figures, for experiments and studies alike."""

import base64
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure
from PIL import Image

from gridrobot_env.support.files import write

_DPI = 150
_EMBEDDED_BYTES = 4_500_000


class Page:
    """Collects blocks in order. All text is escaped."""

    def __init__(self, title: str, folder: Path) -> None:
        self.title, self.folder = title, folder
        self._blocks: list[dict[str, Any]] = []
        self._embedded = 0

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def warning(self, text: str) -> None:
        self._blocks.append({"kind": "warning", "text": text})

    def code(self, text: str) -> None:
        self._blocks.append({"kind": "code", "text": text})

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]], caption: str) -> None:
        """In a cell such as `1.2 [1.1, 1.3]`, the interval is set beneath the value."""
        cells = [[_split_interval(str(cell)) for cell in row] for row in rows]
        self._blocks.append({"kind": "table", "text": caption, "header": header, "rows": cells})

    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Embed a figure, and save it as `figures/NAME.png` and `.pdf`."""
        png, pdf, small = io.BytesIO(), io.BytesIO(), io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(png, format="png", dpi=_DPI)
            figure.set_layout_engine("none")  # keep the layout just found
            figure.savefig(pdf, format="pdf", dpi=2 * _DPI, metadata={"CreationDate": None})
        write(self.folder / "figures" / f"{name}.png", png.getvalue())
        write(self.folder / "figures" / f"{name}.pdf", pdf.getvalue())

        # Coverage keeps the colours of thin lines, and k-means those of large areas.
        picture = Image.open(png).convert("RGB")
        picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1000).save(small, "png")
        data = base64.b64encode(small.getvalue()).decode()
        if self._embedded + len(data) > _EMBEDDED_BYTES:
            self.text(f"See figures/{name}.png, left out to keep this page small: {caption}")
            return
        self._embedded += len(data)
        width = round(figure.get_figwidth() * 100)
        self._blocks.append({"kind": "figure", "text": caption, "data": data, "width": width})

    def write(self) -> Path:
        source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
        template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
        path = self.folder / "report.html"
        write(path, template.render(title=self.title, blocks=self._blocks).encode())
        return path


def _split_interval(cell: str) -> tuple[str, str]:
    found = re.fullmatch(r"(\S+) (\[\S+, \S+\])", cell)
    return (found[1], found[2]) if found else (cell, "")
