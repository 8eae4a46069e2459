"""Train the glass finder's head, and write it to `data/finder`. Its model card has the command."""

import argparse
import json
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import finder_pictures as pictures
import numpy as np
import torch
from measure import write_about
from safetensors.torch import save_file
from torch.nn.functional import avg_pool2d
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from tqdm import tqdm

from mdnb.io.files import slug
from mdnb.models.base import Runtime
from mdnb.models.finder import HEAD
from mdnb.models.findernet import CELLS, GRID, Backbone, new_head

SEED, BATCH, COMPONENTS = 0, 8, 384
VARIATIONS, COMPOSITES = 3, 240
WALL_WEIGHT = 0.5


def names_in(folder):
    return sorted(file.stem for file in folder.glob("**/images/*.jpg"))


def record_of(folder):
    record = json.loads((folder / "render.json").read_bytes())
    return {"recipe": record["recipe"], "pictures": len(names_in(folder))}


def sources(nyu, frames, photographs, renders):
    """For each picture its set, its name, a function that gives it, and its variations."""
    for number in frames:
        room = pictures.nyu_frame(nyu, number)
        variations = VARIATIONS if (room.opening == 1).mean() > 0.02 else 1
        yield "nyu", f"nyu {number}", lambda room=room: [room], variations
    for name, photograph in photographs.items():
        yield "open", f"open {name}", lambda photograph=photograph: [photograph], VARIATIONS
    for number in range(COMPOSITES):
        make = partial(composite, nyu, frames, photographs, number)
        yield "composites", f"composite {number}", make, 1
    for folder in renders:
        part = record_of(folder)["recipe"]["part"]
        for name in names_in(folder):
            yield (
                part,
                f"{folder.name} {name}",
                partial(pictures.rendered, folder, name),
                VARIATIONS,
            )


def composite(nyu, frames, photographs, number):
    """Two in three panes stand in a room. The others are windows onto another picture."""
    rng = np.random.default_rng([SEED, number])
    room, reflected, other = (pictures.nyu_frame(nyu, n) for n in rng.choice(frames, 3))
    outside = photographs[rng.choice(sorted(photographs))]
    behind = (room, room, room, room, other, outside)[number % 6]
    return [pictures.with_pane(room, behind, reflected, rng)]


def example_of(picture, name, variation, backbone):
    """Its features, and its opening in the head's cells. A scene and its twin vary alike."""
    picture = pictures.varied(picture, np.random.default_rng([SEED, variation, *name.encode()]))
    cells = tuple(CELLS * side for side in GRID)
    opening = cv2.resize(picture.opening, cells, interpolation=cv2.INTER_AREA)
    return backbone(picture.pixels).half(), torch.tensor(opening)[None], picture.is_empty


def examples_of(sources, cache):
    """By set. Features take most of the time, so they are kept in `cache` for another run."""
    cache.mkdir(parents=True, exist_ok=True)
    backbone, examples = Backbone(Runtime("cpu")), defaultdict(list)
    for group, name, load, variations in tqdm(sources, "Features", unit="picture"):
        if not (file := cache / f"{slug(name)}-{slug(name[-20:])}.pt").exists():
            made = [example_of(p, name, v, backbone) for p in load() for v in range(variations)]
            torch.save(made, file)
        examples[group] += torch.load(file, mmap=True)
    return examples


def principal_axes(examples):
    """The features' mean, and a half-whitened projection, on which training is quick."""
    patches = [features.flatten(1).T for features, _, _ in examples]
    rows = torch.cat([each[torch.randint(len(each), (16,))] for each in patches]).float()
    variances, axes = (each[..., -COMPONENTS:] for each in torch.linalg.eigh(rows.T.cov()))
    return rows.mean(dim=0), axes / variances**0.25 / variances.sqrt().mean().sqrt()


def _mean_loss(logits, answer, weight):
    return cross_entropy(logits, answer, weight, reduction="sum") / weight.sum().clamp(min=1)


def mask_loss(logits, opening, _):
    return _mean_loss(logits, opening.nan_to_num(), 1.0 * ~opening.isnan())


def evidence_loss(logits, opening, is_empty):
    """It is asked about openings and about pictures without glass, but not the walls around it."""
    known, inside = (avg_pool2d(x, CELLS) for x in (1.0 * ~opening.isnan(), opening.nan_to_num()))
    has_glass = 1.0 * (~is_empty[:, None, None, None] & (inside.amax((2, 3), keepdim=True) > 0))
    weight = known * (inside + WALL_WEIGHT * (1 - inside) * (1 - has_glass))
    return _mean_loss(logits, has_glass.expand_as(inside), weight)


def fit(branch, loss_of, examples, steps):
    optimiser = torch.optim.AdamW(branch.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps)
    drawn = torch.utils.data.RandomSampler(examples, num_samples=BATCH * steps)
    for features, *truth in tqdm(torch.utils.data.DataLoader(examples, BATCH, sampler=drawn)):
        optimiser.zero_grad()
        loss_of(branch(features.float().permute(0, 3, 1, 2)), *truth).backward()
        optimiser.step()
        schedule.step()


def has_glass(example):
    _, opening, is_empty = example
    return not is_empty and opening.nan_to_num().mean() > 0.01


def train(examples):
    """A set that is listed twice is drawn twice as often. Returns the head's weights."""
    torch.manual_seed(SEED)
    mean, axes = principal_axes([each for group in examples.values() for each in group])
    nyu, others, composites, shops, rooms = (
        [
            (((x.permute(1, 2, 0).float() - mean) @ axes).half(), *rest)
            for x, *rest in examples[name]
        ]
        for name in ("nyu", "open", "composites", "train", "rooms")
    )
    head = new_head(COMPONENTS).to(memory_format=torch.channels_last)
    opaque = [room for room in nyu if not has_glass(room)]
    fit(head["where"], mask_loss, list(filter(has_glass, 2 * shops + rooms + composites)), 700)
    fit(head["windows"], mask_loss, nyu + others, 500)
    fit(
        head["evidence"],
        evidence_loss,
        2 * (shops + opaque + composites) + rooms + 4 * others,
        1500,
    )

    weights = head.state_dict()
    for name in head:  # the projection becomes part of each first layer
        folded = weights[f"{name}.1.weight"].flatten(1) @ axes.T
        weights[f"{name}.1.weight"] = folded[..., None, None]
        weights[f"{name}.1.bias"] = weights[f"{name}.1.bias"] - folded @ mean
    return weights


def main(nyu, nyu_test, coco, wallpapers, cache, renders):
    for folder in renders:
        recipe = record_of(folder)["recipe"]
        if recipe["part"] != "train" and recipe["seed"] == 0:
            sys.exit(f"{folder} holds scenes that the book scores.")
    frames = pictures.nyu_part(nyu_test, "train")
    photographs = pictures.coco_photographs(coco) | pictures.other_photographs(wallpapers)
    weights = train(examples_of(sources(nyu, frames, photographs, renders), cache))
    save_file({name: each.half().contiguous() for name, each in weights.items()}, HEAD)
    data = {"renders": list(map(record_of, renders)), "nyu_frames": len(frames)}
    write_about(HEAD.parent, seed=SEED, **data, photographs=list(photographs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--nyu", "--nyu-test", "--coco", "--wallpapers", "--cache"):
        parser.add_argument(flag, type=Path, required=True)
    parser.add_argument("renders", nargs="+", type=Path)
    main(**vars(parser.parse_args()))
