"""A user's function as a model."""

from collections.abc import Callable
from typing import Any

from PIL import Image

from mdnb.core.errors import MdnbError
from mdnb.io.usercode import UserFunction, repeatable
from mdnb.models.base import Predictor, Runtime


def load(runtime: Runtime, function: UserFunction | Callable[..., Any]) -> Predictor:
    if runtime.precision != "float32":
        raise MdnbError("a function chooses its own precision; leave --precision out")
    call = function.load() if isinstance(function, UserFunction) else repeatable(function)
    return lambda images: [call(Image.fromarray(image)) for image in images]
