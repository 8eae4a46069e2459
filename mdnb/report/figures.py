"""The book's one look: a theme, grids of pictures, and dots with intervals."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.core.getipython import get_ipython
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.datasets.sample import Sample
from mdnb.report import colours
from mdnb.report.names import origin, title

WIDTH = 8.0  # inches
VECTOR_TYPES = {"pdf": "application/pdf", "svg": "image/svg+xml"}
_LETTER, _LINE = 0.075, 0.15  # inches: the width and the height of a label's text
THEME: dict[str, Any] = {
    "context": "paper",
    "style": "whitegrid",
    "palette": list(colours.OTHERS),
    "font": "DejaVu Sans",
    "rc": {
        "figure.constrained_layout.use": True,
        "figure.figsize": (WIDTH, 3.2),
        "grid.color": "#e6e6e6",
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "text.parse_math": False,
    },
}
_FIXED = {"rgb": colours.RGB, "lvp": colours.LVP, "sra1": colours.GLASS, "sra2": colours.BACKGROUND}
_MARKERS = "o^sDvPX"
_BLIND: dict[str, Any] = {"marker": "|", "ms": 9, "mew": 1.6, "mec": colours.NEUTRAL, "ls": ""}


def _encoded(figure: Figure, kind: str) -> bytes | None:
    """Photographs as JPEG and plots as PNG, which keeps the notebooks small."""
    if any(axes.images for axes in figure.axes) != (kind == "jpeg"):
        return None
    buffer = io.BytesIO()
    options: Any = (
        {"pil_kwargs": {"quality": 86}} if kind == "jpeg" else {"metadata": {"Software": None}}
    )
    figure.savefig(buffer, format=kind, dpi=150, **options)
    return buffer.getvalue()


def _as_vectors(figure: Figure, kind: str) -> bytes | str:
    buffer = io.BytesIO()
    undated = {"CreationDate" if kind == "pdf" else "Date": None}
    figure.savefig(buffer, format=kind, dpi=200, metadata=undated)
    return buffer.getvalue() if kind == "pdf" else buffer.getvalue().decode()


def wrapped(text: str, inches: float) -> str:
    """A label broken into lines that fit a width in a figure."""
    width = max(4, int(inches / _LETTER))
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def use_theme(vector: str | None = None) -> None:
    """With `vector`, each figure's output also holds it in that format."""
    sns.set_theme(**THEME)
    plt.close(plt.figure())  # starts the inline back end, which would replace the formatters
    shell: Any = get_ipython()
    formatters = shell.display_formatter.formatters
    for kind in ("png", "jpeg"):
        formatters[f"image/{kind}"].for_type(Figure, partial(_encoded, kind=kind))
    if vector:
        formatters[VECTOR_TYPES[vector]].for_type(Figure, partial(_as_vectors, kind=vector))


def colour_bar(figure: Figure, axes: Any, colormap: Any, ticks: Mapping[float, str]) -> None:
    """A bar below the axes, from the least of `ticks` to the greatest."""
    scale = ScalarMappable(Normalize(min(ticks), max(ticks)), colormap)
    bar = figure.colorbar(scale, ax=axes, location="bottom", shrink=0.35, aspect=30, pad=0.02)
    bar.set_ticks(list(ticks), labels=list(ticks.values()))


def _pixels(item: Array | DepthMap, limits: tuple[float, float] | None) -> Array:
    if isinstance(item, DepthMap):
        return colours.coloured(colours.unit(item.disparity(), limits))
    if item.dtype == bool:
        return np.where(item[..., None], to_rgb(colours.GLASS), 0.93)
    return item


def pictures(
    rows: Sequence[Mapping[str, Array | DepthMap]],
    labels: Sequence[str] = (),
    one_scale: bool = False,
    **style: Any,
) -> Any:
    """A grid of titled images, masks and depth maps. Returns its axes, which run from 0 to 1.

    Each depth map has its own colour scale, or with `one_scale` each row has. `style` goes to
    `imshow` for other 2-D arrays. Without rows, nothing is drawn.
    """
    if not rows:
        return np.empty((0, 0), object)
    across = max(map(len, rows))
    side = (WIDTH - (0.6 if labels else 0)) / across
    breaks = [max(wrapped(title(name), side).count("\n") for name in row) for row in rows]
    taller = _LINE * sum(max(0, count - 1) for count in breaks)  # a row has room for two lines
    size = WIDTH, len(rows) * (0.74 * WIDTH / across + 0.22) + taller + 0.45
    layout = "compressed" if any(breaks) else None  # the usual one would cut such a title off
    figure, axes = plt.subplots(len(rows), across, figsize=size, squeeze=False, layout=layout)
    for ax in axes.flat:
        ax.set(xticks=[], yticks=[], frame_on=False)
    for row, line in zip(rows, axes, strict=True):
        maps = [item.disparity().ravel() for item in row.values() if isinstance(item, DepthMap)]
        limits = colours.display_range(np.concatenate(maps)) if one_scale else None
        panels = {name: _pixels(item, limits) for name, item in row.items()}
        shape = next(iter(panels.values())).shape
        for (name, pixels), ax in zip(panels.items(), line, strict=False):
            options = style if pixels.ndim == 2 else {}
            ax.imshow(pixels, extent=(0, 1, 1, 0), aspect=shape[0] / shape[1], **options)
            ax.set_title(wrapped(title(name), side), fontsize=8.5)
    for label, ax in zip(labels, axes[:, 0], strict=False):
        ax.set_ylabel(wrapped(title(label), 0.74 * side), fontsize=8.5)
    if any(isinstance(item, DepthMap) for row in rows for item in row.values()):
        colour_bar(figure, axes, colours.DEPTH, {0: "far", 1: "near"})
    return axes


