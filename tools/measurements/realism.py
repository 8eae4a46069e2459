"""How far is each rendered set from photographs, as frozen DINOv2 features see them?

    python tools/measurements/realism.py gdd-pairs:PATH

It writes a row for each picture to `data/measured/realism`, which the book reads. Both sets give
the same number of scenes. Nothing that is trained here is kept.
"""

import sys

import cv2
import numpy as np
import pandas as pd
import torch
from shared import store_tables
from transformers import AutoModel

from mdnb.datasets import load_dataset
from mdnb.io.images import read_image
from mdnb.models.finder import BACKBONE, REVISION

SETS, SCENES = ("glassrooms", "glassrooms2"), 48
SIZE, GRID, BLOCKS = (448, 336), (32, 24), (6, 9, 12)
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
RIDGE = 0.1  # times the number of rows, on features of unit variance


@torch.inference_mode()
def features(network, sample):
    """Of the whole picture, and of each patch. All are given one shape, so that it is no clue."""
    pixels = cv2.resize(read_image(sample.image), SIZE, interpolation=cv2.INTER_AREA) / 255
    batch = torch.tensor((pixels - MEAN) / DEVIATION, dtype=torch.float32).permute(2, 0, 1)[None]
    states = network(batch, output_hidden_states=True).hidden_states
    states = [network.layernorm(states[block])[0].numpy() for block in BLOCKS]
    whole = np.r_[states[-1][0], states[-1][1:].mean(axis=0)]
    return whole, np.hstack(states)[1:]


def ridge(inputs, targets):
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    scaled = (inputs - mean) / deviation
    gram = (scaled.T @ scaled).astype(float) + RIDGE * len(scaled) * np.eye(len(mean))
    weights = np.linalg.solve(gram, scaled.T @ (targets - targets.mean()).astype(np.float32))
    return lambda new: (new - mean) / deviation @ weights + targets.mean()


def held_out_scores(renders, photos):
    """Eight folds. A score above 0 calls the picture a render."""
    inputs, is_render = np.r_[renders, photos], np.repeat([1, -1], [len(renders), len(photos)])
    scores, folds = np.zeros(len(inputs)), np.arange(len(inputs)) % 8
    for fold in range(8):
        fitted = ridge(inputs[folds != fold], is_render[folds != fold])
        scores[folds == fold] = fitted(inputs[folds == fold])
    return pd.DataFrame({"rendered": (is_render > 0).astype(int), "score": scores})


def glass_share(sample):
    return cv2.resize(sample.glass().astype(np.float32), GRID, interpolation=cv2.INTER_AREA).ravel()


def iou(shares, truth):
    found = cv2.resize(shares.reshape(GRID[::-1]), truth.shape[::-1]) > 0.5
    return 100 * (found & truth).sum() / (found | truth).sum()


def main(photographs):
    network = AutoModel.from_pretrained(BACKBONE, revision=REVISION).eval()
    photos = load_dataset(photographs).samples
    of_photos = [features(network, photo) for photo in photos]
    classified, finders = [], {}
    for name in SETS:
        scenes = load_dataset(name, SCENES).samples
        shots = [*scenes, *(scene.without_glass() for scene in scenes)]
        whole, patches = zip(*(features(network, shot) for shot in shots), strict=True)
        scores = held_out_scores(whole[:SCENES], [each for each, _ in of_photos[:SCENES]])
        images = [sample.name for sample in (*scenes, *photos[:SCENES])]
        classified.append(scores.assign(set=name, image=images))
        for trained_on, count in {"scenes and twins": len(shots), "scenes alone": SCENES}.items():
            shares = np.concatenate([glass_share(shot) for shot in shots[:count]])
            finders[name, trained_on] = ridge(np.concatenate(patches[:count]), shares)
    found = []
    for photo, (_, patches) in zip(photos, of_photos, strict=True):
        truth = photo.glass()
        for (name, trained_on), finder in finders.items():
            scores = iou(finder(patches), truth), 100 * truth.mean()
            found.append((name, trained_on, photo.name, *scores))
    found = pd.DataFrame(found, columns=["set", "trained_on", "image", "iou", "all_glass"])
    tables = {"classifier": pd.concat(classified), "finder": found}
    store_tables("realism", tables, backbone=f"{BACKBONE}@{REVISION}")


if __name__ == "__main__":
    main(sys.argv[1])
