"""What a method is, and what it may ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from mdnb.core.depthmap import DepthMap
from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Sample
from mdnb.methods.prompts import Prompt, PromptSpec
from mdnb.models.base import Model


class Scene(Protocol):
    """One sample in front of one model."""

    @property
    def sample(self) -> Sample: ...

    def map(self, prompt: PromptSpec = "rgb", model: Model | None = None) -> DepthMap:
        """The stored small copy of a pass, which is run now if it was not planned."""

    def own(self) -> Prediction:
        """All the layers that the model gave for the RGB image, and its mask if it gave one."""


@dataclass(frozen=True, eq=False)
class Method:
    """A way to get a prediction out of a model.

    Attributes:
        name: What the `prompt` column calls it.
        predict: From a scene to a prediction.
        prompts: The passes that it asks for besides RGB, so that they are counted and batched.
        outputs: `front` is its first layer, `back` its last, and `glass` its mask.
        peeks: The labels that it reads.
        paired: Its layers are a second map and the RGB map, and the assignment orders them.
        native: Its outputs are whichever the model itself gives.
        version: Its readouts are stored under this, so change it with the code. With None,
            they are computed each time.
        helper: Another model, whose RGB pass it asks for.
        own_prompt: From a scene to the one further pass that it needs there, if any.
        on_twins: Whether it can be applied to a twin.
    """

    name: str
    predict: Callable[[Scene], Prediction]
    prompts: tuple[PromptSpec, ...] = ()
    outputs: tuple[str, ...] = ("front", "back")
    peeks: tuple[str, ...] = ()
    paired: bool = False
    version: int | None = None
    helper: Model | None = None
    on_twins: bool = True
    native: bool = False
    own_prompt: Callable[[Scene], Prompt | None] | None = None