def model_panels(names: Sequence[str], height: float) -> list[Any]:
    """A titled panel for each name, two to a row of `height` inches, on one vertical scale."""
    if not names:
        return []
    across = min(2, len(names))
    down = math.ceil(len(names) / across)
    _, grid = plt.subplots(down, across, figsize=(WIDTH, height * down), sharey=True, squeeze=False)
    axes = list(grid.flat)
    for spare in axes[len(names) :]:
        spare.remove()
    for ax, name in zip(axes, names, strict=False):
        ax.set_title(wrapped(title(name), 0.8 * WIDTH / across))
    return axes[: len(names)]


def draw_pairs(ax: Any, sample: Sample, count: int = 4) -> None:
    """Evenly spaced pairs. The filled end is nearer on the glass; dashed pairs are Reverse."""
    for pair in sample.pairs[:: max(1, len(sample.pairs) // count)][:count]:
        x, y = ((np.array([pair.first, pair.second])[:: pair.layer1] + 0.5) / sample.size).T
        line = "--" if pair.subset == "reverse" else "-"
        ax.plot(
            x,
            y,
            line,
            color="white",
            lw=1.3,
            path_effects=[withStroke(linewidth=2.6, foreground="black")],
        )
        ax.scatter(x, y, s=22, c=["black", "white"], edgecolors=["white", "black"], zorder=3)


def _styles(levels: Sequence[Any]) -> dict[Any, dict[str, Any]]:
    spare = cycle(colour for colour in colours.OTHERS if colour not in map(_FIXED.get, levels))
    return {
        level: {"color": _FIXED.get(level) or next(spare), "marker": marker}
        for level, marker in zip(levels, cycle(_MARKERS), strict=False)
    }


def _lines(rows: pd.DataFrame, y: str) -> tuple[pd.Series, dict[int, str], dict[int, str]]:
    """The line of each row, the label of each line, and the heading above each block."""
    places, labels, headings = pd.Series(0, rows.index), dict[int, str](), dict[int, str]()
    for (source, dataset), block in rows.groupby(["source", "dataset"], sort=False, dropna=False):
        if isinstance(source, str):
            headings[len(labels) + len(headings)] = origin(source, str(dataset))
        for label, group in block.groupby(y, sort=False):
            places[group.index] = line = len(labels) + len(headings)
            labels[line] = title(label) + " (derived)" * bool(group["table"].eq("derived").all())
    return places, labels, headings


def _dot(ax: Any, row: Any, height: float, style: dict[str, Any]) -> None:
    face = "white" if row.source == "published" else None
    ax.plot([row.low, row.high], [height, height], color=style["color"], lw=1.4)
    ax.plot(row.blind, height, **_BLIND)
    ax.plot(row.value, height, ms=5.5, mew=1.1, mec=style["color"], mfc=face, **style)


def dot_panels(
    rows: pd.DataFrame, y: str, hue: str, panel: str, xlabel: str, line: float | None = None
) -> Any:
    """A dot with its interval for each row, in a panel for each value of `panel`.

    Published rows are hollow, and a grey stroke is a row's blind baseline. `line` marks a
    reference value. Without rows, nothing is drawn.
    """
    if rows.empty:
        return []
    optional = ["low", "high", "blind", "source", "dataset", "table"]
    rows = rows.reset_index(drop=True).reindex(columns=rows.columns.union(optional, sort=False))
    places, labels, headings = _lines(rows, y)
    hues = rows[hue] if hue != panel else pd.Series("", rows.index)  # the titles say it
    levels, panels, count = list(hues.unique()), rows[panel].unique(), len(labels) + len(headings)
    heights = places + 0.6 * ((hues.map(levels.index) + 0.5) / len(levels) - 0.5)
    room = (WIDTH - 0.4 - _LETTER * max(map(len, labels.values()))) / len(panels) - 0.2
    titles = {name: wrapped(title(name), 0.9 * room) for name in panels}
    breaks = max(text.count("\n") for text in titles.values())
    size = WIDTH, 1.2 + breaks * _LINE + (0.15 + 0.08 * len(levels)) * count
    styles = _styles(levels)
    figure, axes = plt.subplots(
        1, len(panels), figsize=size, squeeze=False, sharex=True, sharey=True
    )
    for ax, name in zip(axes[0], panels, strict=True):
        for row in rows[rows[panel] == name].itertuples():
            _dot(ax, row, heights[row.Index], styles[hues[row.Index]])
        ax.set(xlabel=wrapped(xlabel, room), title=titles[name] if len(panels) > 1 else "")
        ax.set(yticks=list(labels), yticklabels=list(labels.values()), ylim=(count - 0.4, -0.6))
        if line is not None:
            ax.axvline(line, color=colours.NEUTRAL, lw=1, zorder=1)
    first, box = axes[0, 0], {"fc": "white", "ec": "none", "pad": 1}
    for height, text in headings.items():
        where = first.get_yaxis_transform()
        heading = first.text(0.01, height, text, transform=where, va="center", bbox=box)
        heading.set(fontsize=8, weight="bold", in_layout=False)
    keys = {title(k): Line2D([], [], ls="", **v) for k, v in styles.items() if k != ""}
    if rows["blind"].notna().any():
        keys["best blind map"] = Line2D([], [], **_BLIND)
    if keys:
        across = max(1, min(5, int(WIDTH / (_LETTER * max(map(len, keys)) + 0.6))))
        figure.legend(keys.values(), keys, loc="outside upper center", ncols=across, frameon=False)
    return axes[0]
