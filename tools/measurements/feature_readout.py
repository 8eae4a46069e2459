"""Read both layers out of a frozen model's features, block by block, on held-out scenes.

    python tools/measurements/feature_readout.py dpt

It takes any model that runs through transformers, and writes a row for each scene, block and
control to `data/measured/readout`, which the book reads. Nothing that is trained here is kept.
"""

import sys

import cv2
import numpy as np
import pandas as pd
import torch
from shared import store_tables
from tqdm import tqdm

import mdnb
from mdnb.core.depthmap import DepthMap
from mdnb.datasets import load_dataset
from mdnb.engine.features import token_grids
from mdnb.io.files import slug
from mdnb.io.images import read_image
from mdnb.models.base import Runtime

SCENES, FOLDS, EVERY = 50, 5, 3  # every third block is read
RIDGE = 0.1  # times the number of rows, on features of unit variance
PRECISION = "bfloat16"
FARTHEST = 100.0  # metres, for the sky


def features(predictor, shots, title):
    """By block, a (rows, columns, channels) array for each shot."""
    found = []
    for shot in tqdm(shots, title, unit="image"):
        grids = token_grids(predictor, read_image(shot.image, "640x480"))
        # A few tokens have a huge norm, which would decide the whole fit.
        found.append([np.float16(g / g.std(axis=2, keepdims=True)) for g in grids[::EVERY]])
    return {EVERY * index: block for index, block in enumerate(zip(*found, strict=True))}


def position(shape):
    """Every product of row and column, up to the third power of each."""
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape), indexing="ij")
    return np.polynomial.polynomial.polyvander2d(rows, columns, (3, 3))


def training_rows(scene, grid):
    """The patches on glass, and each layer's nearness there. Both are centred, scene by scene."""
    size = grid.shape[1::-1]
    glass = cv2.resize(np.float32(scene.glass()), size, interpolation=cv2.INTER_AREA) > 0.9
    metres = np.dstack([layer.read(scene.size) for layer in scene.layers])
    nearness = -np.log(np.where(metres > 0, metres, FARTHEST), dtype=np.float32)
    x, y = np.float32(grid[glass]), cv2.resize(nearness, size, interpolation=cv2.INTER_AREA)[glass]
    return (x - x.mean(axis=0), (y - y.mean(axis=0)) / y.std(axis=0)) if len(x) > 1 else (x, 0 * y)


def held_out_scores(scenes, grids, shuffled=False):
    """Scenes come in rounds of all ten kinds, and each round is held out in turn."""
    by_scene = [training_rows(scene, grid) for scene, grid in zip(scenes, grids, strict=True)]
    x, y = map(np.concatenate, zip(*by_scene, strict=True))
    if shuffled:
        y = np.random.default_rng(0).permutation(y)
    fold_of = np.arange(len(scenes)) * FOLDS // len(scenes)
    folds = np.repeat(fold_of, [len(inputs) for inputs, _ in by_scene])
    sums = [
        (x[folds == f].T @ x[folds == f], x[folds == f].T @ y[folds == f]) for f in range(FOLDS)
    ]
    weights = []
    for fold in range(FOLDS):
        gram, moment = (sum(part) for part in zip(*sums[:fold], *sums[fold + 1 :], strict=True))
        weights.append(np.linalg.solve(gram + np.diag(RIDGE * gram.diagonal() + 1e-6), moment))
    for scene, grid, fold in zip(scenes, grids, fold_of, strict=True):
        maps = np.moveaxis(np.float32(grid @ weights[fold]), 2, 0)
        at = np.array([DepthMap(each, "disparity").at(scene.points, scene.size) for each in maps])
        right = np.sign(at[..., 0] - at[..., 1]) == np.array([p[2:] for p in scene.pairs]).T
        yield scene.name, *(100 * right.mean(axis=1)), 100 * right.all(axis=0).mean()


def main(spec):
    model, scenes = mdnb.model(spec), load_dataset("glassrooms2", SCENES).samples
    predictor = model.load(Runtime(precision=PRECISION))
    twins = [scene.without_glass() for scene in scenes]
    read = {"features": features(predictor, scenes, "Scenes")}
    read["twin"] = features(predictor, twins, "Twins")
    torch.manual_seed(0)
    network = predictor.network
    predictor.network = type(network)(network.config).to(network.device).eval()
    read["random network"] = features(predictor, scenes, "A random network")
    read["shuffled labels"] = read["features"]
    read["position"] = {0: [position(grid.shape[:2]) for grid in read["features"][0]]}

    rows = [
        (model.name, source, block, *scores)
        for source, blocks in read.items()
        for block, grids in blocks.items()
        for scores in held_out_scores(scenes, grids, shuffled=source == "shuffled labels")
    ]
    columns = ["model", "read_from", "block", "image", "sra1", "sra2", "ml_sra"]
    tables = {"rows": pd.DataFrame(rows, columns=columns)}
    store_tables(f"readout/{slug(model.name)}", tables, model=model.identity, precision=PRECISION)


if __name__ == "__main__":
    main(sys.argv[1])
