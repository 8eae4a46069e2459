"""What a new model's book leaves out, so that it costs at most 450 passes. `--full` runs it all."""

from dataclasses import dataclass, field

from mdnb.book.parameters import Parameters

TAG = "full-run"  # marks the cells that a shortened notebook does without
_SCENES, _TWINS, _PAINTED = 40, 10, 20


@dataclass(frozen=True)
class Shorter:
    adds: str  # what the full run adds, for the reader
    parameters: Parameters = field(default_factory=dict)
    without: tuple[str, ...] = ()  # the needs of the tagged cells


SHORTER = {
    "overview": Shorter("more rendered scenes", {"twin_limit": _TWINS, "painted_limit": _PAINTED}),
    "prompts": Shorter(
        "eight more prompts", {"prompts": ["lvp-minmax", "gaussian", "sobel", "canny-1"]}
    ),
    "twins": Shorter("the sweep of single cues", without=("sweep",)),
    "kinds": Shorter(
        "the other scenes and twins, more than two layers, single cues, and traps",
        {"limit": _SCENES, "twin_limit": _TWINS},
        without=("layered", "sweep", "traps"),
    ),
    "realism": Shorter("the other scenes of GlassRooms 2", {"scene_limit": _SCENES}),
    "two-depths": Shorter("the other rendered scenes", {"limit": _PAINTED}),
    "readout": Shorter("the last ten scenes of the first table", {"limit": _SCENES}),
}
