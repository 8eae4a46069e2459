"""What `mdnb probe` writes for a video: one to watch, and each frame's layers to load."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mdnb.apps import video
from mdnb.apps.panels import side_by_side
from mdnb.apps.photos import Photo, in_own_units
from mdnb.core.arrays import Array, fit_within
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.core.errors import note
from mdnb.datasets.sample import Sample
from mdnb.engine.options import RunOptions
from mdnb.methods import givenmasks, painting
from mdnb.methods.base import Method, Passes
from mdnb.models.base import Model
from mdnb.report.colours import coloured
from mdnb_tools.photos import checked_once
from mdnb_tools.probe import folders
from mdnb_tools.probe.clips import Clip
from mdnb_tools.probe.methods import OUTCOMES, UNITS, Choice
from mdnb_tools.probe.steady import SteadyGlass

_SIDE = 1280  # of the arrays; a minute of them at 4K would fill a disk


class _Shot:
    """What carries over from frame to frame, until a cut."""

    def __init__(self) -> None:
        self._glass, self._colours = SteadyGlass(), [video.SteadyColours() for _ in range(2)]

    def steadied(self, method: Method, image: Array) -> Method:
        def find(passes: Passes) -> Array:
            return self._glass(image, givenmasks.FOUND.find(passes))

        steady = replace(givenmasks.FOUND, find=find)
        return painting.auto(steady) if method.name == "auto" else method

    def sheet(self, image: Array, found: Prediction, passes: Passes) -> Array:
        if found.outcome == "sorted":
            titles = "Depth from RGB", "Depth from LVP"
            maps = [self._colours[n](passes.map(name)) for n, name in enumerate(("rgb", "lvp"))]
        else:  # both layers share one scale of colours
            titles = "Layer 1, the nearest surface", "Layer 2, the farthest"
            both = np.vstack([layer.disparity() for layer in found.layers])
            maps = np.vsplit(self._colours[0](DepthMap(both, "disparity")), 2)
        panels = {"Video": image} | dict(zip(titles, map(coloured, maps), strict=True))
        return side_by_side(panels, caption=OUTCOMES[found.outcome])


def probe_video(
    clip: Clip, out: Path, model: Model, options: RunOptions, choice: Choice
) -> tuple[list[Path], Counter[tuple[str, str]]]:
    """Returns the video that it wrote, and how many frames had each method and outcome."""
    count = f"{3 * clip.frames:,} passes" if clip.frames else "3 passes a frame"
    note(f"{model.name}: at most {count} to run")
    target, folder = out / f"{clip.path.stem}-depths.mp4", out / f"{clip.path.stem}-layers"
    folders.check_destination(folder, [file.name for file in folder.glob("[0-9]*.npz")])
    model, frames = checked_once(model, options, stored=False), list[dict[str, Any]]()
    units = dict.fromkeys(("front", "back"), UNITS[model.kind]) | {"glass": "true on glass"}
    about = folders.provenance(model, options)
    about |= {"video": clip.path.name, "units": units, "frames": frames}

    def sheets(draft: Path) -> Iterator[tuple[Fraction, Array]]:
        is_cut = video.Cuts()
        for number, (time, image) in enumerate(tqdm(clip, model.name, clip.frames, unit="frame")):
            if cut := is_cut(image):
                shot = _Shot()
            name, size = clip.path.name, fit_within((image.shape[1], image.shape[0]), _SIDE)
            sample = Sample(name, Path(f"{name}, frame {number}"), size, pixels=image)
            passes = Photo(sample, stored=False).passes(model, options)
            method = shot.steadied(choice(passes), image)
            found = in_own_units(method, passes)
            front, back = (layer.values.astype(np.float32) for layer in found.layers)
            file = f"{number:06d}.npz"
            np.savez_compressed(draft / file, front=front, back=back, glass=np.asarray(found.glass))
            said = {"method": method.name, "outcome": found.outcome}
            frames.append({"file": file, "seconds": float(time), "cut": cut, **said})
            yield time, shot.sheet(image, found, passes)

    with folders.replacing(folder, about) as draft:
        video.write_timed(target, sheets(draft), clip.rate)
    return [target], Counter((frame["method"], frame["outcome"]) for frame in frames)
