"""Computed sentences, whose every number nbval checks, and a slider between two maps."""

import html
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from IPython.display import display

from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.io.images import jpeg_address
from mdnb.report import colours, verdicts
from mdnb.report.names import named
from mdnb.scores.results import Results


def say(text: str | Iterable[str], lead: str = "") -> None:
    """Show Markdown. Several texts become a list, under `lead`. Without any, nothing is shown."""
    body = text if isinstance(text, str) else "\n".join(f"- {line}" for line in dict.fromkeys(text))
    if body:
        display({"text/markdown": f"{lead}\n\n{body}".strip()}, raw=True)


def _lead(question: str, results: Results) -> str:
    if not (question and results.scored):
        return ""
    shown = pd.concat(rows[["model", "image"]] for rows in results.scored.values())
    counts = [f"{count:,}" for count in shown.groupby("model", sort=False)["image"].nunique()]
    how_many = counts[0] if len(set(counts)) == 1 else " and ".join(counts)  # model by model
    images = "one image" if how_many == "1" else f"{how_many} images"
    return f"**{question}** On {images} of {named(results.name)}:"


def _subject(row: Any, about: Sequence[str]) -> str:
    return ", ".join(named(str(getattr(row, column))) for column in ("model", *about))


def say_claims(
    results: Results,
    rows: pd.DataFrame,
    above: str,
    below: str,
    unclear: str = "No clear difference",
    about: Sequence[str] = (),
    question: str = "",
) -> None:
    """For each row of `summarise` or `difference`, the words that its interval supports.

    The interval is compared with zero. `about` names the columns that tell a model's rows apart.
    A `question` stands above its answers, with the images that they come from.
    """
    claims = (
        f"{_subject(row, about)}: {verdicts.claim(results, row, above, below, unclear)}"
        for row in rows.itertuples()
    )
    say(claims, _lead(question, results))


def say_verdicts(
    results: Results,
    method: str = "lvp",
    metric: str | None = None,
    models: Sequence[str] = (),
    question: str = "",
) -> None:
    """For each model: does this method find the glass? With a `metric`: does it beat blind maps?

    `models` names those to speak of; by default, all that have the method.
    """
    for_model = partial(verdicts.against_blind, metric=metric) if metric else verdicts.verdict
    names = models or results.table.loc[results.table["prompt"] == method, "model"].unique()
    answers = (f"{named(model)}: {for_model(results, model, method)}" for model in names)
    say(answers, _lead(question, results))


def wipe(image: Array, maps: Mapping[str, DepthMap], caption: str) -> None:
    """Show an image beside two titled depth maps, which a slider wipes between."""
    size, layers = (image.shape[1], image.shape[0]), []
    for name, depth in maps.items():
        picture = jpeg_address(colours.coloured(colours.unit(depth.resized(size).disparity())))
        text = html.escape(name)
        layers.append(f'<div><img src="{picture}" alt="Depth {text}"><span>{text}</span></div>')
    slider = (
        '<input type="range" aria-label="Wipe between the two depth maps" '
        "oninput=\"this.parentNode.style.setProperty('--wipe', this.value + '%')\">"
    )
    page = (
        f'<figure class="mdnb-wipe"><img src="{jpeg_address(image)}" alt="A scene with glass">'
        f'<div class="maps">{"".join(layers)}{slider}</div>'
        f"<figcaption>{html.escape(caption)}</figcaption></figure>"
    )
    display({"text/html": page}, raw=True)
