"""A study's page. Each exhibit names its charts, and these seven kinds draw them all."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from solar_pipeline.core.schema import FIELDS
from solar_pipeline.papers.findings import Chart, Findings
from solar_pipeline.reports import page
from solar_pipeline.reports.theme import BLUE, GREY, INK, chart, date_axis, label, legend

IN_TARGET_UNIT = ("mae", "mad", "rmse", "rmse_16_hours", "observed", "predicted", "residual")
WORDS = {"mae": "MAE", "mad": "MAD", "mse": "MSE", "rmse": "RMSE", "r2": "R²", "mape": "MAPE", "cv": "CV", "pct": "(%)"}
UNITS = {name: field.unit for name, field in FIELDS.items()} | {"irradiance": "W/m²", "calculated_insolation": "W/m²"}
CHARACTER, ROW = 6, 18  # points that a tick label's letter and a bar or a heatmap's row take
LUMA = np.array([0.299, 0.587, 0.114])  # how bright red, green and blue look (ITU-R BT.601)
WRITTEN_COLUMNS = 7  # a wider heatmap has no room for numbers

Namer = Callable[[str], str]


def study_page(site: str, study: str, findings: Findings) -> str:
    units = UNITS | dict.fromkeys(IN_TARGET_UNIT, UNITS[findings.target])

    def name(column: str) -> str:
        words = " ".join(WORDS.get(word, word) for word in column.split("_"))
        return f"{words} ({units[column]})" if column in units else words

    shown = [
        (
            each,
            each.table[list(each.columns)].rename(columns=name),
            [_picture(each.table, c, name) for c in each.charts],
        )
        for each in findings.exhibits
        if len(each.table)
    ]
    return page.render("study.html", site=site, study=study, summary=findings.summary, shown=shown)


def _picture(table: pd.DataFrame, spec: Chart, name: Namer) -> str:
    draw, rows = KINDS[spec.kind], {"bar": spec.x, "heatmap": spec.y}.get(spec.kind)
    if rows is None:
        return chart(bottom=70)(draw)(table, spec, name)
    left, across = (CHARACTER * int(table[column].astype(str).str.len().max()) for column in (rows, spec.x))
    count, bottom = (len(table), 70) if spec.kind == "bar" else (table[rows].nunique(), max(70, across * 3 // 4))
    height = 20 + min(ROW * count, 400) + bottom
    return chart(height, left=min(16 + left, 190), bottom=bottom)(draw)(table, spec, name)


def _series(table: pd.DataFrame, spec: Chart) -> Iterator[tuple[str, pd.DataFrame]]:
    groups = table.groupby(spec.by, sort=False, observed=True) if spec.by else [("", table)]
    return ((str(key), rows) for key, rows in groups)


def _finish(ax: Axes, spec: Chart, x: str, y: str) -> None:
    label(ax, x, y)
    if spec.by:
        names = ax.get_legend_handles_labels()[1]
        legend(ax, max(1, (len(names) + 1) // 2 if len("".join(names)) > 32 else len(names)))  # at most two rows


def _line(ax: Axes, table: pd.DataFrame, spec: Chart, name: Namer) -> None:
    for key, rows in _series(table, spec):
        ax.plot(rows.groupby(spec.x)[spec.y].mean(), marker="o", label=key)
    _finish(ax, spec, name(spec.x), name(spec.y))


def _band(ax: Axes, table: pd.DataFrame, spec: Chart, name: Namer) -> None:
    ax.fill_between(table[spec.x], table.low, table.high, color=BLUE, alpha=0.15, linewidth=0, label="interval")
    ax.plot(table[spec.x], table.predicted, label="predicted")
    ax.plot(table[spec.x], table.observed, "o", color=INK, label="observed")
    date_axis(ax)
    label(ax, y=name("predicted"))
    legend(ax)


def _scatter(ax: Axes, table: pd.DataFrame, spec: Chart, name: Namer) -> None:
    many = len(table) > 200
    for key, rows in _series(table, spec):
        ax.plot(rows[spec.x], rows[spec.y], "o", markersize=1.2 if many else 3.5, rasterized=many, label=key)
    if spec.y == "predicted":
        ends = np.nanquantile(table[[spec.x, spec.y]], [0, 1])
        ax.plot(ends, ends, color=GREY, linewidth=0.6)
    _finish(ax, spec, name(spec.x), name(spec.y))
    for handle in (handle for shown in ax.figure.legends for handle in shown.get_lines()):
        handle.set_markersize(5)


def _histogram(ax: Axes, table: pd.DataFrame, spec: Chart, name: Namer) -> None:
    edges = np.histogram_bin_edges(table[spec.x], int(np.clip(len(table) // 3, 5, 20)))
    for key, rows in _series(table, spec):
        ax.hist(rows[spec.x], list(edges), alpha=0.7, label=key)
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    _finish(ax, spec, name(spec.x), "count")


def _places(table: pd.DataFrame, spec: Chart) -> tuple[pd.Index, float, np.ndarray]:
    """The categories, the width of one series' mark, and each series' offset from its category."""
    count = table[spec.by].nunique() if spec.by else 1
    return pd.Index(table[spec.x].unique()), 0.8 / count, 0.8 * (np.arange(count) - (count - 1) / 2) / count


def _bar(ax: Axes, table: pd.DataFrame, spec: Chart, name: Namer) -> None:
    categories, width, offsets = _places(table, spec)
    for (key, rows), offset in zip(_series(table, spec), offsets, strict=True):
        ax.barh(categories.get_indexer(rows[spec.x]) + offset, rows[spec.y], width, label=key)
    ax.set_yticks(range(len(categories)), categories)
    ax.set_ylim(len(categories) - 0.5, -0.5)
    ax.locator_params(axis="x", nbins=4)
    ax.grid(False, axis="y")
    ax.grid(True, axis="x")
    _finish(ax, spec, name(spec.y), name(spec.x))


def _box(ax: Axes, table: pd.DataFrame, spec: Chart, name: Namer) -> None:
    categories, width, offsets = _places(table, spec)
    for number, (key, rows) in enumerate(_series(table, spec)):
        values = [rows.loc[rows[spec.x] == category, spec.y].dropna() for category in categories]
        look = {"boxprops": {"facecolor": f"C{number}", "linewidth": 0}, "medianprops": {"color": "white"}}
        places = np.arange(len(categories)) + offsets[number]
        ax.boxplot(values, positions=places, widths=0.8 * width, sym=".", patch_artist=True, label=key, **look)  # type: ignore[arg-type]
    ax.set_xticks(range(len(categories)), categories)
    _finish(ax, spec, name(spec.x), name(spec.y))


def _heatmap(ax: Axes, table: pd.DataFrame, spec: Chart, name: Namer) -> None:
    grid = table.pivot(index=spec.y, columns=spec.x, values=spec.by)
    columns = grid.columns if pd.api.types.is_numeric_dtype(grid.columns) else table[spec.x].unique()
    grid = grid.reindex(index=table[spec.y].unique(), columns=columns)
    signed = {"cmap": "PuOr_r", "vmin": -1, "vmax": 1} if spec.by == "correlation" else {}
    image = ax.imshow(grid, aspect="auto", interpolation="none", **signed)  # type: ignore[arg-type]
    every, wordy = 1 + len(grid) // 24, grid.columns.astype(str).str.len().max() > 2
    ax.set_yticks(range(0, len(grid), every), grid.index[::every])
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if wordy else {}
    ax.set_xticks(range(grid.shape[1]), grid.columns, **slanted)  # type: ignore[arg-type]
    ax.grid(False)
    label(ax, "" if wordy else name(spec.x), name(str(spec.by)))
    if grid.shape[1] > WRITTEN_COLUMNS:
        point = ax.figure.dpi / 72 / ax.figure.bbox.height
        ax.figure.colorbar(image, ax.figure.add_axes((0.3, 20 * point, 0.6, 6 * point)), orientation="horizontal")
        return
    for (row, column), value in np.ndenumerate(grid):
        dark = image.to_rgba(np.array([value]))[0, :3] @ LUMA < 0.55 and not np.isnan(value)
        ax.text(
            column, row, page.number(float(value), 2), ha="center", va="center", size=9, color="white" if dark else INK
        )


KINDS = {draw.__name__[1:]: draw for draw in (_line, _band, _scatter, _histogram, _bar, _box, _heatmap)}
