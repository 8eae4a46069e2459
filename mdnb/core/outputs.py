"""What a model returned, read as one map, or as several layers and perhaps a glass mask."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mdnb.core.arrays import Array, check_pixels
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.core.errors import MdnbError, some
from mdnb.core.mapchecks import as_array

MOST_LAYERS = 8
_MAP_KEYS = ("predicted_depth", "depth")


def _shape(value: Any) -> tuple[int, ...]:
    """Without its axes of length one. Empty for what is no array or tensor."""
    return tuple(side for side in getattr(value, "shape", ()) if side != 1)


def _pixels(value: Any) -> int:
    return math.prod(_shape(value))


def _is_picture(value: Any) -> bool:
    return hasattr(value, "getpixel") or str(getattr(value, "dtype", "")).endswith("uint8")


def _is_map(value: Any) -> bool:
    is_mask = str(getattr(value, "dtype", "")).endswith("bool")
    return len(_shape(value)) == 2 and not is_mask and not _is_picture(value)


def _unstacked(value: Any) -> list[Any]:
    """The layers of an (L, H, W) array. A colour picture stays whole, and is refused as a map."""
    shape = _shape(value)
    if len(shape) == 3 and shape[0] <= MOST_LAYERS < min(shape[1:]) and not _is_picture(value):
        return list(value.reshape(shape))
    return [value]


def _from_dict(output: Mapping[Any, Any]) -> list[Any]:
    if "layers" in output:
        layers = output["layers"]
        return list(layers) if isinstance(layers, list | tuple) else _unstacked(layers)
    for key in _MAP_KEYS:
        if key in output and not _is_picture(output[key]):
            return _unstacked(output[key])
    raise MdnbError(
        f"it returned a dict with {some(list(output)) or 'nothing'}; expected `layers`, "
        "`predicted_depth` or `depth`, holding raw values and not an 8-bit picture"
    )


def _from_sequence(output: Sequence[Any]) -> tuple[list[Any], Any]:
    first, maps = output[0], [each for each in output if _is_map(each)]
    if len(maps) == len(output) and len(set(map(_shape, maps))) == 1:
        return maps, None
    # What follows the depth may be anything, such as a focal length, but not a finer map.
    leads = isinstance(first, Mapping) or (len(_shape(first)) >= 2 and not _is_picture(first))
    if maps and (not leads or (_is_map(first) and max(map(_pixels, maps)) > _pixels(first))):
        shapes = some([tuple(getattr(each, "shape", ())) for each in output], MOST_LAYERS)
        raise MdnbError(f"it returned outputs of shapes {shapes}; return the map first")
    if isinstance(first, Mapping) or len(_shape(first)) >= 2:
        return _parts(first)
    return [output], None  # the rows of one map


def _parts(output: Any) -> tuple[list[Any], Any]:
    """The layers, and the mask or None."""
    if isinstance(output, Mapping):
        return _from_dict(output), output.get("glass")
    if isinstance(output, list | tuple) and output:
        return _from_sequence(output)
    return _unstacked(output), None


def _checked_mask(glass: Any) -> Array:
    values = as_array(glass).squeeze()
    if values.dtype.kind not in "biuf" or values.ndim != 2 or not values.size:
        raise MdnbError(f"`glass` is {values.dtype} of shape {values.shape}; expected a 2-D mask")
    check_pixels(values.size, "the glass mask")
    full = 255 if values.dtype == np.uint8 and values.max() > 1 else 1
    if not 0 <= values.min() <= values.max() <= full:
        raise MdnbError("`glass` must be true and false, or probabilities from 0 to 1, not logits")
    return np.asarray(values > full / 2)


def _without_padding(layers: Sequence[DepthMap]) -> list[DepthMap]:
    """A depth of 0 means that a ray has no further surface, so the layer before it is repeated."""
    filled = [layers[0]]
    for layer in layers[1:]:
        before = filled[-1].resized(layer.size).values
        filled.append(DepthMap(np.where(layer.values == 0, before, layer.values), layer.kind))
    return filled


def read_output(output: Any, checked: Callable[[Any], DepthMap]) -> Prediction:
    """`checked` validates each layer."""
    layers, glass = _parts(output)
    if not 1 <= len(layers) <= MOST_LAYERS:
        raise MdnbError(f"it returned {len(layers)} layers; expected 1 to {MOST_LAYERS}")
    maps = [checked(layer) for layer in layers]
    if maps[0].kind != "disparity":  # where 0 is the sky
        maps = _without_padding(maps)
    if maps[0].kind == "metres":  # sorting the layers puts their padding first
        maps = _without_padding(maps[::-1])[::-1]
    # Side outputs come as such a list too, so its shape is kept to be said.
    listed = isinstance(output, list | tuple) and len(output) == len(maps) > 2
    facts = {"listed": [len(maps), *maps[0].values.shape]} if listed else {}
    return Prediction(tuple(maps), None if glass is None else _checked_mask(glass), facts)
