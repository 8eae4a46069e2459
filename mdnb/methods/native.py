"""A model's own layers and glass mask, as it gave them for the RGB image."""

from mdnb.methods.base import Method

METHOD = Method(
    "native", lambda scene: scene.own(), outputs=("front", "back"), native=True, version=1
)
