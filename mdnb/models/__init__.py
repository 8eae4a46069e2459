"""From what a user writes for a model to a `Model`."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mdnb.core.depthmap import Kind
from mdnb.core.errors import MdnbError, ModelError, unknown
from mdnb.io.usercode import UserFunction, names_function
from mdnb.models import checkpoints, weights
from mdnb.models.base import Model
from mdnb.models.catalog import CATALOG, MAKERS, Entry
from mdnb.models.function import Network, UserCallable, is_module
from mdnb.models.saved import SavedMaps

ModelSpec = str | os.PathLike[str] | Callable[..., Any] | Model
DIRECTIONS: dict[str, Kind] = {"nearer": "disparity", "farther": "depth", "metres": "metres"}
Preprocess = Callable[[Any], Any] | None
_NOT_A_MODULE = "preprocess= goes with a torch.nn.Module. Any other model takes the image itself."
_TRUST = "trust-remote-code"
# The two back ends of transformers' image processors resize differently.
_PROCESSOR = {"processor": "torchvision"}


def _kind(name: str, read: Kind | None, stated: str | None, fallback: str | None) -> Kind:
    """A model's own statement wins; `fallback` serves the models that make none."""
    if read and stated and (read == "disparity") != (stated == "nearer"):
        raise MdnbError(f"{name} predicts {read}, which contradicts #{stated}.")
    if read:
        return read
    if direction := stated or fallback:
        return DIRECTIONS[direction]
    raise MdnbError(
        f"The direction of {name} cannot be read. Are larger values nearer or farther? "
        "Pass --larger nearer or --larger farther (in Python and notebooks, `larger`)."
    )


def _built_in(name: str, entry: Entry, revision: str | None) -> Model:
    if entry.adapter == "saved":
        raise ModelError(
            f"{name} needs its own environment. Run it on the images from `mdnb data export`, "
            f"then pass '{name}=maps:DIR#farther'. The manual's Models page has the recipe."
        )
    if entry.adapter == "makers" and not find_spec(MAKERS[entry.repository][0]):
        raise ModelError(
            f"{name} needs its makers' package, which is for Linux only: "
            f"pip install git+https://github.com/{MAKERS[entry.repository][2]} 'setuptools<81'"
        )
    commit = checkpoints.pinned(entry.repository, revision or entry.revision)
    arguments = {"source": entry.repository, "revision": commit}
    through_transformers = entry.adapter == "transformer"
    identity = arguments | (_PROCESSOR if through_transformers else {})
    batches = through_transformers and name != "zoedepth"
    return Model(name, entry.kind, identity, entry.adapter, arguments, batches)


def _checkpoint(spec: str, trusted: bool, kind: Callable[[Kind | None], Kind]) -> Model:
    identity, source, config = checkpoints.locate(spec)
    weights.refuse_makers_checkpoint(source["source"], config)
    name = Path(os.path.abspath(source["source"])).name if "sha256" in identity else spec
    read = kind(checkpoints.read_kind(spec, config))
    if "_class_name" in config:
        return Model(name, read, identity, "marigold", source)
    arguments = {**source, "trust_remote_code": trusted}
    identity |= _PROCESSOR | ({"remote_code": True} if trusted and "auto_map" in config else {})
    batches = config.get("model_type") in checkpoints.BATCHABLE
    return Model(name, read, identity, "transformer", arguments, batches)


def _split(spec: str) -> tuple[str | None, str, list[str]]:
    """`[NAME=]MODEL[#OPTION,...]`. A path that exists keeps its own = and #."""
    option = "|".join([*DIRECTIONS, _TRUST])
    body, options = spec, list[str]()
    if match := re.fullmatch(rf"(.+)#((?:{option})(?:,(?:{option}))*)", spec):
        body, options = match[1], match[2].split(",")
    path = body.rpartition(":")[0] if names_function(body) else body
    named = None if os.path.exists(path) else re.fullmatch(r"([^=:\\]+)=(.+)", body)
    return (named[1], named[2], options) if named else (None, body, options)


