"""Charts as plain dictionaries in plotly.js's schema (https://plotly.com/javascript/reference/), drawn by the browser.

Plotly's Python objects are not used: importing them and validating a figure cost more than all the rest of a report.
Colours are the style sheet's variables, so a chart follows the dark theme and print. Titles belong to the page.

To add a chart, return `figure(...)` from a function decorated with `chart`, and give the result to a template's
`figure` macro. The helpers here escape labels. A page's content security policy allows no request, and no script but
those in `scripts/` and Plotly's.
"""

import functools
import html
import logging
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec

import numpy as np

from solar_pipeline.reports.embedding import as_json, rounded

log = logging.getLogger(__name__)
P = ParamSpec("P")
Trace = dict[str, Any]
Figure = dict[str, Any]

BLUE, ORANGE, GREEN, RED, SKY, PURPLE = (f"var(--{name})" for name in ("blue", "orange", "green", "red", "sky", "pink"))
INK, GREY, FAINT, PAPER = "var(--ink)", "var(--grey)", "var(--faint)", "var(--paper)"
COLOURS = (BLUE, ORANGE, GREEN, RED, SKY, PURPLE)
CLOUD_POINTS = 1500
HEIGHT = 260  # pixels
DAYS = {"type": "date", "fixedrange": False, "hoverformat": "%a %-d %b %Y"}  # an axis that can be zoomed
HOURS = DAYS | {"hoverformat": "%a %-d %b %Y, %H:%M"}
FROM_ZERO = {"rangemode": "tozero"}
#: A shape behind a chart's traces, which a script gives its `x0` and `x1`.
HIGHLIGHT = {
    "type": "rect",
    "yref": "y domain",
    "y0": 0,
    "y1": 1,
    "fillcolor": ORANGE,
    "opacity": 0.2,
    "layer": "below",
    "line": {"width": 0},
}

_AXIS = {
    "automargin": True,
    "fixedrange": True,
    "zeroline": False,
    "gridcolor": FAINT,
    "linecolor": GREY,
    "exponentformat": "none",
    "separatethousands": True,
    "hoverformat": ",~f",
    "title": {"standoff": 8, "font": {"size": 12}},
}
_FOOT = {"showgrid": False, "showline": True, "ticks": "outside", "ticklen": 3, "tickcolor": GREY, "tickangle": 0}
_DATE_TICKS = [  # by the distance between ticks, in milliseconds or months
    {"dtickrange": [None, 43_200_000], "value": "%H:%M\n%-d %b"},
    {"dtickrange": [43_200_001, 1_300_000_000], "value": "%-d %b"},
    {"dtickrange": [1_300_000_001, "M11"], "value": "%b\n%Y"},
    {"dtickrange": ["M12", None], "value": "%Y"},
]
#: What all charts share: a Plotly template.
LOOK = {
    "layout": {
        "font": {"family": 'system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif', "size": 12, "color": GREY},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "colorway": COLOURS,
        "margin": {"l": 8, "r": 12, "t": 10, "b": 8},
        "xaxis": _AXIS | _FOOT,
        "yaxis": _AXIS | {"ticklabelstandoff": 4},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"bgcolor": PAPER, "bordercolor": GREY, "font": {"color": INK}, "namelength": -1},
    }
}


