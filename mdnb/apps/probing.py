"""The folder that `mdnb probe` writes for each picture."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from mdnb.apps.panels import side_by_side
from mdnb.apps.pointcloud import point_cloud
from mdnb.core.arrays import Array, resized_mask
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError, ModelError, some, warn
from mdnb.core.prediction import Layers
from mdnb.datasets.sample import Sample, unique_names
from mdnb.engine.options import RunOptions
from mdnb.engine.pictures import Photo, Sitting, features_of
from mdnb.engine.store import software
from mdnb.io import images
from mdnb.io.files import drafted, passed_over, visible_files, write_atomically
from mdnb.methods.labelfree import sort_layers
from mdnb.models.base import Model
from mdnb.report.colours import coloured, display_range, unit

_FORMAT, _MARK = 1, "probe.json"
_ARRAYS = ("rgb.npy", "lvp.npy", "layer1.npy", "layer2.npy", "ambiguity.npy")
_GLASS = "glass.png"
_FILES = (_MARK, *_ARRAYS, _GLASS, "side-by-side.png", "latents.png", "layers.ply")
# Layers take about 100 bytes a pixel to work out, and no network's map is finer than this.
_WORKING_SIDE = 2560


@dataclass(frozen=True)
class Extras:
    fov: float | None = None  # of the camera that a point cloud assumes; None for no cloud
    latents: bool = False
    method: str = "label-free"
    masks: dict[Path, Path] = field(default_factory=dict)  # by picture, for `paint`


def _is_output(file: Path) -> bool:
    return file.name in _FILES and file.with_name(_MARK).exists()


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
    """Only what an earlier probe wrote, in this format, is ever replaced."""
    present = [folder / name for name in _FILES if (folder / name).exists()]
    if any(file.samefile(picture) for file in present):
        raise MdnbError(f"{picture} would be replaced by its own results. Choose another --out.")
    if not (folder / _MARK).exists():
        if present:
            raise MdnbError(f"mdnb probe did not write {some(present)}. Choose another --out.")
        return
    try:
        about = json.loads((folder / _MARK).read_bytes())
        known = about["format"] == _FORMAT
    except (ValueError, KeyError, TypeError):
        known = False
    if not known:
        raise MdnbError(f"{folder / _MARK} is damaged or from a newer mdnb. Choose another --out.")
    if "method" not in about and folder / _GLASS in present:  # mdnb 1.0 wrote neither
        raise MdnbError(f"mdnb probe did not write {folder / _GLASS}. Choose another --out.")


def _save_map(path: Path, found: DepthMap, size: tuple[int, int]) -> None:
    """Enlarged only here, so that one map of the picture's size is in memory at a time."""
    np.save(path, DepthMap(found.values.astype(np.float32), found.kind).resized(size).values)


def _sheet(image: Array, rgb: DepthMap, lvp: DepthMap, layers: Layers, method: str) -> Array:
    shared = display_range(np.stack([layers.glass.values, layers.background.values]))
    panels = {
        "Image": image,
        "Depth from RGB": coloured(unit(rgb.disparity())),
        "Depth from LVP": coloured(unit(lvp.disparity())),
        f"Glass ({method})": np.where(layers.ambiguous[..., None], image, image // 5),
        f"Layer 1, the glass ({method})": coloured(unit(layers.glass.values, shared)),
        f"Layer 2, behind it ({method})": coloured(unit(layers.background.values, shared)),
    }
    return side_by_side(panels)


def _probe_picture(
    folder: Path, path: Path, model: Model, options: RunOptions, extras: Extras
) -> None:
    photo = Photo.read(path, options.resize, _WORKING_SIDE)
    sample = Sample(path.stem, path, photo.size)
    mask = sample.mask_from(extras.masks[path]) if extras.masks else None
    sitting = Sitting(model, photo.shown, photo.size, path.name, options, path)
    maps = [sitting.map(prompt) for prompt in ("rgb", "lvp")]
    rgb, lvp = (each.resized(photo.preview.shape[1::-1]) for each in maps)
    if extras.method == "label-free":
        layers = sort_layers(rgb, lvp)
    else:
        layers = sitting.painted_layers(rgb, mask)
    about = {"format": _FORMAT, "image": path.name, "model": model.identity, "kind": model.kind}
    about |= {"larger": rgb.larger, "resize": options.resize, "precision": options.precision}
    about |= {"method": extras.method, "rgb_layer": layers.rgb_layer, "software": software()}
    features = features_of(model, photo.shown, options) if extras.latents else {}
    if features:
        about["cka"] = features.pop("cka")
    arrays = *maps, layers.glass, layers.background, DepthMap(layers.ambiguity, "disparity")
    with drafted(folder, beside=folder.parent, last=_MARK) as draft:
        (draft / _MARK).write_text(json.dumps(about, indent=1))
        for name, each in zip(_ARRAYS, arrays, strict=True):
            _save_map(draft / name, each, photo.size)
        Image.fromarray(resized_mask(layers.ambiguous, photo.size)).save(draft / _GLASS)
        sheet = _sheet(photo.preview, rgb, lvp, layers, extras.method)
        Image.fromarray(sheet).save(draft / "side-by-side.png")
        if features:
            sheet = side_by_side(features, across=2, depth_bar=False)
            Image.fromarray(sheet).save(draft / "latents.png")
        if extras.fov:
            (draft / "layers.ply").write_bytes(point_cloud(photo.preview, layers, extras.fov))
        # Should the process die among the renames, the folder is still known as ours, and says so.
        unfinished = {"format": _FORMAT, "method": extras.method, "whole": False}
        write_atomically(folder / _MARK, json.dumps(unfinished).encode())
        for name in _FILES[1:]:
            (folder / name).unlink(missing_ok=True)


def probe_pictures(
    pictures: dict[str, Path], out: Path, model: Model, options: RunOptions, extras: Extras
) -> None:
    """A picture that cannot be read is reported after the others are done."""
    for name, path in pictures.items():
        _check_destination(out / name, path)
    each = (2 if extras.method == "label-free" else 3) + (2 if extras.latents else 0)
    print(f"{model.name}: at most {each * len(pictures):,} passes to run", file=sys.stderr)
    problems = []
    for name, path in tqdm(pictures.items(), model.name, unit="image"):
        try:
            _probe_picture(out / name, path, model, options, extras)
        except ModelError:
            raise
        except MdnbError as error:
            problems.append(str(error))
    if problems:
        raise MdnbError("\n".join(dict.fromkeys(problems)))
