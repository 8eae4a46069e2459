"""Train the glass finder's head, on renders alone, and write it to `data/finder`.

mdnb data render --part train --scenes 100 --width 448 --out renders
mdnb data render --seed 1 --scenes 30 --width 384 --samples 4 --out rooms
python tools/measurements/train_finder.py renders rooms
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from measure import write_about
from safetensors.torch import save_file
from torch.nn.functional import avg_pool2d
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from tqdm import tqdm

from mdnb.io.images import read_image
from mdnb.io.masks import read_mask
from mdnb.models.base import Runtime
from mdnb.models.finder import HEAD
from mdnb.models.findernet import CELLS, GRID, Backbone, new_head

SEED, VARIATIONS, EPOCHS, BATCH = 0, 3, 8, 8
WALL_WEIGHT = 0.5


def varied(pictures, mask, rng):
    """The same crop, mirroring and tone for each picture. Returns them with the mask's cells."""
    height, width = mask.shape
    rows, columns = (np.array([height, width]) * rng.uniform(0.7, 1, 2)).astype(int)
    top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
    window, way = np.s_[top : top + rows, left : left + columns], rng.choice([-1, 1])
    gamma, gains = rng.uniform(0.75, 1.35), rng.uniform(0.9, 1.1, 3)
    toned = [255 * gains * (picture[window][:, ::way] / 255) ** gamma for picture in pictures]
    cells = tuple(CELLS * side for side in GRID)
    shares = cv2.resize(np.float32(mask[window][:, ::way]), cells, interpolation=cv2.INTER_AREA)
    return [np.uint8(each.clip(0, 255)) for each in toned], torch.tensor(shares)[None]


def examples_of(folder, name, backbone, variation):
    """One variation of a scene and its twin, or of a trap: features, opening and answer."""
    rng = np.random.default_rng([SEED, variation, *name.encode()])
    if (trap := folder / f"traps/images/{name}.jpg").exists():
        files, opening = {trap: False}, folder / f"traps/lures/{name}.png"
    else:
        files = {folder / f"images/{name}.jpg": True, folder / f"twins/{name}-twin.jpg": False}
        opening = folder / f"masks/{name}.png"
    pictures, shares = varied(map(read_image, files), read_mask(opening), rng)
    return [
        (backbone(picture).cpu().bfloat16(), shares, torch.tensor(float(is_glass)))
        for picture, is_glass in zip(pictures, files.values(), strict=True)
    ]


def loss_of(head, features, opening, is_glass):
    """`where` learns from scenes with glass only. `evidence` is not asked about their walls."""
    has_glass, inside = is_glass > 0, avg_pool2d(opening, CELLS)
    evidence, answer = head["evidence"](features), is_glass[:, None, None, None].expand_as(inside)
    weight = inside + WALL_WEIGHT * (1 - inside) * (1 - answer)
    loss = cross_entropy(evidence, answer, weight, reduction="sum") / weight.sum()
    if has_glass.any():
        loss += cross_entropy(head["where"](features[has_glass]), opening[has_glass])
    return loss


def train(examples):
    torch.manual_seed(SEED)
    head, batches = new_head(), torch.utils.data.DataLoader(examples, BATCH, shuffle=True)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, EPOCHS * len(batches))
    for _ in tqdm(range(EPOCHS), "Training", unit="epoch"):
        for batch in batches:
            optimiser.zero_grad()
            with torch.autocast("cpu"):
                loss = loss_of(head, *batch)
            loss.backward()
            optimiser.step()
            schedule.step()
    return head.eval()


def names_in(folder):
    return sorted(file.stem for file in folder.glob("**/images/*.jpg"))


def record_of(folder):
    return json.loads((folder / "render.json").read_bytes()) | {"pictures": len(names_in(folder))}


def save(head, folders):
    HEAD.parent.mkdir(exist_ok=True)
    save_file({name: each.half() for name, each in head.state_dict().items()}, HEAD)
    write_about(HEAD.parent, seed=SEED, renders=[record_of(folder) for folder in folders])


def main(folders):
    for folder in folders:
        recipe = record_of(folder)["recipe"]
        if recipe["part"] != "train" and recipe["seed"] == 0:
            sys.exit(f"{folder} holds scenes that the book scores.")
    backbone, examples = Backbone(Runtime(precision="bfloat16")), []
    for folder in folders:
        for name in tqdm(names_in(folder), "Features", unit="scene"):
            for variation in range(VARIATIONS):
                examples += examples_of(folder, name, backbone, variation)
    save(train(examples), folders)


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])
