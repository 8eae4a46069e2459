"""Names as people say them. Anything else, such as a user's model, keeps its own."""

from mdnb.models.catalog import CATALOG
from mdnb.report.formats import markdown_text

DATASETS = {
    "md3k": "MD-3K",
    "da2k": "DA-2K",
    "nyu": "NYUv2",
    "kitti": "KITTI",
    "eth3d": "ETH3D",
    "eth3d-two-view": "ETH3D's two-view frames",
    "middlebury": "Middlebury",
    "cleargrasp": "ClearGrasp",
    "glassrooms": "GlassRooms",
    "glassrooms-twins": "GlassRooms twins",
    "glassrooms-cues": "GlassRooms cue sweep",
    "glassrooms-walk": "the GlassRooms walk",
    "glassrooms2": "GlassRooms 2",
    "glassrooms2-twins": "GlassRooms 2 twins",
    "glassrooms2-cues": "GlassRooms 2 cue sweep",
    "glassrooms2-traps": "GlassRooms 2 traps",
    "glassrooms2-tuples": "GlassRooms 2 tuples",
    "gdd": "GDD",
    "gdd-pairs": "GDD (model-labelled pairs)",
    "gdd-pairs-eq4": "GDD (model-labelled pairs)",
    "gdd-pairs-painted": "GDD (model-labelled pairs)",
    "kitti-sample": "a KITTI sample",
    "nyu-sample": "an NYUv2 sample",
    "cleargrasp-sample": "a ClearGrasp sample",
    "real-panes": "real panes",
    "real-panes-twins": "photographs taken without a pane",
    "nyu-windows": "NYUv2 test rooms in which windows cover 5% or more",
    "nyu-without-windows": "NYUv2 test rooms without windows",
    "bsds500": "BSDS500's outdoor photographs",
    "prompt-search": "tuning renders",
}
_BLIND_MAPS = {
    "control-constant": "a constant",
    "control-coin": "noise",
    "control-row": "a ramp",
    "control-plane": "one plane",
    "control-rgb": "the RGB map again",
    "control-all-glass": "calling everything glass",
}
_MODELS = {
    "dpt": "DPT",
    "zoedepth": "ZoeDepth",
    "depth-pro": "Depth Pro",
    "marigold": "Marigold",
    "geowizard": "GeoWizard",
    "unidepth-v2-l": "UniDepth-v2-L",
    "unik3d-l": "UniK3D-L",
}
_MODELS |= {
    name: name.upper().replace("DAV", "DAv")
    for model, entry in CATALOG.items()
    if entry.family
    for name in (model, entry.family)
}
_METHODS = {
    "rgb": "RGB",
    "lvp": "LVP",
    "lvp-minmax": "Eq. 4",
    "lvp-8": "LVP (8 neighbours)",
    "lvp-negated": "LVP (negated)",
    "lvp-gray": "LVP (grey)",
    "gaussian": "Gaussian",
    "sobel": "Sobel",
    "fourier": "Fourier",
    "wavelet": "Wavelet",
    **{f"canny-{number}": f"Canny {number}" for number in range(1, 5)},
    "mask-true": "true-mask fill",
    "mask-predicted": "predicted-mask fill",
    "control-smooth": "the RGB map blurred",
    "control-frosted": "the whole picture frosted",
}
_SCORES = {
    "overall": "Overall",
    "same": "Same",
    "reverse": "Reverse",
    "sra": "SRA",
    "sra1": "SRA(1)",
    "sra2": "SRA(2)",
    "ml_sra": "ML-SRA",
    "alpha": "Alpha",
    "ties": "Ties",
    "due_to_glass": "Due to the glass",
    "glass_score": "Glass score",
    "detail": "Detail",
    "mask_iou": "Mask IoU",
    "layer_position": "Layer position",
    "absrel": "AbsRel",
    "absrel_layer1": "AbsRel to layer 1",
    "absrel_layer2": "AbsRel to layer 2",
    "absrel_opaque": "AbsRel off the glass",
    "delta1": "δ1",
    "delta2": "δ2",
    "delta3": "δ3",
}
_TITLES = DATASETS | _BLIND_MAPS | _MODELS | _METHODS | _SCORES


def title(name: object) -> str:
    """A name as people say it: `dpt` is DPT, and `dpt, lvp` is DPT, LVP."""
    if str(name).startswith("control-model:"):
        return f"the RGB map of {title(str(name).partition(':')[2])}"
    return ", ".join(_TITLES.get(part, part) for part in str(name).split(", "))


def named(name: str) -> str:
    """A model's or dataset's name, safe inside a sentence."""
    return DATASETS.get(name) or f"**{markdown_text(title(name))}**"


def origin(source: str, dataset: str) -> str:
    where = DATASETS.get(dataset, dataset)
    if source == "derived":
        return f"Derived from published figures on {where}"
    return f"{source.capitalize()} on {where}"
