"""Which method gives `probe` its layers, and what can be said of them."""

from collections.abc import Callable
from pathlib import Path

from mdnb.book.chapter import REFERENCES
from mdnb.book.measured import stored
from mdnb.core.depthmap import Prediction
from mdnb.core.errors import MdnbError, ModelError, warn
from mdnb.datasets.sample import Dataset, Sample
from mdnb.engine.options import RunOptions
from mdnb.io.fingerprints import Fingerprints
from mdnb.methods import METHODS, givenmasks, painting
from mdnb.methods.base import Method, Passes
from mdnb.methods.labelfree import label_free
from mdnb.models import model as identify
from mdnb.models import resident
from mdnb.models.base import Model
from mdnb.models.finder import finder

Choice = Callable[[Passes], Method]
OUTCOMES = {
    "own layers": "Both layers are the model's own.",
    "looks through": "The model looks through the glass, so layer 1 comes from hiding it.",
    "reports the pane": "The model reports the pane, so layer 2 comes from LVP.",
    "no second surface": "No second surface could be had, so both layers are the model's own map.",
    "no glass": "No glass was found, so both layers are the model's own map.",
    "sorted": "The maps of RGB and LVP are sorted into layers by which is nearer.",
}
UNITS = {"metres": "metres", "depth": "relative depth", "disparity": "relative disparity"}
_MEASURED = {"auto": "gdd-pairs-painted", "label-free": "gdd-pairs"}


def _native(passes: Passes) -> Prediction:
    if not (own := painting.own_layers(passes)):
        raise ModelError("native needs a model that gives several layers, and this one gave one.")
    return own


def choose(
    asked: str | None, masks: Path | None, pictures: dict[str, Path], options: RunOptions
) -> Choice:
    """By default `auto`, unless it needs a glass finder that cannot be loaded."""
    name = asked or ("paint" if masks else "auto")
    if (name == "paint") != bool(masks):
        raise MdnbError("--method paint needs --masks, which no other method uses.")
    # Without labels to say which map is layer 1, `lvp` takes the nearer.
    method = {"lvp": label_free("lvp", bridge=0), "native": Method("native", _native)}.get(name)
    if masks:
        # Masks are found by name, so the pictures need not be opened for their sizes.
        samples = tuple(Sample(name, path, (0, 0)) for name, path in pictures.items())
        photos = Dataset("pictures", samples, Fingerprints(masks))
        method = painting.paint(givenmasks.given(str(masks), photos))
    if not asked and not masks:
        try:
            resident.predictor(finder(), options.runtimes[0])
        except ModelError as error:
            return _without_finder(str(error))
    return lambda _: method or METHODS[name]


def _without_finder(reason: str) -> Choice:
    def for_picture(passes: Passes) -> Method:
        if painting.own_layers(passes):
            return METHODS["auto"]
        warn(f"{reason} The layers are by label-free, which is right less often.")
        return METHODS["label-free"]

    return for_picture


def reliability(model: Model, method: str) -> str:
    """A figure is quoted only for the model that it was measured on."""
    names = [name for name in REFERENCES if identify(name).identity == model.identity]
    if names and method in _MEASURED:
        rows = stored(_MEASURED[method]).rows("ml_sra")
        if len(own := rows[(rows["model"] == names[0]) & (rows["prompt"] == method)]):
            return (
                f"The layers are a guess. Measured with {names[0]} on {own['image'].nunique()} of "
                f"GDD's photographs, {method} gets both right for {own['ml_sra'].mean():.0f}% of "
                "model-labelled pairs."
            )
    return (
        f"The layers are a guess. How often {method} gets them right with {model.name} has not "
        f"been measured here; `mdnb eval --method {method}` does that."
    )
