"""The figure that every plot is drawn on, as panels one above the other."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from matplotlib import font_manager, style
from matplotlib.figure import Figure, SubFigure

#: Matplotlib's own font lacks Chinese, Japanese and Korean. These are usual ones that have them.
_WIDER_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "Droid Sans Fallback"),
    *("Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic"),
)


class Panel(NamedTuple):
    """A part of a plot, and the inches that it needs."""

    draw: Callable[[SubFigure], None]
    width: float
    height: float


class Plot(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        with plain_style():
            self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


@contextlib.contextmanager
def plain_style() -> Iterator[None]:
    """A user's own style may send text through TeX."""
    installed = font_manager.get_font_names()
    fonts = ["DejaVu Sans", *(name for name in _WIDER_FONTS if name in installed)]
    with style.context(["default", {"font.family": fonts}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def figure_of(panels: Sequence[Panel]) -> Plot:
    """Draw the panels, the first at the top."""
    heights = [panel.height for panel in panels]
    with plain_style():
        figure = Plot((max(panel.width for panel in panels), sum(heights)), layout="constrained")
        grid = figure.add_gridspec(len(panels), 1, height_ratios=heights)
        for nth, panel in enumerate(panels):
            panel.draw(figure.add_subfigure(grid[nth]))
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
    return figure
