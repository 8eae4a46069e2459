"""Weights that are not a whole checkpoint: what they are, and a recipe that would run them."""

from pathlib import Path
from string import Template
from typing import Any

from mdnb.core.errors import MdnbError

_FILES = dict.fromkeys((".pth", ".pt", ".bin"), "torch")
_FILES |= {".ckpt": "lightning", ".safetensors": "safetensors", ".onnx": "onnx"}
_LORAS = {"adapter_config.json": "peft", "pytorch_lora_weights.safetensors": "diffusers"}
_PACKAGES = {"UniDepthV1": "unidepth", "UniDepthV2": "unidepth", "UniK3D": "unik3d"}
_WHOLE_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_USE = "Save this as wrapper.py, and pass --model wrapper.py:predict with --larger"


def _recipe(file: str, path: Path | str, **names: str) -> str:
    text = (Path(__file__).with_name("recipes") / f"{file}.txt").read_text(encoding="utf-8")
    return Template(text).substitute(names, path=repr(str(path)))


def _explain_file(path: Path) -> str:
    if not path.exists():
        return f"The weights file {path} does not exist."
    if (path.parent / "config.json").is_file() and any(map(path.match, _WHOLE_WEIGHTS)):
        return f"{path} is one file of a checkpoint. Pass its folder: --model {path.parent}"
    return (
        f"{path} is a file of weights, which does not say how to prepare an image or read the "
        f"output. {_USE}:\n\n{_recipe(_FILES[path.suffix.lower()], path)}"
    )


def refuse_bare_weights(spec: str) -> None:
    """A weights file or a LoRA would otherwise be looked for on the hub."""
    path = Path(spec).expanduser().absolute()
    if path.suffix.lower() in _FILES and not path.is_dir():
        raise MdnbError(_explain_file(path))
    lora = next((recipe for name, recipe in _LORAS.items() if (path / name).is_file()), None)
    if lora and not any(any(path.glob(pattern)) for pattern in _WHOLE_WEIGHTS):
        raise MdnbError(
            f"{spec} is a LoRA adapter, which holds only changes to another model. Merge the two "
            f"with this script, then pass --model merged:\n\n{_recipe(lora, path)}"
        )


def refuse_makers_checkpoint(source: str, config: dict[str, Any]) -> None:
    """Only the makers' own weights are built in, and transformers cannot load any others."""
    name = str(config["model"].get("name")) if isinstance(config.get("model"), dict) else ""
    if name in _PACKAGES:
        code = _recipe("makers", source, package=_PACKAGES[name], name=name)
        raise MdnbError(f"{source} is a {name} checkpoint. {_USE} metres:\n\n{code}")
