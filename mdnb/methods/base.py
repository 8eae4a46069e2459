"""What a method is, and those that only take what the model gave: RGB, a prompt, its layers."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.datasets.sample import Sample
from mdnb.methods.prompts import Prompt, PromptSpec, resolve_prompt
from mdnb.models.base import Model


@dataclass(frozen=True)
class Passes:
    """What a method sees: one model's passes on one sample, and perhaps another model's.

    A pass that was not planned is run when it is asked for.
    """

    sample: Sample
    output: Callable[[PromptSpec, Model | None], Prediction]  # all its layers, and any mask

    def single(self, prompt: PromptSpec = "rgb", model: Model | None = None) -> Prediction:
        """The first layer alone."""
        output = self.output(prompt, model)
        return Prediction(output.layers[:1], exact=output.exact)

    def map(self, prompt: PromptSpec = "rgb", model: Model | None = None) -> DepthMap:
        return self.output(prompt, model).layers[0]


@dataclass(frozen=True, eq=False)
class Method:
    """A way to get a prediction out of a model.

    Attributes:
        name: What the `prompt` column calls it.
        predict: From a sample's passes to a prediction.
        prompts: The passes that it asks for besides RGB, so that they are counted and batched.
        outputs: `front` is its first layer, `back` its last, and `glass` its mask.
        peeks: The labels that it reads.
        paired: Its layers are a second map and the RGB map, and the assignment orders them.
        native: Its outputs are whichever the model itself gives.
        version: Its readouts are stored under this, so change it with the code. With None,
            they are computed each time.
        helper: Another model, whose RGB pass it asks for.
        own_prompt: From a sample to a picture of its own making, which every model is shown.
        last_prompt: From a model's answers to those to one more prompt, if it needs any.
        on_twins: Whether it can be applied to a twin.
    """

    name: str
    predict: Callable[[Passes], Prediction]
    prompts: tuple[PromptSpec, ...] = ()
    outputs: tuple[str, ...] = ("front", "back")
    peeks: tuple[str, ...] = ()
    paired: bool = False
    version: int | None = None
    helper: Model | None = None
    on_twins: bool = True
    native: bool = False
    own_prompt: Callable[[Passes], Prompt | None] | None = None
    last_prompt: Callable[[Passes], str | None] | None = None


def beside_rgb(second: Prediction, passes: Passes) -> Prediction:
    """The paper's way to two layers: a second map, and the map of the image itself."""
    return Prediction((second.layers[0], passes.map()), exact=second.exact, one_scale=False)


def paired_with_rgb(spec: PromptSpec) -> Method:
    prompt = resolve_prompt(spec)

    def predict(passes: Passes) -> Prediction:
        return beside_rgb(passes.single(prompt), passes)

    version = 1 if prompt.identity else None
    return Method(prompt.name, predict, (prompt,), paired=True, version=version)


def _own_layers(passes: Passes) -> Prediction:
    output = passes.output("rgb", None)
    exact = dict(output.exact)
    if "own tuples" in exact:
        exact["tuples"] = exact["own tuples"]
    return replace(output, exact=exact, rgb_layer=1)


RGB = Method("rgb", Passes.single, outputs=("front",), version=1)
NATIVE = Method("native", _own_layers, native=True, version=1)
