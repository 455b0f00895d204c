"""Users' names in figures, in whatever script they are written."""

from functools import cache
from importlib.metadata import distribution

from anyascii import anyascii
from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

_CJK = "noto_cjk_sans_jp_regular/NotoSansCJKjp-Regular.otf"


def make_legible(figure: Figure) -> None:
    """Add a font for Chinese, Japanese and Korean, and put what it too lacks in Latin letters."""
    for text in figure.findobj(Text):
        text.set_text(_legible(text))
    for axis in figure.findobj(Axis):  # which writes its ticks' labels afresh as it is drawn
        is_named = isinstance(axis.get_major_locator(), FixedLocator)
        labels = axis.get_majorticklabels() if is_named else []
        if not all(label.get_text().isascii() for label in labels):
            axis.set_ticklabels([_legible(label) for label in labels])


def _legible(text: Text) -> str:
    """Its words, once it has the fonts to draw them."""
    words = text.get_text()
    if words.isascii():
        return words
    lacking = _lacking(set(words), font_manager.findfont(text.get_fontproperties()))
    if lacking:
        file, family = _cjk_font()
        text.set_fontfamily([*text.get_fontfamily(), family])
        lacking = _lacking(lacking, file)
    return "".join(anyascii(letter) if letter in lacking else letter for letter in words)


def _lacking(letters: set[str], font_file: str) -> set[str]:
    font = font_manager.get_font(font_file)
    return {c for c in letters if not c.isascii() and not font.get_char_index(ord(c))}


@cache
def _cjk_font() -> tuple[str, str]:
    """Its file and its family."""
    file = str(distribution("noto-cjk-sans-jp-regular").locate_file(_CJK))
    font_manager.fontManager.addfont(file)
    return file, font_manager.get_font(file).family_name
