"""Weights that are not a whole checkpoint: what they are, and a function that would run them."""

from pathlib import Path
from typing import Any

from mdnb.core.errors import MdnbError

_SUFFIXES = (".pth", ".pt", ".ckpt", ".safetensors", ".bin", ".onnx")
_LORA_FILES = ("adapter_config.json", "pytorch_lora_weights.safetensors")
_WHOLE_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")

_WRAPPER = """\
import numpy as np, torch

{loading}


def predict(image):
    pixels = torch.tensor(np.array(image)).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        return network(pixels)  # resize and normalise as in training
"""
_STATE = """\
from my_code import MyNetwork  # the class that these weights were trained in

network = MyNetwork().eval()
network.load_state_dict({load})"""
_ONNX = """\
import numpy as np, onnxruntime

session = onnxruntime.InferenceSession({path!r})


def predict(image):
    pixels = np.float32(image).transpose(2, 0, 1)[None] / 255  # resize and normalise as in training
    return session.run(None, {{session.get_inputs()[0].name: pixels}})[0]
"""
_MERGE = """\
from peft import PeftConfig, PeftModel
from transformers import AutoImageProcessor, AutoModelForDepthEstimation

base = PeftConfig.from_pretrained({path!r}).base_model_name_or_path
network = PeftModel.from_pretrained(AutoModelForDepthEstimation.from_pretrained(base), {path!r})
network.merge_and_unload().save_pretrained("merged")
AutoImageProcessor.from_pretrained(base).save_pretrained("merged")
"""
_MERGE_DIFFUSERS = """\
from diffusers import MarigoldDepthPipeline

pipeline = MarigoldDepthPipeline.from_pretrained("prs-eth/marigold-depth-v1-1")  # or its own base
pipeline.unet.load_lora_adapter({path!r}, prefix="unet", weight_name={file!r})
pipeline.unet.fuse_lora()
pipeline.unet.unload_lora()
pipeline.save_pretrained("merged")
"""
_MAKERS = """\
import numpy as np, torch
from {package}.models import {name}

network = {name}.from_pretrained({path!r}).eval()


def predict(image):
    return network.infer(torch.tensor(np.array(image)).permute(2, 0, 1))["depth"]
"""
_USE = "Save this as wrapper.py, and pass --model wrapper.py:predict with --larger"


def _explain_file(path: Path) -> str:
    if not path.exists():
        return f"The weights file {path} does not exist."
    if (path.parent / "config.json").is_file() and any(map(path.match, _WHOLE_WEIGHTS)):
        return f"{path} is one file of a checkpoint. Pass its folder: --model {path.parent}"
    if path.suffix == ".onnx":
        code = _ONNX.format(path=str(path))
    elif path.suffix == ".safetensors":
        state = _STATE.format(load=f"load_file({str(path)!r})")
        code = _WRAPPER.format(loading=f"from safetensors.torch import load_file\n{state}")
    else:
        load = f"torch.load({str(path)!r}, 'cpu', weights_only=True)"
        inner = '["state_dict"]' if path.suffix == ".ckpt" else ""
        code = _WRAPPER.format(loading=_STATE.format(load=load + inner))
    return (
        f"{path} is a file of weights, which does not say how to prepare an image or read the "
        f"output. {_USE}:\n\n{code}"
    )


def refuse_bare_weights(spec: str) -> None:
    """A weights file or a LoRA would otherwise be looked for on the hub."""
    path = Path(spec).expanduser().absolute()
    if path.suffix.lower() in _SUFFIXES and not path.is_dir():
        raise MdnbError(_explain_file(path))
    lora = next((name for name in _LORA_FILES if (path / name).is_file()), None)
    if lora and not any(any(path.glob(pattern)) for pattern in _WHOLE_WEIGHTS):
        code = _MERGE if lora == "adapter_config.json" else _MERGE_DIFFUSERS
        code = code.format(path=str(path), file=lora)
        raise MdnbError(
            f"{spec} is a LoRA adapter, which holds only changes to another model. Merge the two "
            f"with this script, then pass --model merged:\n\n{code}"
        )


def refuse_makers_checkpoint(source: str, config: dict[str, Any]) -> None:
    """Only the makers' own weights are built in, and transformers cannot load any others."""
    packages = {"UniDepthV1": "unidepth", "UniDepthV2": "unidepth", "UniK3D": "unik3d"}
    name = str(config["model"].get("name")) if isinstance(config.get("model"), dict) else ""
    if name in packages:
        code = _MAKERS.format(package=packages[name], name=name, path=source)
        raise MdnbError(f"{source} is a {name} checkpoint. {_USE} metres:\n\n{code}")
