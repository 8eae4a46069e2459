"""A model as the rest of the package sees it."""

import importlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mdnb.core.arrays import Array
from mdnb.core.depthmap import Kind
from mdnb.core.errors import MdnbError, unknown

if TYPE_CHECKING:
    from mdnb.models.saved import SavedMaps

PRECISIONS = ("float32", "float16", "bfloat16")
Predictor = Callable[[list[Array]], list[Any]]


@dataclass(frozen=True)
class Runtime:
    device: str = "auto"
    precision: str = "float32"

    def __post_init__(self) -> None:
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS)
        if not re.fullmatch(r"auto|cpu|openvino|mps|cuda(:\d+)?", self.device):
            raise MdnbError(
                f"Unknown device {self.device!r}. Use auto, cpu, openvino, mps, cuda or cuda:N."
            )
        if self.device == "openvino" and self.precision != "float32":
            raise MdnbError(f"The device openvino runs in float32 only, not {self.precision}.")


@dataclass(frozen=True, eq=False)
class Model:
    """A depth model that has been identified but not loaded. `mdnb.model` makes one."""

    name: str
    kind: Kind
    # What its results are stored under; with None, they are not stored.
    identity: dict[str, Any] | None
    # The module in `mdnb.models` whose `load(runtime, **arguments)` gives the predictor.
    adapter: str = ""
    arguments: dict[str, Any] = field(default_factory=dict, repr=False)
    batches: bool = False
    masks: bool = False  # its map is a glass mask, and not depth
    saved: "SavedMaps | None" = field(default=None, repr=False)
    # A user's function may load anything, so a run first adds its behaviour to its identity.
    unchecked: bool = False
    vouched: bool = False  # the user gave its name and version, which stand if it cannot be checked

    def load(self, runtime: Runtime) -> Predictor:
        module = importlib.import_module(f"mdnb.models.{self.adapter}")
        predictor: Predictor = module.load(runtime, **self.arguments)
        return predictor
