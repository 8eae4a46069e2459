"""All that a chapter imports from mdnb: `import mdnb.notebook as nb`."""

import base64
import html
import tempfile
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import pandas as pd
from IPython.display import HTML, display

from mdnb.apps import controlnet
from mdnb.apps.video import SteadyColours, depth_streams, write_timed
from mdnb.book.chapter import Need, Study
from mdnb.book.measured import stored
from mdnb.core import dense
from mdnb.core.arrays import Array
from mdnb.core.dense import layer_position, rank_correlation
from mdnb.core.depthmap import DepthMap
from mdnb.datasets import DatasetSpec, load_dataset
from mdnb.datasets.sample import Sample
from mdnb.io.files import bundled
from mdnb.io.images import read_image
from mdnb.methods.labelfree import label_free
from mdnb.methods.prompts import PromptSpec, resolve_prompt
from mdnb.models.catalog import CATALOG
from mdnb.report import colours
from mdnb.report.display import say, say_claims, say_verdicts, wipe
from mdnb.report.figures import colour_bar, dot_panels, draw_pairs, model_panels, pictures
from mdnb.report.formats import latex_text, with_interval
from mdnb.report.names import named, title
from mdnb.report.paper import PAIRS as MD3K_PAIRS
from mdnb.report.paper import published_with_overall as published
from mdnb.report.tables import labelled, show
from mdnb.scores.intervals import changes, difference, summarise
from mdnb.scores.pairs import pair_table

__all__ = [
    "CATALOG",
    "MD3K_PAIRS",
    "DepthMap",
    "Need",
    "SteadyColours",
    "Study",
    "bundled",
    "changes",
    "colour_bar",
    "colours",
    "controlnet",
    "difference",
    "dot_panels",
    "draw_pairs",
    "fewest",
    "image",
    "in_metres",
    "label_free",
    "labelled",
    "labels",
    "latex_text",
    "layer_position",
    "model_panels",
    "named",
    "pair_table",
    "pictures",
    "play",
    "published",
    "rank_correlation",
    "say",
    "say_claims",
    "say_verdicts",
    "show",
    "stored",
    "summarise",
    "title",
    "titled",
    "wipe",
    "with_interval",
]
_METRES = 0.1, 80.0
_RATE = Fraction(4)  # frames a second


def fewest(*limits: int | None) -> int | None:
    """The smallest of some limits, where None is no limit."""
    return min(filter(None, limits), default=None)


def labels(dataset: DatasetSpec) -> frozenset[str]:
    """What a dataset has, of `pairs`, `orders`, `mask`, `depth`, `layers`, `twin` and `tuples`."""
    return load_dataset(dataset).labels


def titled(rows: pd.DataFrame) -> pd.DataFrame:
    """For seaborn: the rows, with their models, methods and datasets as people say them."""
    columns = rows.columns.intersection(["model", "prompt", "dataset"])
    return rows.assign(**{name: rows[name].map(title) for name in columns}).reset_index(drop=True)


def image(sample: Sample, prompt: PromptSpec | None = None) -> Array:
    """A sample's pixels or, with a `prompt`, what a model is shown at 640x480."""
    if prompt is None:
        return read_image(sample.image)
    return resolve_prompt(prompt)(read_image(sample.image, "640x480"))


def in_metres(depth: DepthMap, truth: Array) -> Array:
    """A map at the size of `truth`, with one scale and shift fitted wherever that is not 0."""
    resized = depth.resized((truth.shape[1], truth.shape[0]))
    return dense.aligned(resized, truth, truth > 0, dense.natural_alignment(depth.kind), _METRES)


def play(frames: Iterable[tuple[Array, Sequence[DepthMap]]], caption: str) -> None:
    """Show a video of each image beside its RGB and LVP maps."""
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder) / "clip.mp4"
        timed = ((number / _RATE, sheet) for number, sheet in enumerate(depth_streams(frames)))
        write_timed(clip, timed, _RATE)
        source = f"data:video/mp4;base64,{base64.b64encode(clip.read_bytes()).decode()}"
    caption = html.escape(caption)
    video = f'<video controls loop muted playsinline width="100%" aria-label="{caption}"'
    video += f' src="{source}"></video>'
    display(HTML(f"<figure>{video}<figcaption>{caption}</figcaption></figure>"))
