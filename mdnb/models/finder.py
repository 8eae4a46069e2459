"""The glass finder, as a model whose map is 1 on glass and 0 elsewhere."""

import functools
import hashlib

from mdnb.io.files import bundled
from mdnb.models.base import Model, Predictor, Runtime

BACKBONE, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
HEAD = bundled("data/finder/head.safetensors")
_VERSION = 3  # its masks are stored under this, so change it with the code


@functools.cache
def finder() -> Model:
    identity = {
        "source": "glass-finder",
        "backbone": f"{BACKBONE}@{REVISION}",
        "head": hashlib.sha256(HEAD.read_bytes()).hexdigest(),
        "version": _VERSION,
    }
    return Model("the glass finder", "disparity", identity, "finder", masks=True)


def load(runtime: Runtime) -> Predictor:
    from mdnb.models.findernet import Finder

    find = Finder(runtime)
    return lambda images: [find(image).astype("float32") for image in images]
