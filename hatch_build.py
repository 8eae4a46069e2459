"""Put the book inside the wheel. An editable install reads it from the checkout instead."""

import hashlib
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The first scenes in their seeded order, and those of the cue sweep. `make wheel` fails if the
# book or its explorer draws another.
DRAWN = (
    *("close-up-01", "curved-06", "framed-10", "frosted-01", "glassware-02", "marked-01"),
    *("reflecting-12", "three-panes-09", "two-panes-03", "frameless"),
    *("case-6", "partition-1", "railing-6", "window-1", "door-8", "shopfront-5"),
    *("partition-6", "railing-7", "window-2", "case-1", "door-5", "shopfront-7"),
)
# Datasets, each with a pattern for the folders of its prompts. The painted one is `paint`'s grey.
LEFT_OUT = [("glassrooms2", "*"), ("glassrooms", "frosted-*"), ("glassrooms", "painted-408fc664*")]


def undrawn_maps(data):
    """Small copies of maps that would take the wheel past 100 MB."""
    for dataset, prompts in LEFT_OUT:
        for picture in [*data.glob(f"{dataset}/images/*"), *data.glob(f"{dataset}/twins/*")]:
            if not picture.name.startswith(DRAWN):
                digest = hashlib.sha256(picture.read_bytes()).hexdigest()[:20]
                yield from data.glob(f"results/*/{prompts}/{digest}-*.png")


class Bundle(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            return
        root = Path(self.root)
        data = {file for file in root.glob("data/**/*") if file.is_file()}
        data -= set(undrawn_maps(root / "data"))
        names = [file.relative_to(root).as_posix() for file in sorted(data)]
        for name in ("_config.yml", "_toc.yml", "book", "notebooks", *names):
            build_data["force_include"][name] = f"mdnb/_bundle/{name}"
