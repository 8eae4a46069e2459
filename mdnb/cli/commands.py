"""One function for each command. Each imports only what it needs, and may return an exit code."""

import sys
from argparse import Namespace
from collections import Counter
from dataclasses import fields
from typing import Any

from mdnb.errors import MdnbError, some, warn
from mdnb.models import model
from mdnb.models.base import Model
from mdnb.options import RunOptions

_SCORING = ("limit", "controls", "masks", "assignment", "align", "crop")
_RUNNING = tuple(field.name for field in fields(RunOptions))


def _note(text: str) -> None:
    print(text, file=sys.stderr)


def _picked(given: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(given, name) for name in names if name in given}


def _one_model(given: Namespace) -> tuple[Model, RunOptions]:
    options = RunOptions(**_picked(given, _RUNNING))
    if len(options.runtimes) > 1:
        raise MdnbError("This command runs on one device; only eval and build take several.")
    return model(
        given.model, larger=given.larger, trust_remote_code=given.trust_remote_code
    ), options


def _print_scores(given: Namespace, models: Any, prompts: Any) -> int:
    from mdnb import evaluation, formats

    settings = _picked(given, (*_SCORING, *_RUNNING, "larger", "trust_remote_code"))
    table = evaluation.evaluate(models, given.dataset, prompts=prompts, **settings)
    for note in table.attrs["notes"]:
        _note(note)
    print(formats.render(table, given.format))
    return _report(table.attrs["failures"])


def _report(failures: dict[str, str]) -> int:
    if failures:
        _note(f"error: {some(list(failures))} failed, for the reasons above. The rest finished.")
    return int(bool(failures))


def evaluate(given: Namespace) -> int:
    return _print_scores(given, given.model or "dpt", given.prompt or ("rgb", "lvp"))


def score(given: Namespace) -> int:
    from mdnb.models import saved_maps
    from mdnb.models.saved import SavedMaps
    from mdnb.prompts import Prompt

    folders = dict(given.maps)
    if len(folders) < len(given.maps) or "rgb" not in folders:
        raise MdnbError("Give --maps rgb=DIR, and each other prompt's folder once.")
    saved = saved_maps(given.name, SavedMaps(folders), given.larger)
    # The maps are made already, so a prompt is only a label here and may have any name.
    labels = [
        Prompt(name, {"source": name}, lambda image: image) for name in folders if name != "rgb"
    ]
    return _print_scores(given, saved, labels)


def build(given: Namespace) -> int:
    from mdnb.book.builder import Request, build_book

    shared = _picked(given, ("limit", "larger", "trust_remote_code", *_RUNNING))
    request = Request(
        given.model or [], given.dataset or [], given.chapter or [], shared, dict(given.set or [])
    )
    failures = build_book(request, given.out, given.notebooks)
    print(given.out / "index.html")
    return _report(failures)


def notebooks(given: Namespace) -> int:
    from mdnb.book.execution import copy_notebooks, open_lab

    _note(f"Copied {copy_notebooks(given.out)} notebooks to {given.out}; none was overwritten.")
    return open_lab(given.out) if given.open else 0


def probe(given: Namespace) -> None:
    from mdnb.apps import outputs, pointcloud, video
    from mdnb.layering import RELIABILITY

    depth_model, options = _one_model(given)
    if given.source.suffix.lower() in video.SUFFIXES and not given.source.is_dir():
        if given.ply or given.latents:
            raise MdnbError("--ply and --latents work on pictures, not on video.")
        clip = video.Clip(given.source, given.stride, given.limit)
        print(outputs.probe_video(clip, given.out, depth_model, options))
        return
    pictures = dict(
        list(outputs.find_pictures(given.source).items())[:: given.stride][: given.limit]
    )
    extras = outputs.Extras(given.fov if given.ply else None, given.latents)
    outputs.probe_pictures(pictures, given.out, depth_model, options, extras)
    _note(RELIABILITY)
    if given.ply:
        _note(f"Point clouds assume a {pointcloud.assumptions(given.fov)}.")
    print("\n".join(str(given.out / name / "side-by-side.png") for name in pictures))


def generate(given: Namespace) -> None:
    from mdnb.apps import controlnet, outputs

    depth_model, options = _one_model(given)
    conditions = outputs.write_conditions(given.source, given.out, depth_model, options, given.side)
    if not given.conditions_only:
        weights = given.base or controlnet.BASE, given.controlnet or controlnet.CONTROLNET
        draw = controlnet.generator(*weights, given.steps, given.seed, given.device)
        outputs.write_generated(
            given.out / given.source.stem, conditions, given.text or controlnet.TEXTS, draw
        )
    print(given.out)


def _describe(dataset: Any) -> str:
    subsets = Counter(pair.subset for sample in dataset.samples for pair in sample.pairs)
    text = f"{dataset.name}: {len(dataset.samples):,} images"
    if subsets:
        text += f", {subsets.total():,} pairs"
    if dataset.two_layers:
        text += f" ({subsets['same']:,} Same, {subsets['reverse']:,} Reverse, "
        text += f"{dataset.unsure} unsure left out)"
    return text


def data_fetch(given: Namespace) -> None:
    from mdnb.datasets import load_dataset

    print(_describe(load_dataset(given.dataset)))


def data_check(given: Namespace) -> int:
    from mdnb.datasets import read_dataset
    from mdnb.datasets.check import find_problems, rotated_images

    dataset = read_dataset(given.dataset)
    problems = find_problems(dataset)
    if rotated := rotated_images(dataset):
        warn(f"{some(rotated)}: EXIF rotation is ignored; points must be in the stored frame.")
    print("\n".join([*problems, f"{_describe(dataset)}; problems: {len(problems)}"]))
    return int(bool(problems))


def data_export(given: Namespace) -> None:
    from mdnb.datasets import load_dataset
    from mdnb.export import export_images

    parts: list[Any] = []
    if given.book:
        from mdnb.book.builder import Request, needed_images

        parts += needed_images(Request([], [given.dataset], [], {"limit": given.limit}, {}))
    if given.prompt or not given.book:
        parts.append((load_dataset(given.dataset, given.limit), given.prompt or ["rgb", "lvp"]))
    _note(f"Wrote {export_images(parts, given.out, given.resize):,} images.")
    print(given.out)


def data_render(given: Namespace) -> None:
    from mdnb.render.sets import Settings, render

    scenes = given.scenes or {"rooms": 48, "cues": 4, "walk": 1}[given.part]
    twins = given.part == "rooms" and not given.no_twins
    size = given.width, given.width * 3 // 4
    render(given.out, given.part, scenes, Settings(given.seed, size, given.samples, twins))
    print(given.out)


def models_list(_: Namespace) -> None:
    from mdnb.formats import columns
    from mdnb.models.catalog import CATALOG, needs

    rows = [
        [name, f"{e.millions:,.0f} M", e.kind, e.verified, e.licence, needs(e)]
        for name, e in CATALOG.items()
    ]
    print(columns([["name", "size", "output", "verified", "licence", "needs"], *rows]))


def models_check(given: Namespace) -> int:
    from mdnb.models.check import check_model

    failed = False
    for finding in check_model(*_one_model(given)):
        print(
            f"{'ok' if finding.passed else 'FAILED':6}  {finding.check:9}  {finding.detail}",
            flush=True,
        )
        failed |= not finding.passed
    return int(failed)
