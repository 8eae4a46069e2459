"""The test set and the training split, in MD-3K's layout."""

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from tqdm import tqdm

from mdnb.io.files import write_atomically
from mdnb_tools.render.glassrooms2 import assets
from mdnb_tools.render.glassrooms2.scenes import KINDS, TRAPS
from mdnb_tools.render.glassrooms2.shots import Job, shoot
from mdnb_tools.render.output import Files, claim, write_annotations, write_files

SPLITS = ("test", "train")
_SWEPT_KIND = "frameless"
_SCENES_A_TRAP = 7.5
_LIBRARIES = ("mitsuba", "mitsuba-oidn", "numpy", "trimesh")


def jobs(split: str, scenes: int, seed: int, width: int, root: Path) -> list[Job]:
    """The scenes with glass, and then the traps. A scene does not depend on how many there are."""
    planned = []
    for stream, (kinds, count) in enumerate([(KINDS, scenes), (TRAPS, scenes / _SCENES_A_TRAP)]):
        for index in range(int(count)):
            round_, place = divmod(index, len(kinds))
            kind, side = kinds[place], (-1) ** (round_ + place)
            seeds = seed, SPLITS.index(split), stream, index
            sweep = split == "test" and kind == _SWEPT_KIND
            name = f"{kind}-{round_ + 1:02d}"
            planned.append(Job(name, kind, side, seeds, width, sweep, root))
    return planned


def _on_workers(waiting: Sequence[Job], scheduler: str) -> Iterator[Files]:
    """Workers return bytes, so they need the assets and no shared folder."""
    from mdnb.engine.cluster import client_of, next_finished

    with client_of(scheduler) as client:
        running = set(client.map(shoot, waiting, pure=False))
        while running:
            for future in next_finished(client, list(running)):
                running.remove(future)
                yield future.result()


def render(
    out: Path, split: str, scenes: int, seed: int, width: int, root: Path, scheduler: str | None
) -> None:
    """An interrupted run carries on where it stopped, and a larger `scenes` adds to a folder."""
    if not scheduler:
        assets.check_installed(root)
    recipe = {"format": 1, "set": "glassrooms2", "part": split, "seed": seed, "width": width}
    if claim(out, recipe):
        described = {"recipe": recipe, "versions": {name: version(name) for name in _LIBRARIES}}
        write_atomically(out / "render.json", f"{json.dumps(described, indent=1)}\n".encode())
    planned = jobs(split, scenes, seed, width, root)
    waiting = [job for job in planned if not (out / f"scenes/{job.name}.json").exists()]
    shot = _on_workers(waiting, scheduler) if scheduler else map(shoot, waiting)
    try:
        for files in tqdm(shot, f"Rendering {split}", len(waiting), unit="scene"):
            write_files(out, files)
    finally:
        records = sorted(out.glob("scenes/*.json"))
        write_annotations(out, {f.stem: json.loads(f.read_bytes())["pairs"] for f in records})
