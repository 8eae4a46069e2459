"""The paper's method: the map of a prompted image, paired with the map of the image itself."""

from mdnb.core.prediction import Prediction
from mdnb.methods.base import Method, Scene
from mdnb.methods.prompts import PromptSpec, resolve_prompt

RGB = Method("rgb", lambda scene: Prediction((scene.map(),)), outputs=("front",), version=1)


def paired_with_rgb(spec: PromptSpec) -> Method:
    prompt = resolve_prompt(spec)

    def predict(scene: Scene) -> Prediction:
        return Prediction((scene.map(prompt), scene.map()))

    version = 1 if prompt.identity else None
    return Method(prompt.name, predict, (prompt,), paired=True, version=version)
