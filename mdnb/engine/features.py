"""A transformer's features under RGB and under LVP."""

from typing import Any

import numpy as np

from mdnb.core.arrays import Array
from mdnb.core.depthmap import Prediction
from mdnb.core.errors import MdnbError, ModelError
from mdnb.io.images import encode
from mdnb.methods.prompts import Prompt, resolve_prompt
from mdnb.models import resident
from mdnb.models.base import Model, Runtime

PICTURES = ("rgb early", "lvp early", "rgb late", "lvp late")
# A pass under this prompt gives features, and not a map.
LATENTS = Prompt("latents", {"source": "latents"}, lambda image: image)


def token_grids(predictor: Any, image: Array) -> list[Array]:
    """Each block's features as (rows, columns, channels), without class and register tokens."""
    network, shapes = predictor.network, []
    # The patch embedding, the first convolution to run, shows how the tokens are laid out.
    hooks = [
        layer.register_forward_hook(
            lambda _layer, _inputs, output: shapes.append(output.shape[-2:])
        )
        for layer in network.modules()
        if type(layer).__name__ == "Conv2d"
    ]
    try:
        states = predictor.forward([image], output_hidden_states=True).hidden_states
    finally:
        for hook in hooks:
            hook.remove()
    grids = []
    for state in states or ():
        # Depth Pro stacks crops at several scales; the last is the whole image.
        values = state[-1].float().cpu().numpy()
        if values.ndim == 2:
            rows, columns = shapes[0]
            grids.append(values[-rows * columns :].reshape(rows, columns, -1))
        else:
            grids.append(values.transpose(1, 2, 0))
    if not grids:
        raise MdnbError("it does not report its hidden states")
    return grids


def cka(first: Array, second: Array) -> float:
    """Linear centred kernel alignment of two (tokens, channels) arrays: 1 if alike."""
    a, b = (x.astype(float) - x.mean(axis=0, dtype=float) for x in (first, second))
    scale = np.linalg.norm(a.T @ a) * np.linalg.norm(b.T @ b)
    return float(np.linalg.norm(a.T @ b) ** 2 / scale) if scale else 0.0


def _tokens(grid: Array) -> Array:
    """At unit length, or a few tokens of huge norm would decide everything."""
    tokens = grid.reshape(-1, grid.shape[-1])
    return np.asarray(tokens / (np.linalg.norm(tokens, axis=1, keepdims=True) + 1e-12))


def _components(grid: Array) -> Array:
    """The first three principal components as an 8-bit picture."""
    tokens = _tokens(grid)
    centred = tokens - tokens.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:3]
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    scores = np.pad(centred @ axes.T, ((0, 0), (0, 3 - len(axes))))
    low, high = np.percentile(scores, [2, 98], axis=0)
    picture = 255 * np.clip((scores - low) / np.maximum(high - low, 1e-12), 0, 1)
    return np.asarray(picture.reshape(*grid.shape[:2], 3), np.uint8)


def has_features(model: Model) -> bool:
    return model.adapter == "transformer"


def compare_features(model: Model, runtime: Runtime, image: Array) -> Prediction:
    """No map, but the readouts `cka`, for each block, and `PICTURES`. The network runs twice."""
    if not has_features(model):
        raise ModelError(
            f"{model.name} does not run through transformers, so its features are hidden."
        )
    predictor = resident.predictor(model, runtime)
    try:
        rgb, lvp = (token_grids(predictor, resolve_prompt(p)(image)) for p in ("rgb", "lvp"))
    except (MdnbError, ValueError, IndexError) as error:
        raise ModelError(f"The features of {model.name} cannot be read: {error}") from error
    alike = [round(cka(_tokens(a), _tokens(b)), 4) for a, b in zip(rgb, lvp, strict=True)]
    chosen = rgb[len(rgb) // 4], lvp[len(lvp) // 4], rgb[-1], lvp[-1]
    pictures = ({"png": encode(_components(grid), "PNG")} for grid in chosen)
    return Prediction((), exact={"cka": alike, **dict(zip(PICTURES, pictures, strict=True))})
