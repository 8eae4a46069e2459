"""Identify a hub id or a checkpoint folder, and read its direction, without importing torch."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from mdnb.core.depthmap import Kind
from mdnb.core.errors import MdnbError, ModelError, refusal
from mdnb.io.files import digest
from mdnb.io.fingerprints import Fingerprints
from mdnb.models.base import Model

_CONFIGS = ("config.json", "model_index.json")
_WEIGHTS_AND_CODE = (".json", ".safetensors", ".bin", ".py", ".txt")
_KINDS: dict[str, Kind] = {
    "zoedepth": "metres",
    "depth_pro": "metres",  # after post-processing; the network itself gives inverse depth
    "tipsv2_dpt": "metres",
    "glpn": "metres",
}
# ZoeDepth picks one head for a whole batch, so a map would depend on its neighbours.
BATCHABLE = ("dpt", "depth_anything", "depth_pro", "glpn", "tipsv2_dpt")


def is_checkpoint(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _CONFIGS)


def folder_digest(folder: Path) -> str:
    """Covers the files that a loader reads: a pipeline's parts, but no trainer's snapshots."""
    fingerprints = Fingerprints(folder)
    pattern = "**/*" if (folder / "model_index.json").exists() else "*"
    files = [file for file in sorted(folder.glob(pattern)) if file.suffix in _WEIGHTS_AND_CODE]
    result = digest({f.relative_to(folder).as_posix(): fingerprints.digest(f) for f in files})
    fingerprints.save()
    return result


def as_it_is_now(model: Model) -> Model:
    """Training may have saved over a checkpoint folder since the model was identified."""
    if not (model.identity and "sha256" in model.identity and "revision" in model.arguments):
        return model
    files = folder_digest(Path(model.arguments["source"]))
    identity, arguments = model.identity | {"sha256": files}, model.arguments | {"revision": files}
    return replace(model, identity=identity, arguments=arguments)


def _hub_config(repository: str, revision: str | None) -> Path:
    from huggingface_hub import errors, hf_hub_download

    failure: Exception | None = None
    for name in _CONFIGS:
        try:
            return Path(hf_hub_download(repository, name, revision=revision))
        except errors.GatedRepoError as error:
            fix = "is gated: accept its terms on the hub, then run `hf auth login`"
            raise ModelError(f"{repository} {fix}.") from error
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            fix = "is neither a folder nor on the hub: check its spelling, or run `hf auth login`"
            raise ModelError(f"{repository} {fix}.") from error
        except errors.RevisionNotFoundError as error:
            raise ModelError(f"{repository} has no revision {revision!r}.") from error
        except Exception as error:  # offline, either file may be the cached one
            failure = error
    if isinstance(failure, errors.RemoteEntryNotFoundError):
        raise ModelError(f"{repository} is not a transformers or diffusers checkpoint.")
    reason = refusal(failure) or "the hub is unreachable: check the network and HF_HUB_OFFLINE"
    raise ModelError(
        f"{repository} is not in the local cache, and {reason}. "
        "You can also pass a folder with the checkpoint."
    ) from failure


def pinned(repository: str, revision: str | None) -> str:
    """The commit that a branch or tag stands for now, or last stood for if offline."""
    if revision and re.fullmatch(r"[0-9a-f]{40}", revision):
        return revision
    return _hub_config(repository, revision).parent.name


def locate(spec: str) -> tuple[dict[str, Any], dict[str, str], dict[str, Any]]:
    """A checkpoint's identity, the arguments that load it, and its configuration."""
    folder = Path(spec).expanduser().absolute()
    if folder.is_dir():
        if not is_checkpoint(folder):
            raise MdnbError(f"{spec} holds no config.json. For saved maps, write maps:{spec}.")
        file = next(folder / name for name in _CONFIGS if (folder / name).is_file())
        identity = {"source": "folder", "sha256": folder_digest(folder)}
        arguments = {"source": str(folder), "revision": identity["sha256"]}
    else:
        repository, _, revision = spec.partition("@")
        file = _hub_config(repository, revision or None)
        identity = arguments = {"source": repository, "revision": file.parent.name}
    try:
        return dict(identity), arguments, dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise MdnbError(f"{spec}: {file.name} is not a JSON object ({error}).") from None


def pretrained_arguments(source: str, revision: str) -> dict[str, str]:
    """What `from_pretrained` needs besides `source`, to load the weights that were identified."""
    if not Path(source).is_absolute():
        return {"revision": revision}
    if not Path(source).is_dir() or folder_digest(Path(source)) != revision:
        raise MdnbError(f"{source} is missing here, or has changed since the run began")
    return {}


def read_kind(name: str, config: dict[str, Any]) -> Kind | None:
    """What the checkpoint predicts, or None where its configuration does not say."""
    if pipeline := config.get("_class_name"):
        if pipeline not in ("MarigoldDepthPipeline", "MarigoldPipeline"):
            raise MdnbError(f"{name} is a {pipeline}, not a depth model that mdnb can load.")
        kinds: dict[Any, Kind] = {"depth": "depth", "disparity": "disparity"}
        return kinds.get(config.get("prediction_type"))
    model_type, classes = config.get("model_type", ""), config.get("architectures") or []
    if model_type == "chmv2":
        raise MdnbError(f"{name} predicts tree canopy height, not distance from the camera.")
    if model_type == "prompt_depth_anything":
        raise MdnbError(
            f"{name} is Prompt Depth Anything, whose output cannot be read as depth without a "
            "LiDAR prompt for each image. Give it one in a function of your own, or save its maps."
        )
    remote = "AutoModelForDepthEstimation" in config.get("auto_map", {})
    # TIPSv2 is saved with three heads, of which transformers loads the one for depth.
    has_depth = model_type == "tipsv2_dpt" or any("DepthEstimation" in each for each in classes)
    if classes and not remote and not has_depth:
        raise MdnbError(f"{name} is a {classes[0]}; it does not predict distance from the camera.")
    if model_type == "depth_anything":
        return "metres" if config.get("depth_estimation_type") == "metric" else "disparity"
    return _KINDS.get(model_type)
