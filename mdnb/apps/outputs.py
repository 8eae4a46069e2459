"""The files that `mdnb probe` and `mdnb generate` write."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mdnb.apps import controlnet, video
from mdnb.apps.panels import side_by_side
from mdnb.apps.pointcloud import point_cloud
from mdnb.core.arrays import Array
from mdnb.core.depthmap import DepthMap
from mdnb.core.errors import MdnbError, ModelError
from mdnb.datasets.sample import unique_names
from mdnb.engine.options import RunOptions
from mdnb.engine.pictures import both_maps, features_of
from mdnb.engine.store import software
from mdnb.io import images
from mdnb.io.files import visible_files, write_atomically
from mdnb.methods.labelfree import sort_layers
from mdnb.models.base import Model
from mdnb.report.colours import coloured, display_range, unit

_MARK = "probe.json"


def find_pictures(source: Path) -> dict[str, Path]:
    """Each picture by the name of its output folder. Earlier outputs are not pictures to probe."""
    if not source.exists():
        raise MdnbError(f"{source} does not exist.")
    if source.is_file():
        return {source.stem: source}
    files = [
        file
        for file in visible_files(source)
        if file.lower().endswith(images.SUFFIXES) and not (source / file).with_name(_MARK).exists()
    ]
    if not files:
        raise MdnbError(f"{source} holds no image ({', '.join(images.SUFFIXES)}).")
    return {name: source / file for name, file in zip(unique_names(files), files, strict=True)}


def _save(path: Path, values: Array) -> None:
    buffer = io.BytesIO()
    if path.suffix == ".npy":
        np.save(buffer, values.astype(np.float32))
    else:
        buffer.write(images.encode(values, "PNG"))
    write_atomically(path, buffer.getvalue())


@dataclass(frozen=True)
class Extras:
    fov: float | None = None  # of the camera that a point cloud assumes; None for no cloud
    latents: bool = False


def _probe_picture(
    folder: Path, path: Path, model: Model, options: RunOptions, extras: Extras
) -> None:
    image = images.read_image(path, upright=True)
    rgb, lvp = both_maps(model, image, path.name, options, path)
    layers = sort_layers(rgb, lvp)
    about = {"format": 1, "image": path.name, "model": model.identity, "kind": model.kind}
    about |= {"larger": rgb.larger, "resize": options.resize, "precision": options.precision}
    about |= {"rgb_layer": layers.rgb_layer, "software": software()}
    features = features_of(model, image, options) if extras.latents else {}
    if features:
        about["cka"] = features.pop("cka")
    write_atomically(folder / _MARK, json.dumps(about, indent=1).encode())
    arrays = {"rgb": rgb, "lvp": lvp, "layer1": layers.glass, "layer2": layers.background}
    for name, each in arrays.items():
        _save(folder / f"{name}.npy", each.values)
    _save(folder / "ambiguity.npy", layers.ambiguity)
    shared = display_range(np.stack([layers.glass.values, layers.background.values]))
    panels = {
        "Image": image,
        "Depth from RGB": coloured(unit(rgb.disparity())),
        "Depth from LVP": coloured(unit(lvp.disparity())),
        "Ambiguous (a guess)": np.where(layers.ambiguous[..., None], image, image // 5),
        "Layer 1 (a guess)": coloured(unit(layers.glass.values, shared)),
        "Layer 2 (a guess)": coloured(unit(layers.background.values, shared)),
    }
    _save(folder / "side-by-side.png", side_by_side(panels))
    if features:
        _save(folder / "latents.png", side_by_side(features, across=2, depth_bar=False))
    if extras.fov:
        write_atomically(folder / "layers.ply", point_cloud(image, layers, extras.fov))


def probe_pictures(
    pictures: dict[str, Path], out: Path, model: Model, options: RunOptions, extras: Extras
) -> None:
    """A picture that cannot be read is reported after the others are done."""
    print(
        f"{model.name}: {(4 if extras.latents else 2) * len(pictures):,} passes to run",
        file=sys.stderr,
    )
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


def depth_streams(
    frames: Iterable[tuple[Array, Sequence[DepthMap]]], side: int = 480
) -> Iterator[Array]:
    """Each frame beside its RGB and LVP depth."""
    streams = {"Depth from RGB": video.SteadyColours(), "Depth from LVP": video.SteadyColours()}
    for image, maps in frames:
        panels = {
            title: coloured(steady(each))
            for (title, steady), each in zip(streams.items(), maps, strict=True)
        }
        yield side_by_side({"Video": image, **panels}, side)


def probe_video(clip: video.Clip, out: Path, model: Model, options: RunOptions) -> Path:
    passes = f"{2 * clip.frames:,} passes" if clip.frames else "2 passes a frame"
    print(f"{model.name}: {passes} to run", file=sys.stderr)
    frames = (
        (image, both_maps(model, image, f"{clip.path.name}, frame {number}", options))
        for number, image in enumerate(tqdm(clip, model.name, clip.frames, unit="frame"))
    )
    out.mkdir(parents=True, exist_ok=True)
    target = out / f"{clip.path.stem}-depths.mp4"
    video.write_video(target, depth_streams(frames), clip.rate)
    return target


def write_conditions(
    path: Path, out: Path, model: Model, options: RunOptions, side: int
) -> dict[str, Array]:
    image = images.read_image(path, upright=True)
    maps = both_maps(model, image, path.name, options, path)
    size = image.shape[1], image.shape[0]
    conditions = {
        p: controlnet.condition(m, size, side) for p, m in zip(("rgb", "lvp"), maps, strict=True)
    }
    for prompt, depth in conditions.items():
        _save(out / f"{path.stem}-{prompt}-condition.png", depth)
    return conditions


def write_generated(
    stem: Path,
    conditions: dict[str, Array],
    texts: Sequence[str],
    generate: Callable[[Array, str], Array],
) -> None:
    """Every text on both conditions, so that a difference is due to the depth alone."""
    for number, text in enumerate(texts, 1):
        for prompt, depth in conditions.items():
            _save(stem.with_name(f"{stem.name}-{prompt}-text{number}.png"), generate(depth, text))
