"""A page of findings, text, tables and figures, for experiments and studies alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from gridrobot_env.render.cards import inline
from gridrobot_env.support.files import write
from gridrobot_lab.report import saving, verdicts
from gridrobot_lab.report.verdicts import Claim

if TYPE_CHECKING:
    from gridrobot_lab.experiment.workers import Workers
    from gridrobot_lab.report.film import Film

_MOST_BYTES = 4_800_000
_PIXELS_AN_INCH = 125

Block = dict[str, Any]


class Page:
    """Collects blocks in order. All text is escaped.

    Whenever they are given, `films`, `task`, `finding` and `claims` open the page, and `words`,
    `commands` and `versions` close it.
    """

    def __init__(self, title: str, folder: Path) -> None:
        self.title, self.folder = title, folder
        self.films: list[Film] = []
        self.task = ""
        self.finding: tuple[str, str] | None = None  # the answer, and its grounds
        self.claims: list[Claim] = []
        self.words: dict[str, str] = {}
        self.commands: dict[str, str] = {}  # by what they do
        self.versions: Mapping[str, str] = {}
        self._sections: list[Block] = [{"title": "", "blocks": []}]
        self._figures: dict[str, Block] = {}

    def heading(self, text: str, folded: bool = False) -> None:
        """Begin a section. A folded one opens on a click, and in print."""
        self._sections.append({"title": text, "folded": folded, "blocks": []})

    def _add(self, kind: str, text: str, **more: Any) -> Block:
        self._sections[-1]["blocks"].append(block := {"kind": kind, "text": text, **more})
        return block

    def text(self, text: str) -> None:
        self._add("text", text)

    def warning(self, text: str) -> None:
        self._add("warning", text)

    def show_films(self, films: "Sequence[Film]") -> None:
        self._add("films", "", films=films)

    def code(self, text: str, fold: str = "") -> None:
        self._add("code", text, fold=fold)

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Any]], caption: str, fold: str = ""
    ) -> None:
        """In a cell such as `1.2 [1.1, 1.3]`, the interval is set beneath the value.

        With `fold`, the table is folded away under those words.
        """
        self._add("table", caption, header=header, rows=_cells(rows), fold=fold)

    def figure(self, drawing: saving.Drawing, name: str, caption: str) -> None:
        """Embed a figure, or what a function draws. It is also `figures/NAME.png` and `.pdf`."""
        number = len(self._figures) + 1
        self._figures[name] = self._add("figure", caption, name=name, number=number, of=drawing)

    def figures(self, parts: Sequence[saving.Drawing], name: str, caption: str) -> None:
        """One figure in parts, each with the caption. They are NAME, NAME-2 and so on."""
        for number, drawing in enumerate(parts, 1):
            which = f" This is part {number} of {len(parts)}." * (len(parts) > 1)
            self.figure(drawing, name + f"-{number}" * (number > 1), caption + which)

    def write(self, pool: "Workers | None" = None) -> Path:
        """With a pool, its workers share the drawing."""
        jobs = [(figure.pop("of"),) for figure in self._figures.values()]
        if pool is None or pool.is_cluster:
            drawn = [saving.files_of(*job) for job in jobs]
        else:
            drawn = pool.results(saving.files_of, jobs, "Figures", progress=False)
        for (name, figure), files in zip(self._figures.items(), drawn, strict=True):
            write(self.folder / "figures" / f"{name}.png", files.png)
            write(self.folder / "figures" / f"{name}.pdf", files.pdf)
            figure["size"] = [round(_PIXELS_AN_INCH * side) for side in files.inches]
            figure["inches"], figure["source"] = round(files.inches[0], 2), ""
        self._embed([files.png for files in drawn], _MOST_BYTES - len(self._html()))
        write(path := self.folder / "report.html", self._html())
        return path

    def _embed(self, pictures: list[bytes], room: float) -> None:
        """The page may be sent without its folder, so it refers to no file.

        Pictures lose colours, and then detail, until they fit. Any that still do not are left out.
        """
        sources = list(map(inline, pictures))
        for scale, colours in ((1, 256), (0.6, 32)):
            if sum(map(len, sources)) > room:
                sources = [inline(saving.lighter(png, scale, colours)) for png in pictures]
        for figure, source in zip(self._figures.values(), sources, strict=True):
            if len(source) <= room:
                figure["source"], room = source, room - len(source)

    def _html(self) -> bytes:
        shown = {"sections": self._sections, "figures": self._figures}
        text = _TEMPLATES.get_template("page.html").render(
            page=self, meanings=verdicts.MEANINGS, **shown
        )
        return text.encode(errors="replace")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def _cells(rows: Iterable[Sequence[Any]]) -> list[list[tuple[str, str]]]:
    """Each cell as its value, and its interval if it has one."""

    def split(cell: str) -> tuple[str, str]:
        found = re.fullmatch(r"(\S+) (\[\S+, \S+\])", cell)
        return (found[1], found[2]) if found else (cell, "")

    return [[split(str(cell)) for cell in row] for row in rows]
