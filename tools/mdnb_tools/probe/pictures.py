"""The folder that `mdnb probe` writes for each picture."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from mdnb.apps.panels import side_by_side
from mdnb.apps.photos import in_own_units
from mdnb.core.arrays import Array, smoothly_resized_mask
from mdnb.core.depthmap import DepthMap, Prediction
from mdnb.core.errors import MdnbError, ModelError, note, warn
from mdnb.datasets.sample import unique_names
from mdnb.engine.options import RunOptions
from mdnb.io import images
from mdnb.io.files import passed_over, visible_files
from mdnb.methods import METHODS
from mdnb.models.base import Model
from mdnb.report.colours import coloured, display_range, unit
from mdnb_tools.photos import Shrunk, checked_once, shrunk
from mdnb_tools.probe import folders, pointcloud
from mdnb_tools.probe.methods import OUTCOMES, UNITS, Choice

_IN_OWN_UNITS = ("rgb.npy", "lvp.npy", "front.npy", "back.npy")
_AS_DISPARITY = ("layer1.npy", "layer2.npy", "ambiguity.npy")
_GLASS, _SHEET, _LATENTS, _CLOUD = "glass.png", "side-by-side.png", "latents.png", "layers.ply"
_FILES = (*_IN_OWN_UNITS, *_AS_DISPARITY, _GLASS, _SHEET, _LATENTS, _CLOUD)
_DISPARITIES = UNITS | {"metres": "1 / metres", "depth": "relative depth, negated"}
# Layers take about 100 bytes a pixel to work out, and no network's map is finer than this.
_WORKING_SIDE = 2560


def _is_output(file: Path) -> bool:
    return file.name in _FILES and file.with_name(folders.MARK).exists()


def find_pictures(source: Path) -> dict[str, Path]:
    """Each picture by the name of its output folder. Earlier outputs are not pictures to probe."""
    if not source.exists():
        raise MdnbError(f"{source} does not exist.")
    if source.is_file():
        return {source.stem: source}
    files = [file for file in visible_files(source) if not _is_output(source / file)]
    others = [file for file in files if not file.lower().endswith(images.SUFFIXES)]
    for sentence in passed_over(others, f"{images.KINDS} images"):
        warn(sentence)
    files = [file for file in files if file.lower().endswith(images.SUFFIXES)]
    if not files:
        raise MdnbError(f"{source} holds no image ({', '.join(images.SUFFIXES)}).")
    return {name: source / file for name, file in zip(unique_names(files), files, strict=True)}


def _check_destination(folder: Path, picture: Path) -> None:
    if any((folder / name).exists() and picture.samefile(folder / name) for name in _FILES):
        raise MdnbError(f"{picture} would be replaced by its own results. Choose another --out.")
    folders.check_destination(folder, _FILES)


def _save_map(path: Path, found: DepthMap, size: tuple[int, int]) -> None:
    """Enlarged only here, so that one map of the picture's size is in memory at a time."""
    np.save(path, DepthMap(found.values.astype(np.float32), found.kind).resized(size).values)


def _sheet(image: Array, maps: Sequence[DepthMap], found: Prediction, method: str) -> Array:
    assert found.glass is not None
    rgb, lvp, front, back = (each.disparity() for each in (*maps, *found.layers))
    shared = display_range(np.stack([front, back]))
    panels = {
        "Image": image,
        "Depth from RGB": coloured(unit(rgb)),
        "Depth from LVP": coloured(unit(lvp)),
        f"Glass ({method})": np.where(found.glass[..., None], image, image // 5),
        "Layer 1, the nearest surface": coloured(unit(front, shared)),
        "Layer 2, the farthest": coloured(unit(back, shared)),
    }
    return side_by_side(panels, caption=OUTCOMES[found.outcome])


def _probe_photo(
    folder: Path,
    photo: Shrunk,
    model: Model,
    choice: Choice,
    options: RunOptions,
    lens: pointcloud.Lens | None,
    latents: bool,
) -> tuple[str, str]:
    """Returns the method, and its outcome."""
    run, sample = photo.run(model, [METHODS["lvp"]], options), photo.sample
    passes = run.view(model, sample)
    method, own = choice(passes), (passes.map("rgb"), passes.map("lvp"))
    found = in_own_units(method, passes)
    assert found.glass is not None
    front, back = (layer.disparity() for layer in found.layers)
    disparities = (DepthMap(each, "disparity") for each in (front, back, (front - back).clip(0)))
    arrays = zip((*_IN_OWN_UNITS, *_AS_DISPARITY), (*own, *found.layers, *disparities), strict=True)

    units = dict.fromkeys(_IN_OWN_UNITS, UNITS[model.kind])
    units |= dict.fromkeys(_AS_DISPARITY, _DISPARITIES[model.kind])
    about = folders.provenance(model, options) | {"image": sample.image.name, "units": units}
    about |= {"method": method.name, "outcome": found.outcome, "rgb_layer": found.rgb_layer}
    with folders.replacing(folder, about) as draft:
        for name, each in arrays:
            _save_map(draft / name, each, photo.size)
        Image.fromarray(smoothly_resized_mask(found.glass, photo.size)).save(draft / _GLASS)
        Image.fromarray(_sheet(photo.preview, own, found, method.name)).save(draft / _SHEET)
        if latents:
            features = run.features(model, sample)
            about["cka"] = features.pop("cka")
            sheet = side_by_side(features, across=2, depth_bar=False)
            Image.fromarray(sheet).save(draft / _LATENTS)
        if lens:
            about["lens"], units[_CLOUD] = lens._asdict(), pointcloud.UNITS[model.kind]
            (draft / _CLOUD).write_bytes(pointcloud.point_cloud(photo.preview, found, lens))
    return method.name, found.outcome


def probe_pictures(
    pictures: dict[str, Path],
    out: Path,
    model: Model,
    options: RunOptions,
    choice: Choice,
    ply: bool = False,
    fov: float | None = None,
    latents: bool = False,
) -> tuple[list[Path], Counter[tuple[str, str]]]:
    """Returns the sheets that it wrote, and how many pictures had each method and outcome.

    A picture that cannot be read is reported after the others.
    """
    for name, path in pictures.items():
        _check_destination(out / name, path)
    note(f"{model.name}: at most {(5 if latents else 3) * len(pictures):,} passes to run")
    model, problems = checked_once(model, options, stored=True), []
    outcomes, lenses = Counter[tuple[str, str]](), Counter[pointcloud.Lens | None]()
    for name, path in tqdm(pictures.items(), model.name, unit="image"):
        try:
            photo = shrunk(path, name, options.resize, _WORKING_SIDE)
            lens = pointcloud.lens_of(path, photo.size[0], fov) if ply else None
            outcomes[_probe_photo(out / name, photo, model, choice, options, lens, latents)] += 1
            lenses[lens] += 1
        except ModelError:
            raise
        except MdnbError as error:
            problems.append(str(error))
    for lens in filter(None, lenses):
        note(f"{lenses[lens]:,} of {len(pictures):,} point clouds assume {lens}.")
    if problems:
        raise MdnbError("\n".join(dict.fromkeys(problems)))
    return [out / name / _SHEET for name in pictures], outcomes
