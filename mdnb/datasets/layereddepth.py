"""LayeredDepth's parquet files, each unpacked once into images and arrays of tuples."""

import json
import posixpath
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mdnb.core.errors import MdnbError, require, some
from mdnb.datasets.sample import Dataset, Sample, stratified
from mdnb.datasets.tuples import Tuples, parse_tuples
from mdnb.io.archives import unpacked
from mdnb.io.files import slug, visible_files
from mdnb.io.fingerprints import Fingerprints
from mdnb.io.images import read_frame

_FORMAT = 1  # of an unpacked folder, and part of its name
_KEY, _IMAGE, _TUPLES = "__key__", "image.png", "tuples.json"


def _shards(path: Path, split: str) -> list[Path]:
    """A folder may hold both splits, so files that name the other one are passed over."""
    if path.is_file():
        return [path]
    other = "test" if split == "validation" else "validation"
    files = [file for file in visible_files(path) if file.endswith(".parquet")]
    chosen = [f for f in files if split in f and other not in posixpath.basename(f)]
    chosen = chosen or [file for file in files if other not in file]
    if not chosen:
        raise MdnbError(f"{path} holds no parquet file of LayeredDepth's {split} split.")
    return [path / file for file in chosen]


def _rows(shard: Path, columns: list[str]) -> Iterator[dict[str, Any]]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        with parquet.ParquetFile(shard, buffer_size=2**20, pre_buffer=False) as file:
            if missing := [name for name in columns if name not in file.schema_arrow.names]:
                raise MdnbError(f"it has no column {some(missing)}")
            batches, total = file.iter_batches(batch_size=1), file.metadata.num_rows
            for batch in tqdm(batches, f"Unpacking {shard.name}", total, unit="image", delay=2):
                yield from batch.select(columns).to_pylist()
    except arrow.ArrowException as error:
        raise MdnbError(f"it is not a whole parquet file ({error})") from error


def _write_row(row: dict[str, Any], name: str, folder: Path) -> Counter[str]:
    """Returns how many tuples were dropped, for each reason."""
    image = folder / f"{name}.png"
    content = row[_IMAGE].get("bytes") if isinstance(row[_IMAGE], dict) else row[_IMAGE]
    if image.exists():
        raise MdnbError("its key is used twice")
    if not isinstance(content, bytes):
        raise MdnbError(f"its {_IMAGE} holds no bytes")
    image.write_bytes(content)
    if _TUPLES not in row:
        return Counter()
    tuples, dropped = parse_tuples(row[_TUPLES], read_frame(image).stored_size)
    np.savez(folder / f"{name}.npz", **vars(tuples))
    return dropped


def _unpack(split: str, shard: Path, folder: Path) -> None:
    dropped = {}
    for row in _rows(shard, [_KEY, _IMAGE] if split == "test" else [_KEY, _IMAGE, _TUPLES]):
        key = posixpath.basename(str(row[_KEY]))
        # A submission names its files by this number, without leading zeros.
        name = slug(str(int(key)) if key.isdecimal() else key)
        try:
            dropped[name] = _write_row(row, name, folder)
        except MdnbError as error:
            raise MdnbError(f"image {key}: {error}") from error
    (folder / "dropped.json").write_text(json.dumps(dropped))


def _samples(
    folder: Path, split: str, fingerprints: Fingerprints
) -> Iterator[tuple[Sample, dict[str, int]]]:
    """Each with its counts of dropped tuples."""
    try:
        for name, dropped in json.loads((folder / "dropped.json").read_bytes()).items():
            image, tuples = folder / f"{name}.png", None
            if split != "test":
                with np.load(folder / f"{name}.npz", allow_pickle=False) as arrays:
                    tuples = Tuples(**arrays)
                upright = fingerprints.frame(image).shown(tuple(tuples.points.T))
                tuples = replace(tuples, points=np.column_stack(upright))
            yield Sample(name, image, fingerprints.size(image), tuples=tuples), dropped
    except (MdnbError, OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise MdnbError(
            f"{folder} cannot be read ({error}). Delete it to unpack afresh."
        ) from error


def read_layereddepth(split: str, name: str, path: Path) -> Dataset:
    """`split` is `validation`, or `test`, whose tuples are withheld."""
    fingerprints, problems = Fingerprints(path), []
    samples: dict[str, Sample] = {}
    losses: dict[str, Counter[str]] = defaultdict(Counter)
    for shard in _shards(path, split):
        folder = unpacked(shard, f"layereddepth-{split}-{_FORMAT}", partial(_unpack, split))
        for sample, dropped in _samples(folder, split, fingerprints):
            if samples.setdefault(sample.name, sample) is not sample:
                problems.append(f"{shard.name}: image {sample.name} is in another file too")
            for reason, count in dropped.items():
                losses[reason][sample.name] = count
    notes = [
        f"{counts.total():,} tuples have {reason}, and are left out: in {some(list(counts))}."
        for reason, counts in sorted(losses.items())
    ]
    return Dataset(name, stratified(samples.values()), fingerprints, problems=problems, notes=notes)