def _from_text(spec: str, larger: str | None, trusted: bool) -> Model:
    name, body, options = _split(spec)
    stated = next((option for option in options if option in DIRECTIONS), None)

    def kind(read: Kind | None = None) -> Kind:
        return _kind(body, read, stated, larger)

    folder = Path(body.removeprefix("maps:")).expanduser()
    base, _, revision = body.partition("@")
    known = {key: key for key in CATALOG} | {e.repository: key for key, e in CATALOG.items()}
    if base not in known and not body.startswith("maps:"):
        weights.refuse_bare_weights(body)
    if body.startswith("maps:") or (base not in known and (folder / "rgb").is_dir()):
        found = saved_maps(
            Path(os.path.abspath(folder)).name, SavedMaps.under(folder), stated or larger
        )
    elif names_function(body):
        user = UserFunction.read(body)
        arguments = {"function": user}
        found = Model(user.name, kind(), user.identity, "function", arguments, unchecked=True)
    elif base in known:
        entry = CATALOG[known[base]]
        kind(entry.kind)
        found = _built_in(known[base], entry, revision or None)
        found = replace(found, name=body) if revision else found
    elif folder.is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+", base):
        found = _checkpoint(body, trusted or _TRUST in options, kind)
    else:
        raise unknown("model", body, CATALOG, ", a hub id, a folder, file.py:function or maps:DIR")
    # Only a built-in model, or a name that the user gave, may stand beside a published row.
    default = f"my-{found.name}" if found.name in CATALOG and base not in known else found.name
    return replace(found, name=name or default)


def saved_maps(name: str, maps: SavedMaps, larger: str | None) -> Model:
    # `reader` goes up when the same file comes to be read as another map.
    kind = _kind(name, None, None, larger)
    return Model(name, kind, {"source": "saved maps", "reader": 3, "kind": kind}, saved=maps)


def _from_callable(
    function: Callable[..., Any], larger: str | None, name: str | None, preprocess: Preprocess
) -> Model:
    label = name or getattr(function, "__name__", type(function).__name__).strip("<>")
    if is_module(function):
        function = Network(function, preprocess)
    kind, arguments = _kind(label, None, None, larger), {"function": UserCallable(function)}
    return Model(label, kind, None, "function", arguments, unchecked=True, vouched=bool(name))


def model(
    spec: ModelSpec,
    *,
    larger: str | None = None,
    name: str | None = None,
    version: str | None = None,
    trust_remote_code: bool = False,
    preprocess: Preprocess = None,
) -> Model:
    """Identify a depth model without loading it.

    Args:
        spec: A built-in name, a hub id with an optional `@revision`, a checkpoint folder,
            `file.py:function`, `maps:DIR`, a `torch.nn.Module`, or a callable from a PIL RGB
            image to a 2-D array or to several layers.
        larger: What larger values mean, where the model does not say: `nearer`, `farther`, or
            `metres` (farther, and proportional to distance).
        name: What tables and plots call the model.
        version: Results are stored under this text too, so a new one runs any model again. A
            callable without it is run afresh each time. The results of one with it are reused
            for as long as it gives the same maps of two fixed pictures.
        trust_remote_code: Allows a checkpoint to run the code that comes with it.
        preprocess: For a module: from a PIL RGB image to its input, which is a tensor or a dict
            of them. A (C, H, W) tensor gets a batch axis, and each goes to the module's device.
    """
    if larger and larger not in DIRECTIONS:
        raise unknown("direction", larger, DIRECTIONS)
    if preprocess and not is_module(spec):
        raise MdnbError(_NOT_A_MODULE)
    if isinstance(spec, Model):
        found = spec
    elif isinstance(spec, str | os.PathLike):
        found = _from_text(os.fspath(spec), larger, trust_remote_code)
    elif callable(spec):
        found = _from_callable(spec, larger, name, preprocess)
    else:
        raise MdnbError(f"A model is a name, a path or a callable, not {spec!r}.")
    if name:
        found = replace(found, name=name)
    if version:
        identity = found.identity or {"source": found.name}
        found = replace(found, identity=identity | {"version": version})
    return found


def as_list(one_or_many: Any) -> list[Any]:
    single = isinstance(one_or_many, str | os.PathLike) or callable(one_or_many)
    return [one_or_many] if single or not isinstance(one_or_many, Iterable) else list(one_or_many)


def resolve_models(
    specs: ModelSpec | Iterable[ModelSpec],
    larger: str | None = None,
    trusted: bool = False,
    preprocess: Preprocess = None,
) -> tuple[list[Model], dict[str, str]]:
    """The models, and why others are out of reach. A mistake in any spec stops everything."""
    found: dict[str, Model] = {}
    failures = {}
    # By identity, since a callable may not be hashable.
    asked = {spec if isinstance(spec, str) else id(spec): spec for spec in as_list(specs)}.values()
    if preprocess and not any(map(is_module, asked)):
        raise MdnbError(_NOT_A_MODULE)
    for spec in asked:
        try:
            own = preprocess if is_module(spec) else None
            each = model(spec, larger=larger, trust_remote_code=trusted, preprocess=own)
        except ModelError as error:
            failures[str(spec)] = str(error)
            continue
        if found.setdefault(each.name, each) is not each:
            raise MdnbError(f"Two models are called {each.name!r}. Name them, as in NAME=MODEL.")
    if not found:
        raise ModelError("\n".join(failures.values()) or "No model was given.")
    return list(found.values()), failures
