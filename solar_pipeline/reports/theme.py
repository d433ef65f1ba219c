"""The one look of every figure.

A figure is drawn at the width of a phone, so its text stays legible there, and is saved as SVG with its text as text,
so it is sharp in print and the reader's fonts supply any script. Margins are fixed: automatic layout would double the
cost. Titles belong to the page.
"""

import base64
import io
import logging
import math
import warnings
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

log = logging.getLogger(__name__)
P = ParamSpec("P")

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7"
INK, GREY, FAINT = "#1c2430", "#667085", "#e4e7ec"
WIDTH = 360  # points
CLOUD_POINTS = 4000
STYLE: dict[Any, Any] = {
    "font.size": 12,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans", "sans-serif"],
    "text.color": INK,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "solar-pipeline",
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE]),
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.labelcolor": GREY,
    "axes.titlecolor": GREY,
    "axes.titlesize": 12,
    "axes.titlepad": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.xmargin": 0.01,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "ytick.left": False,
    "ytick.major.pad": 0,
    "lines.linewidth": 1.6,
    "lines.markersize": 3.5,
    "image.cmap": "cividis",
    "legend.fontsize": 11.5,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.0,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.2,
}


def chart(
    height: int = 242, *, rows: int = 1, columns: int = 1, left: int = 50, bottom: int = 58
) -> Callable[[Callable[Concatenate[Any, P], None]], Callable[P, str]]:
    """Turn `draw(axes, ...)` into a function of its other arguments that returns the picture as a data URI.

    Sizes are in points. With several `rows` or `columns`, `axes` is an array. The default `bottom` has room for an
    axis label and a `legend`. A picture that cannot be drawn is an empty text, and stops nothing.
    """
    margins = {"left": left / WIDTH, "right": 0.942, "bottom": bottom / height, "top": 1 - 24 / height}

    def decorate(draw: Callable[Concatenate[Any, P], None]) -> Callable[P, str]:
        def picture(*args: P.args, **kwargs: P.kwargs) -> str:
            with mpl.rc_context(STYLE), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")
                figure, svg = Figure((WIDTH / 72, height / 72)), io.BytesIO()
                axes = figure.subplots(rows, columns, gridspec_kw=margins | {"hspace": 0.8, "wspace": 0.3})
                for ax in figure.axes:
                    ax.locator_params(nbins=5)
                    for axis in (ax.xaxis, ax.yaxis):
                        axis.set_major_formatter(_tick)
                draw(axes, *args, **kwargs)
                figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
            return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

        def picture_or_none(*args: P.args, **kwargs: P.kwargs) -> str:
            try:
                return picture(*args, **kwargs)
            except Exception as error:
                log.warning("The figure %s is left out, as it could not be drawn: %s", draw.__name__, error)
                log.debug("It failed here", exc_info=True)
                return ""

        return picture_or_none

    return decorate


def _tick(value: float, _: Any) -> str:
    """Short enough for the margin, also for a large plant."""
    size, suffix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e5 else (1, "")
    return f"{round(value / size, 8):z,g}{suffix}".replace("-", "−")


def label(ax: Axes, x: str = "", y: str = "") -> None:
    """Name the axes, with units. The vertical one is named above itself, where it reads level and costs no width."""
    box = ax.get_position()
    height = box.height * ax.figure.bbox.height * 72 / ax.figure.dpi
    ax.set_xlabel(x)
    ax.xaxis.set_label_coords(0.5, -22 / height)
    ax.yaxis.set_label_coords(0, 0)
    ax.set_title(y, x=(0.005 - box.x0) / box.width if box.x0 < 0.4 else 0)


def legend(ax: Axes, columns: int = 4) -> None:
    """The labelled artists of `ax`, along the foot of the figure."""
    ax.figure.legend(*ax.get_legend_handles_labels(), loc="lower center", ncols=columns)


def date_axis(ax: Axes) -> None:
    """Few, short ticks for clock readings without a zone."""
    span = np.ptp(ax.get_xlim())  # days
    if 1 <= span < 100:  # at even steps: the usual locator crowds the turn of a month
        ax.xaxis.set_major_locator(dates.DayLocator(interval=math.ceil(span / 4.5)))
        ax.xaxis.set_major_formatter(dates.DateFormatter("%d %b"))
    else:
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, show_offset=False))


def cloud(ax: Axes, x: Any, y: Any, colour: str = BLUE, marker: str = "o") -> None:
    """A scatter plot whose cost and size do not grow with the data. Thinning keeps the extremes."""
    x, y = np.asarray(x), np.asarray(y)
    if len(x) > CLOUD_POINTS:
        extremes = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
        kept = np.r_[np.random.default_rng(0).choice(len(x), CLOUD_POINTS, replace=False), extremes]
        x, y = x[kept], y[kept]
    look: dict[str, Any] = {"ms": 2.5, "mew": 0} if marker == "o" else {"ms": 4.5, "mew": 1}
    ax.plot(x, y, marker, color=colour, alpha=float(np.clip(400 / (len(x) + 1), 0.25, 0.9)), rasterized=True, **look)
    ax.margins(0.03)


def colour_key(ax: Axes, image: Any, name: str) -> None:
    """The scale of a heat map, along the foot of the figure."""
    figure = ax.figure
    bar = figure.colorbar(image, figure.add_axes((0.45, 0.1, 0.48, 0.035)), orientation="horizontal")
    bar.outline.set_visible(False)
    bar.ax.locator_params(nbins=4)
    figure.text(0.42, 0.1, name, ha="right", color=GREY)
