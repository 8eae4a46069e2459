"""Sort a dataset's images into groups, so that any score can be split by them."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from mdnb.core.errors import MdnbError, some, unknown, warn
from mdnb.datasets.sample import Dataset, Sample
from mdnb.io.files import folded

ALL, UNKNOWN = "all", "unknown"
_AREAS = ["no glass", *(f"{low} to {low + 25}% glass" for low in range(0, 100, 25))]


def _area(sample: Sample) -> str:
    if not sample.mask:
        return ""
    share = sample.glass().mean()
    return _AREAS[min(4, 1 + int(4 * share)) if share else 0]


def _spaced(text: str) -> str:
    """Without the differences of spacing and stored accents that a reader does not see."""
    return " ".join(folded(text).split())


def _plain(text: str) -> str:
    return _spaced(text).casefold()


def _table(path: Path) -> list[list[str]]:
    """Its rows from the header on. That is the first with a cell `image`, below any title."""
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
        for start, line in enumerate(lines):
            for delimiter in ",;\t|":
                read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
                header = [_plain(cell) for cell in next(read([line]))]
                if "image" in header and len(header) > 1:
                    return [header, *read(lines[start + 1 :], strict=True)]
    except (OSError, ValueError, csv.Error) as error:
        raise MdnbError(f"Cannot read {path} as a UTF-8 CSV file: {error}") from error
    raise MdnbError(f"{path} has no header row with a column `image` and a column of groups.")


def _read_column(path: Path, column: str) -> Iterator[tuple[str, str]]:
    """Each row's image, and its text in `column`."""
    header, *rows = _table(path)
    if _plain(column) not in header:
        raise unknown(f"column of {path.name}", column, header)
    if header.count(_plain(column)) > 1 or header.count("image") > 1:
        raise MdnbError(f"{path.name} has the column image or {column} twice. Rename one.")
    for row in rows:
        if any(map(str.strip, row[len(header) :])):
            raise MdnbError(f"{path.name} has more cells than columns in {row}. Quote its text.")
        cells = dict(zip(header, row, strict=False))
        yield cells.get("image", ""), cells.get(_plain(column), "")


def _from_file(dataset: Dataset, path: Path, column: str) -> dict[str, str]:
    names, found = {_spaced(s.name): s.name for s in dataset.samples}, dict[str, str]()
    first_spelling: dict[str, str] = {}
    for image, text in _read_column(path, column):
        group = first_spelling.setdefault(_plain(text), _spaced(text))
        file = PurePosixPath(_spaced(image).replace("\\", "/"))
        # Where stems repeat, an image is named by its path.
        spellings = str(file), "__".join((*file.parts[:-1], file.stem)), file.stem
        name = next((names[each] for each in spellings if each in names), None)
        if name and found.setdefault(name, group) != group:
            raise MdnbError(f"{path.name} puts {name} in both {found[name]!r} and {group!r}.")
    return found


def groups_of(dataset: Dataset, by: str) -> dict[str, list[str]]:
    """The images of each group. `by` is `kind`, `area` or `FILE.csv:COLUMN`."""
    file, _, column = by.rpartition(":")
    if by == "kind":
        labels, source = {s.name: s.group for s in dataset.samples}, "a kind of scene"
    elif by == "area":
        labels, source = {s.name: _area(s) for s in dataset.samples}, "a glass mask"
    elif file:
        labels = _from_file(dataset, Path(file).expanduser(), column)
        source = f"a {column} in {file}"
    else:
        raise unknown("way to split", by, ["kind", "area"], ", or FILE.csv:COLUMN")
    if ALL in labels.values():
        raise MdnbError(f"A group cannot be called {ALL!r}, which stands for the whole dataset.")
    lacking = [sample.name for sample in dataset.samples if not labels.get(sample.name)]
    if len(lacking) == len(dataset.samples):
        raise MdnbError(f"No image of {dataset.name} has {source}: {some(lacking, 3)}.")
    if lacking:
        warn(f"{len(lacking)} images lack {source}, and are grouped as {UNKNOWN}: {some(lacking)}.")
    groups = defaultdict(list)
    for sample in dataset.samples:
        groups[labels.get(sample.name) or UNKNOWN].append(sample.name)
    return dict(sorted(groups.items(), key=lambda item: (item[0] != _AREAS[0], item[0])))
