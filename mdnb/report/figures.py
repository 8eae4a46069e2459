"""The book's one look: a theme, grids of pictures, and dots with intervals."""

import io
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.core.getipython import get_ipython
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.datasets.sample import Sample
from mdnb.report import colours
from mdnb.report.display import WORDS, origin

WIDTH = 8.0  # inches
_STOPS = [colours.GLASS, "#eeeeee", colours.BACKGROUND]
LAYERS = LinearSegmentedColormap.from_list("layers", _STOPS).with_extremes(bad="#444444")
_FIXED = {"rgb": colours.RGB, "lvp": colours.LVP, "sra1": colours.GLASS, "sra2": colours.BACKGROUND}
_MARKERS = "o^sDvPX"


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


def use_theme() -> None:
    style = {
        "figure.constrained_layout.use": True,
        "figure.figsize": (WIDTH, 3.2),
        "text.parse_math": False,
    }
    sns.set_theme(
        "paper",
        "whitegrid",
        list(colours.OTHERS),
        font="DejaVu Sans",
        rc=style | {"grid.color": "#e6e6e6"},
    )
    plt.close(plt.figure())  # starts the inline back end, which would replace the formatters
    shell: Any = get_ipython()
    formatters = shell.display_formatter.formatters
    for kind in ("png", "jpeg"):
        formatters[f"image/{kind}"].for_type(Figure, partial(_encoded, kind=kind))


def colour_bar(figure: Figure, axes: Any, colormap: Any, ticks: Mapping[float, str]) -> None:
    scale = ScalarMappable(Normalize(min(ticks), max(ticks)), colormap)
    bar = figure.colorbar(scale, ax=axes, location="bottom", shrink=0.35, aspect=30, pad=0.02)
    bar.set_ticks(list(ticks), labels=list(ticks.values()))


def pictures(
    rows: Sequence[Mapping[str, Array | DepthMap]], labels: Sequence[str] = (), **style: Any
) -> Any:
    """A grid of titled pictures, and its axes. Each depth map is scaled on its own.

    `style` goes to `imshow` for 2-D arrays. Pictures fill their axes: x and y run from 0 to 1.
    """
    across = max(map(len, rows))
    height = len(rows) * (0.74 * WIDTH / across + 0.22) + 0.45
    figure, axes = plt.subplots(len(rows), across, figsize=(WIDTH, height), squeeze=False)
    for ax in axes.flat:
        ax.set(xticks=[], yticks=[], frame_on=False)
    for row, line in zip(rows, axes, strict=True):
        first = next(iter(row.values()))
        shape = (first.values if isinstance(first, DepthMap) else first).shape
        for (title, item), ax in zip(row.items(), line, strict=False):
            pixels = (
                colours.coloured(colours.unit(item.disparity()))
                if isinstance(item, DepthMap)
                else item
            )
            ax.imshow(
                pixels,
                extent=(0, 1, 1, 0),
                aspect=shape[0] / shape[1],
                **(style if pixels.ndim == 2 else {}),
            )
            ax.set_title(title, fontsize=8.5)
    for label, ax in zip(labels, axes[:, 0], strict=False):
        ax.set_ylabel(label, fontsize=8.5)
    if any(isinstance(item, DepthMap) for row in rows for item in row.values()):
        colour_bar(figure, axes, colours.DEPTH, {0: "far", 1: "near"})
    return axes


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


def dots(rows: pd.DataFrame, y: str, hue: str, ax: Any, legend: bool = True) -> None:
    """One dot with its interval for each row. Published rows are hollow, in their own block."""
    rows = rows.reindex(
        columns=rows.columns.union(["low", "high", "source", "dataset"], sort=False)
    )
    levels, ticks, line = list(rows[hue].unique()), {}, 0.0
    spare = [colour for colour in colours.OTHERS if colour not in map(_FIXED.get, levels)]
    styles: dict[Any, dict[str, Any]] = {
        level: {
            "color": _FIXED.get(level) or spare[i % len(spare)],
            "marker": _MARKERS[i % len(_MARKERS)],
        }
        for i, level in enumerate(levels)
    }
    for (source, dataset), block in rows.groupby(["source", "dataset"], sort=False, dropna=False):
        if isinstance(source, str):
            ax.annotate(
                origin(source, str(dataset)),
                (0.01, line),
                xycoords=ax.get_yaxis_transform(),
                va="center",
                fontsize=8,
                weight="bold",
                bbox={"fc": "white", "ec": "none", "pad": 1},
            )
            line += 1
        for label, group in block.groupby(y, sort=False):
            ticks[line] = str(label)
            for row in group.to_dict("records"):
                style = styles[row[hue]]
                at = line + 0.5 * ((levels.index(row[hue]) + 0.5) / len(levels) - 0.5)
                ax.plot([row["low"], row["high"]], [at, at], color=style["color"], lw=1.4)
                ax.plot(
                    row["value"],
                    at,
                    ms=5.5,
                    mew=1.1,
                    mec=style["color"],
                    mfc="white" if source == "published" else None,
                    **style,
                )
            line += 1
    ax.set_yticks(list(ticks), list(ticks.values()))
    ax.set_ylim(max(line, 1) - 0.4, -0.6)
    if legend and levels:
        handles = [Line2D([], [], ls="", **style) for style in styles.values()]
        ax.figure.legend(
            handles,
            [WORDS.get(each, str(each)) for each in levels],
            loc="outside upper center",
            ncols=5,
            frameon=False,
        )


def dot_panels(
    rows: pd.DataFrame, y: str, hue: str, panel: str, xlabel: str, line: float | None = None
) -> Any:
    """`dots`, side by side for each value of `panel`. `line` marks a reference value."""
    panels = list(rows[panel].unique()) or [""]
    blocks = [column for column in ("source", "dataset") if column in rows]
    count = len(rows[[*blocks, y]].drop_duplicates()) + len(rows[blocks].drop_duplicates()) * bool(
        blocks
    )
    _, axes = plt.subplots(
        1, len(panels), figsize=(WIDTH, 1.2 + 0.25 * count), squeeze=False, sharex=True
    )
    for index, (ax, name) in enumerate(zip(axes[0], panels, strict=True)):
        # Every panel gets every line and hue, so that they align and share one legend.
        blanked = rows.assign(
            **{c: rows[c].where(rows[panel] == name) for c in ("value", "low", "high") if c in rows}
        )
        if hue == panel:  # the titles tell the panels apart
            blanked[hue] = ""
        dots(blanked, y, hue, ax, legend=index == 0 and hue != panel)
        ax.set(xlabel=xlabel, title=WORDS.get(name, name) if len(panels) > 1 else "")
        ax.tick_params(labelleft=index == 0)
        if line is not None:
            ax.axvline(line, color=colours.NEUTRAL, lw=1, zorder=1)
    return axes[0]


def label_points(ax: Any, x: pd.Series, y: pd.Series, names: Sequence[str]) -> None:
    """Name points on axes that span about -100 to 100, moving a name down where two would meet."""
    taken: list[tuple[float, float]] = []
    leader = {"arrowstyle": "-", "color": colours.NEUTRAL, "lw": 0.4, "relpos": (0, 0.5)}
    for at_y, at_x, name in sorted(zip(y, x, names, strict=True), reverse=True):
        spot = at_y
        while any(abs(at_x - a) < 24 and abs(spot - b) < 5 for a, b in taken):
            spot -= 1
        taken.append((at_x, spot))
        ax.annotate(
            name, (at_x, at_y), (at_x + 3.5, spot), va="center", fontsize=7.5, arrowprops=leader
        )
