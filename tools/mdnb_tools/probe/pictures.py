"""The folder that `mdnb probe` writes for each picture."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from mdnb.apps.panels import side_by_side
from mdnb.apps.photos import Photo, as_disparity, checked_once
from mdnb.core.arrays import Array, smoothly_resized_mask
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError, ModelError, note, some, warn
from mdnb.core.prediction import Prediction
from mdnb.datasets.sample import Dataset, Sample, unique_names
from mdnb.engine.options import RunOptions
from mdnb.engine.store import software
from mdnb.io import images
from mdnb.io.files import drafted, passed_over, visible_files, write_atomically
from mdnb.io.fingerprints import Fingerprints
from mdnb.methods import METHODS, labelfree, painting, resolve_methods
from mdnb.methods.base import Method
from mdnb.models import resident
from mdnb.models.base import Model
from mdnb.models.finder import finder
from mdnb.report.colours import coloured, display_range, unit
from mdnb_tools.probe.pointcloud import point_cloud

_FORMAT, _MARK = 1, "probe.json"
_ARRAYS = ("rgb.npy", "lvp.npy", "layer1.npy", "layer2.npy", "ambiguity.npy")
_GLASS = "glass.png"
_FILES = (_MARK, *_ARRAYS, _GLASS, "side-by-side.png", "latents.png", "layers.ply")
# Layers take about 100 bytes a pixel to work out, and no network's map is finer than this.
_WORKING_SIDE = 2560
RELIABILITY = {
    "auto": painting.RELIABILITY,
    "paint": painting.RELIABILITY_WITH_MASKS,
    "label-free": labelfree.RELIABILITY,
}


def choose_method(asked: str | None, masks: Path | None, options: RunOptions) -> str:
    """By default `auto`, unless the glass finder cannot be loaded, as without PyTorch."""
    method = asked or ("paint" if masks else "auto")
    if (method == "paint") != bool(masks):
        raise MdnbError("--method paint needs --masks, which no other method uses.")
    if method == "auto" and not asked:
        try:
            resident.predictor(finder(), options.runtimes[0])
        except ModelError as error:
            warn(f"{error} The layers are by label-free, which is right less often.")
            return "label-free"
    return method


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


def _save_map(path: Path, found: DepthMap, size: tuple[int, int]) -> None:
    """Enlarged only here, so that one map of the picture's size is in memory at a time."""
    np.save(path, DepthMap(found.values.astype(np.float32), found.kind).resized(size).values)


def _sheet(image: Array, maps: Sequence[DepthMap], layers: Prediction, method: str) -> Array:
    assert layers.glass is not None
    (rgb, lvp), (front, back) = maps, (layer.values for layer in layers.layers)
    shared = display_range(np.stack([front, back]))
    panels = {
        "Image": image,
        "Depth from RGB": coloured(unit(rgb.disparity())),
        "Depth from LVP": coloured(unit(lvp.disparity())),
        f"Glass ({method})": np.where(layers.glass[..., None], image, image // 5),
        f"Layer 1, the glass ({method})": coloured(unit(front, shared)),
        f"Layer 2, behind it ({method})": coloured(unit(back, shared)),
    }
    return side_by_side(panels)


def _probe_photo(
    folder: Path,
    photo: Photo,
    model: Model,
    method: Method,
    options: RunOptions,
    fov: float | None,
    latents: bool,
) -> None:
    run, sample = photo.run(model, [METHODS["lvp"], method], options), photo.sample
    passes = run.view(model, sample)
    rgb, lvp = passes.map("rgb"), passes.map("lvp")
    layers = as_disparity(method.predict(passes), sample.size)
    assert layers.glass is not None
    front, back = layers.layers
    gap = DepthMap(np.maximum(front.values - back.values, 0), "disparity")
    about = {"format": _FORMAT, "image": sample.image.name, "model": model.identity}
    about |= {"kind": model.kind, "larger": rgb.larger}
    about |= {"resize": options.resize, "precision": options.precision, "method": method.name}
    about |= {"rgb_layer": layers.rgb_layer, "software": software()}
    if features := run.features(model, sample) if latents else {}:
        about["cka"] = features.pop("cka")
    with drafted(folder, beside=folder.parent, last=_MARK) as draft:
        (draft / _MARK).write_text(json.dumps(about, indent=1))
        for name, each in zip(_ARRAYS, (rgb, lvp, front, back, gap), strict=True):
            _save_map(draft / name, each, photo.size)
        Image.fromarray(smoothly_resized_mask(layers.glass, photo.size)).save(draft / _GLASS)
        sheet = _sheet(photo.preview, (rgb, lvp), layers, method.name)
        Image.fromarray(sheet).save(draft / "side-by-side.png")
        if features:
            sheet = side_by_side(features, across=2, depth_bar=False)
            Image.fromarray(sheet).save(draft / "latents.png")
        if fov:
            known = (rgb.values > 0) | (model.kind != "metres")
            (draft / "layers.ply").write_bytes(point_cloud(photo.preview, layers, known, fov))
        # Should the process die among the renames, the folder is still known as ours, and says so.
        unfinished = {"format": _FORMAT, "method": method.name, "whole": False}
        write_atomically(folder / _MARK, json.dumps(unfinished).encode())
        for name in _FILES[1:]:
            (folder / name).unlink(missing_ok=True)


def probe_pictures(
    pictures: dict[str, Path],
    out: Path,
    model: Model,
    options: RunOptions,
    method_name: str,
    masks: Path | None = None,
    fov: float | None = None,
    latents: bool = False,
) -> None:
    """With `fov`, point clouds too. A picture that cannot be read is reported after the others."""
    for name, path in pictures.items():
        _check_destination(out / name, path)
    # Masks are found by name, so the pictures need not be opened for their sizes.
    samples = tuple(Sample(name, path, (0, 0)) for name, path in pictures.items())
    dataset = Dataset("pictures", samples, Fingerprints(out))
    _, method = resolve_methods([method_name], dataset, masks=str(masks) if masks else None)
    each = (3 if method.own_prompt else 2) + (2 if latents else 0)
    note(f"{model.name}: at most {each * len(pictures):,} passes to run")
    model, problems = checked_once(model, options, stored=True), []
    for name, path in tqdm(pictures.items(), model.name, unit="image"):
        try:
            photo = Photo.shrunk(path, name, options.resize, _WORKING_SIDE)
            _probe_photo(out / name, photo, model, method, options, fov, latents)
        except ModelError:
            raise
        except MdnbError as error:
            problems.append(str(error))
    if problems:
        raise MdnbError("\n".join(dict.fromkeys(problems)))
