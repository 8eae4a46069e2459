"""Train the glass finder's head, and write it to `data/finder`. Its model card has the command."""

import argparse
import json
import sys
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

SEED, EPOCHS, BATCH = 0, 6, 8
VARIATIONS, COMPOSITES = 3, 240
WALL_WEIGHT = 0.5


def names_in(folder):
    return sorted(file.stem for file in folder.glob("**/images/*.jpg"))


def record_of(folder):
    record = json.loads((folder / "render.json").read_bytes())
    return {"recipe": record["recipe"], "pictures": len(names_in(folder))}


def sources(nyu, frames, photographs, renders):
    """For each picture its name, a function that gives it, and how many variations it gets."""
    for number in frames:
        room = pictures.nyu_frame(nyu, number)
        has_window = np.nanmean(room.opening) > 0.02
        yield f"nyu {number}", lambda room=room: [room], VARIATIONS if has_window else 1
    for name, photograph in photographs.items():
        yield f"open {name}", lambda photograph=photograph: [photograph], VARIATIONS
    for number in range(COMPOSITES):
        yield f"composite {number}", partial(composite, nyu, frames, photographs, number), 1
    for folder in renders:
        for name in names_in(folder):
            yield f"{folder.name} {name}", partial(pictures.rendered, folder, name), VARIATIONS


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
    """Features take most of the time, so they are kept in `cache` for another run."""
    cache.mkdir(parents=True, exist_ok=True)
    backbone, examples = Backbone(Runtime("cpu")), []
    for name, load, variations in tqdm(sources, "Features", unit="picture"):
        if not (file := cache / f"{slug(name)}-{slug(name[-20:])}.pt").exists():
            made = [example_of(p, name, v, backbone) for p in load() for v in range(variations)]
            torch.save(made, file)
        examples += torch.load(file, mmap=True)
    return examples


def _mean_loss(logits, answer, weight):
    return cross_entropy(logits, answer, weight, reduction="sum") / weight.sum().clamp(min=1)


def loss_of(head, features, opening, is_empty):
    """`where` is not asked about empty openings, nor `evidence` about the walls around glass."""
    known, opening = ~opening.isnan(), opening.nan_to_num()
    is_empty = is_empty[:, None, None, None].float()
    where, evidence = head(features.float())
    loss = _mean_loss(where, opening, known * (1 - is_empty * opening))
    inside, known = avg_pool2d(opening, CELLS), avg_pool2d(known.float(), CELLS)
    has_glass = (1 - is_empty) * (inside.amax((2, 3), keepdim=True) > 0)
    weight = known * (inside + WALL_WEIGHT * (1 - inside) * (1 - has_glass))
    return loss + _mean_loss(evidence, has_glass.expand_as(inside), weight)


def train(examples):
    torch.manual_seed(SEED)
    head, batches = new_head(), torch.utils.data.DataLoader(examples, BATCH, shuffle=True)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, EPOCHS * len(batches))
    for _ in tqdm(range(EPOCHS), "Training", unit="epoch"):
        for batch in batches:
            optimiser.zero_grad()
            loss_of(head, *batch).backward()
            optimiser.step()
            schedule.step()
    return head.eval()


def main(nyu, nyu_test, coco, wallpapers, cache, renders):
    for folder in renders:
        recipe = record_of(folder)["recipe"]
        if recipe["part"] != "train" and recipe["seed"] == 0:
            sys.exit(f"{folder} holds scenes that the book scores.")
    frames = pictures.nyu_part(nyu_test, "train")
    photographs = pictures.coco_photographs(coco) | pictures.other_photographs(wallpapers)
    head = train(examples_of(sources(nyu, frames, photographs, renders), cache))
    save_file({name: each.half().contiguous() for name, each in head.state_dict().items()}, HEAD)
    data = {"renders": list(map(record_of, renders)), "nyu_frames": len(frames)}
    write_about(HEAD.parent, seed=SEED, **data, photographs=list(photographs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--nyu", "--nyu-test", "--coco", "--wallpapers", "--cache"):
        parser.add_argument(flag, type=Path, required=True)
    parser.add_argument("renders", nargs="+", type=Path)
    main(**vars(parser.parse_args()))
