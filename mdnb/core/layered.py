"""What a model returned, read as one map, or as several layers and perhaps a glass mask."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mdnb.core.arrays import Array, check_pixels
from mdnb.core.depthmap import DepthMap, as_array
from mdnb.core.errors import MdnbError, some

MOST_LAYERS = 8
_MAP_KEYS = ("predicted_depth", "depth")


class LayeredMap(DepthMap):
    """A model's own layers, nearest first. Wherever one map is wanted, it is the first of them."""

    def __init__(self, layers: Sequence[DepthMap], glass: Array | None = None) -> None:
        super().__init__(layers[0].values, layers[0].kind)
        self.layers, self.glass = tuple(layers), glass

    @classmethod
    def of(cls, output: DepthMap) -> "LayeredMap":
        return output if isinstance(output, cls) else cls([output])


def _shape(value: Any) -> tuple[int, ...]:
    """Without its axes of length one. Empty for what is no array or tensor."""
    return tuple(side for side in getattr(value, "shape", ()) if side != 1)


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


def _parts(output: Any) -> tuple[list[Any], Any]:
    """The layers, and the mask or None."""
    if isinstance(output, Mapping):
        return _from_dict(output), output.get("glass")
    if not isinstance(output, list | tuple) or not output:
        return _unstacked(output), None
    first = output[0]
    if all(_is_map(each) and _shape(each) == _shape(first) for each in output):
        return list(output), None
    if _is_picture(first) and any(map(_is_map, output)):
        raise MdnbError("it returned an 8-bit picture before its map; return the map first")
    if isinstance(first, Mapping) or len(_shape(first)) >= 2:
        return _parts(first)  # the rest are extras, such as a focal length or a picture
    return [output], None  # the rows of one map


def _checked_mask(glass: Any) -> Array:
    values = as_array(glass).squeeze()
    if values.dtype.kind not in "biuf" or values.ndim != 2 or not values.size:
        raise MdnbError(f"`glass` is {values.dtype} of shape {values.shape}; expected a 2-D mask")
    check_pixels(values.size, "the glass mask")
    full = 255 if values.dtype == np.uint8 and values.max() > 1 else 1
    if not 0 <= values.min() <= values.max() <= full:
        raise MdnbError("`glass` must be true and false, or probabilities from 0 to 1, not logits")
    return np.asarray(values > full / 2)


def read_output(output: Any, checked: Callable[[Any], DepthMap]) -> DepthMap:
    """A `LayeredMap` if there is more than one map. `checked` validates each layer."""
    layers, glass = _parts(output)
    if not 1 <= len(layers) <= MOST_LAYERS:
        raise MdnbError(f"it returned {len(layers)} layers; expected 1 to {MOST_LAYERS}")
    maps = [checked(layer) for layer in layers]
    if glass is None:
        return LayeredMap(maps) if len(maps) > 1 else maps[0]
    return LayeredMap(maps, _checked_mask(glass))
