"""A lighter copy of the figures' font.

To embed a TrueType font, matplotlib parses its tables of ligatures and accents anew for every PDF.
That takes longer than drawing a figure, and plain labels need none of them.
"""

import io
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

from gridrobot_env.support.files import write

FAMILY = "DejaVu Sans"  # which comes with matplotlib
# Latin, Greek and Cyrillic letters; punctuation, superscripts, arrows and operators.
_RANGES = ((0x0A, 0x17F), (0x391, 0x3C9), (0x401, 0x45F), (0x2010, 0x2089), (0x2190, 0x2265))
_CHARACTERS = frozenset(code for first, last in _RANGES for code in range(first, last + 1))


@cache
def _light_font() -> Path | None:
    """Made once, and kept in matplotlib's cache. None if that cannot be written."""
    path = Path(matplotlib.get_cachedir(), f"gridrobot-sans-{matplotlib.__version__}.ttf")
    if not path.exists():
        from fontTools import subset, ttLib  # type: ignore[import-untyped]

        options = subset.Options(legacy_kern=True, glyph_names=True, name_IDs=["*"])
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
        cutter = subset.Subsetter(options)
        cutter.populate(unicodes=_CHARACTERS)
        with ttLib.TTFont(str(findfont(FAMILY)), recalcTimestamp=False) as font:
            cutter.subset(font)
            font.save(content := io.BytesIO())
        try:
            write(path, content.getvalue())
        except OSError:
            return None
    return path


def lighten(figure: Figure) -> None:
    """Use the lighter font, if the figure has no other characters."""
    texts = figure.findobj(Text)
    used = {ord(character) for text in texts for character in text.get_text()}
    if used <= _CHARACTERS and (font := _light_font()):
        for text in texts:
            text.get_fontproperties().set_file(font)