def chart(build: Callable[P, Figure | None]) -> Callable[P, str]:
    """Make a function that builds a figure return it as JSON, for a template's `figure` macro.

    A figure that is None, or cannot be built, is an empty text, and stops nothing.
    """

    @functools.wraps(build)
    def built(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            return as_json(found) if (found := build(*args, **kwargs)) else ""
        except Exception as error:
            log.warning("The figure %s is left out, as it could not be drawn: %s", build.__name__, error)
            log.debug("It failed here", exc_info=True)
            return ""

    return built


def figure(traces: Iterable[Trace], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    """`x` and `y` come from `axis`. Along time, hovering shows every trace at once."""
    hover = "x unified" if x.get("type") == "date" else "closest"
    return {"data": list(traces), "layout": {"xaxis": x, "yaxis": y, "height": HEIGHT, "hovermode": hover} | layout}


def axis(title: str = "", *presets: dict[str, Any], **settings: Any) -> dict[str, Any]:
    """`presets` are such as DAYS and FROM_ZERO."""
    merged = {key: value for preset in presets for key, value in preset.items()} | settings
    ticks = {"tickformatstops": _DATE_TICKS} if merged.get("type") == "date" else {}
    return {"title": {"text": text(title)}} | ticks | merged


def text(words: object) -> str:
    """Plotly reads tags and links in a label, so whatever a user may have named goes through here."""
    return html.escape(str(words), quote=False)


def wrapped(label: str, width: int) -> str:
    """A label that has been through `text`, in lines of about `width` characters."""
    return "<br>".join(textwrap.wrap(label, width, break_long_words=False))


def listed(values: Any) -> list[Any]:
    """Numbers rounded, clock readings as ISO text, and anything else as labels."""
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return np.datetime_as_string(array.astype("datetime64[m]")).tolist()
    return rounded(array) if array.dtype.kind in "biuf" else [text(value) for value in array]


def trace(kind: str, x: Any, y: Any, name: str = "", **settings: Any) -> Trace:
    """One that has no `name` stays out of the legend."""
    named = {"name": text(name), "showlegend": bool(name)}
    return {"type": kind, "x": listed(x), "y": listed(y)} | named | settings


def line(x: Any, y: Any, name: str = "", colour: str = BLUE, dash: str = "solid", **settings: Any) -> Trace:
    look = {"mode": "lines", "line": {"color": colour, "width": 2, "dash": dash}, "marker": {"size": 5}}
    return trace("scatter", x, y, name, **look | settings)


def dots(x: Any, y: Any, name: str = "", colour: str = INK, size: float = 5, **marker: Any) -> Trace:
    look = {"color": colour, "size": size} | marker
    return trace("scatter", x, y, name, mode="markers", marker=look, cliponaxis=False)


def cloud(x: Any, y: Any, name: str = "", colour: str = BLUE, symbol: str = "circle") -> Trace:
    """A scatter plot whose cost and size do not grow with the data. Thinning keeps the extremes."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    if len(x) > CLOUD_POINTS:
        extremes = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
        kept = np.r_[np.random.default_rng(0).choice(len(x), CLOUD_POINTS, replace=False), extremes]
        x, y = x[kept], y[kept]
    opacity = round(float(np.clip(200 / (len(x) + 1), 0.35, 0.9)), 2)
    return dots(x, y, name, colour, 4 if len(x) > 200 else 6, symbol=symbol, opacity=opacity)


def diagonal(low: float, high: float) -> Trace:
    """The line on which two measures agree."""
    return line([low, high], [low, high], line={"color": GREY, "width": 1}, hoverinfo="skip")


def band(x: Any, low: Any, high: Any, name: str, colour: str = "var(--band)", **settings: Any) -> list[Trace]:
    """The area between two curves. Hovering names its ends."""
    edge: dict[str, Any] = {"mode": "lines", "line": {"width": 0, "color": colour}, "legendgroup": name} | settings
    return [
        trace("scatter", x, high, hovertemplate=f"{name}, high: %{{y}}<extra></extra>", **edge),
        trace("scatter", x, low, name, hovertemplate=f"{name}, low: %{{y}}<extra></extra>", **edge)
        | {"fill": "tonexty", "fillcolor": colour},
    ]


def bars(x: Any, y: Any, name: str = "", colour: str = BLUE, **settings: Any) -> Trace:
    return trace("bar", x, y, name, marker={"color": colour, "line": {"width": 0}}, **settings)


def heat_map(x: Any, y: Any, grid: Any, **settings: Any) -> Trace:
    """`grid` has a row for each of `y`."""
    values = np.asarray(grid, float)
    cells = np.array(rounded(values.ravel()), object).reshape(values.shape).tolist()
    key = {"thickness": 10, "outlinewidth": 0, "xpad": 4, "exponentformat": "none", "separatethousands": True}
    look = {"z": cells, "colorscale": "Cividis", "colorbar": key, "hoverongaps": False}
    return trace("heatmap", x, y, **look | {"hovertemplate": "%{x}, %{y}: %{z:,~f}<extra></extra>"} | settings)


def upright(at: Any) -> dict[str, Any]:
    """A shape: a thin line from the foot of a chart to its top."""
    ends = {"x0": at, "x1": at, "yref": "y domain", "y0": 0, "y1": 1}
    return {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dot"}} | ends
