"""The paper's 19 models, and some newer ones. A new built-in model is one row here."""

from dataclasses import dataclass

from mdnb.core.depthmap import Kind


@dataclass(frozen=True)
class Entry:
    repository: str
    kind: Kind
    millions: float  # of parameters
    licence: str
    adapter: str = "transformer"
    revision: str | None = None
    verified: str = "architecture only"
    family: str = ""


_NON_COMMERCIAL = "CC BY-NC 4.0 (non-commercial)"
_REAL, _READ = "real weights", "read against its source"
CATALOG = {
    "dpt": Entry(
        "Intel/dpt-large",
        "disparity",
        341.9,
        "MIT",
        revision="bc15f29aa3a80d532f2ed650b5e16ac48d8958f9",
        verified=_REAL,
    ),
    "zoedepth": Entry(
        "Intel/zoedepth-nyu-kitti",
        "metres",
        345.1,
        "MIT",
        revision="f364d4c7936e91f465abba182208dd68142bf0ca",
        verified=_REAL,
    ),
    "depth-pro": Entry("apple/DepthPro-hf", "metres", 952, "Apple's terms (may be non-commercial)"),
    "marigold": Entry("prs-eth/marigold-depth-v1-1", "depth", 1300, "RAIL++-M", "marigold"),
    "geowizard": Entry("lemonaddie/geowizard", "depth", 900, "CC BY 4.0", "saved", verified=_READ),
    "unidepth-v2-l": Entry(
        "lpiccinelli/unidepth-v2-vitl14", "metres", 350, _NON_COMMERCIAL, "makers", verified=_READ
    ),
    "unik3d-l": Entry(
        "lpiccinelli/unik3d-vitl",
        "metres",
        360,
        "CC BY-NC or BY-NC-SA 4.0 (non-commercial)",
        "makers",
        verified=_READ,
    ),
}
_FAMILIES: dict[str, tuple[str, Kind]] = {
    "dav1": ("LiheYoung/depth-anything-{size}-hf", "disparity"),
    "dav2": ("depth-anything/Depth-Anything-V2-{Size}-hf", "disparity"),
    "dav2-i": ("depth-anything/Depth-Anything-V2-Metric-Indoor-{Size}-hf", "metres"),
    "dav2-o": ("depth-anything/Depth-Anything-V2-Metric-Outdoor-{Size}-hf", "metres"),
}
CATALOG |= {
    f"{family}-{size[0]}": Entry(
        repository.format(size=size, Size=size.title()),
        kind,
        millions,
        ("Apache-2.0" if family == "dav1" or size == "small" else _NON_COMMERCIAL)
        + (", assumed" if kind == "metres" else ""),
        family=family,
    )
    for family, (repository, kind) in _FAMILIES.items()
    for size, millions in (("small", 24.8), ("base", 97.5), ("large", 335.3))
}
# These are not in the paper. The size of a TIPSv2 model is that of its backbone.
NEWER = {
    f"tipsv2-{size}": Entry(
        f"google/tipsv2-{size}14-dpt", "metres", millions, "Apache-2.0", verified=_READ
    )
    for size, millions in (("b", 86), ("l", 303), ("so400m", 412), ("g", 1100))
}
NEWER["distill-any-depth-l"] = Entry(
    "xingyang1/Distill-Any-Depth-Large-hf",
    "disparity",
    335.3,
    "unconfirmed (may be non-commercial)",
)
CATALOG |= NEWER

MAKERS = {
    "lpiccinelli/unidepth-v2-vitl14": ("unidepth", "UniDepthV2", "lpiccinelli-eth/UniDepth"),
    "lpiccinelli/unik3d-vitl": ("unik3d", "UniK3D", "lpiccinelli-eth/UniK3D"),
}
