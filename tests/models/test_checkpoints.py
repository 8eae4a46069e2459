import io
import json
import sys
import types
from functools import partial
from pathlib import Path

import diffusers
import numpy as np
import pytest
import tiny
import torch
import transformers
from helpers import assert_same_scores, save, texture, value
from huggingface_hub import PyTorchModelHubMixin
from PIL import Image
from safetensors.torch import load_file, save_file

import mdnb
from mdnb import MdnbError
from mdnb.engine.features import cka, compare_features
from mdnb.models import makers, resident, tuning
from mdnb.models.base import Runtime
from mdnb.models.catalog import MAKERS
from mdnb.models.segmenter import glass_ids
from mdnb.models.transformer import TransformersPredictor

FAMILIES = {
    "dpt": (tiny.dpt, "disparity"),
    "depth anything": (tiny.depth_anything, "disparity"),
    "metric depth anything": (partial(tiny.depth_anything, kind="metric"), "metres"),
    "zoedepth": (tiny.zoedepth, "metres"),
    "depth pro": (tiny.depth_pro, "metres"),
}
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def documented_call(folder, pixels, sized):
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    network = transformers.AutoModelForDepthEstimation.from_pretrained(folder)
    with torch.no_grad():
        outputs = network(**processor(images=Image.fromarray(pixels), return_tensors="pt"))
    sizes = [[pixels.shape[:2]]] if sized else []
    return processor.post_process_depth_estimation(outputs, *sizes)[0]["predicted_depth"].numpy()


def assert_equals_documented_call(model, folder, sized, device="cpu"):
    """Random weights barely see their input, so the tolerance is a part of what one changes."""
    for size in ((96, 64), (64, 96), (96, 64)):  # a remembered table must follow the size
        images = [texture(seed, size) for seed in (0, 1)]
        maps = resident.predict(model, Runtime(device), images, ["a", "b"])
        expected = [documented_call(folder, image, sized) for image in images]
        tolerance = (0.02 if device == "cpu" else 0.25) * np.abs(expected[0] - expected[1]).max()
        assert tolerance > 0
        for found, right in zip(maps, expected, strict=True):
            np.testing.assert_allclose(found.layers[0].values, right, atol=tolerance, rtol=0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_equals_the_documented_call(family, device, tmp_path):
    build, kind = FAMILIES[family]
    folder = build(tmp_path / "neutral")
    # Only DPT's configuration is silent; for the others a wrong --larger must not count.
    model = mdnb.model(
        folder, larger="nearer" if kind == "metres" or family == "dpt" else "farther"
    )
    assert model.kind == kind
    assert_equals_documented_call(model, folder, family in ("zoedepth", "depth pro"), device)
    features = compare_features(model, Runtime(device), texture(size=(640, 480))).exact
    assert all(0 < alike <= 1 for alike in features["cka"])
    assert Image.open(io.BytesIO(features["rgb late"]["png"])).mode == "RGB"


@pytest.mark.parametrize(
    "spoil",
    [lambda images: images[::-1], lambda images: [image[..., ::-1] for image in images]],
    ids=["wrong image", "swapped channels"],
)
@pytest.mark.parametrize("family", FAMILIES)
def test_that_comparison_notices_a_wrong_input(family, spoil, tmp_path, monkeypatch):
    folder, forward = FAMILIES[family][0](tmp_path / "net"), TransformersPredictor.forward
    monkeypatch.setattr(TransformersPredictor, "forward", lambda self, x: forward(self, spoil(x)))
    model = mdnb.model(folder, larger="nearer")
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_equals_documented_call(model, folder, family in ("zoedepth", "depth pro"))


def test_that_comparison_notices_a_stale_position_bias(tmp_path, monkeypatch):
    """A table left by a picture on its side has the right size, so only its values are wrong."""

    def of_the_other_side(forward, window, *arguments, **options):
        return forward(window[::-1], *arguments, **options)

    def spoil(network):
        for module in network.modules():
            if type(module).__name__ == "BeitRelativePositionBias":
                module.forward = partial(of_the_other_side, module.forward)

    monkeypatch.setattr(tuning, "remember_position_bias", spoil)
    folder = tiny.zoedepth(tmp_path / "net")
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_equals_documented_call(mdnb.model(folder), folder, sized=True)


def test_cka_ignores_rotation_and_scale():
    rng = np.random.default_rng(0)
    tokens, rotation = rng.normal(size=(900, 4)), np.linalg.qr(rng.normal(size=(4, 4)))[0]
    assert cka(tokens, 3 * tokens @ rotation + 1) == pytest.approx(1)
    assert cka(tokens, rng.normal(size=(900, 4))) < 0.02


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that is tried. More than `batches.room` runs out of memory."""

    class Sizes(list):
        room = 99

    sizes, forward = Sizes(), TransformersPredictor.forward

    def counted(self, images):
        sizes.append(len(images))
        if len(images) > sizes.room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return forward(self, images)

    monkeypatch.setattr(TransformersPredictor, "forward", counted)
    return sizes


def test_batches_halve_until_they_fit(batches, dataset, tmp_path, monkeypatch):
    folder = tiny.depth_anything(tmp_path / "net")
    batches.room = 3
    batched = mdnb.evaluate(folder, dataset, batch_size=8)
    assert batches == [8, 4] + [2] * 6
    monkeypatch.setenv("MDNB_HOME", "other")
    assert_same_scores(batched, mdnb.evaluate(folder, dataset, batch_size=1))


def test_zoedepth_is_never_batched(batches, dataset, tmp_path):
    mdnb.evaluate(tiny.zoedepth(tmp_path / "net"), dataset, batch_size=8, limit=2)
    assert batches == [1] * 4
    assert not mdnb.model("zoedepth").batches


def rewrite_weights(folder, change):
    file = folder / "model.safetensors"
    save_file(change(load_file(file)), file, {"format": "pt"})


def test_new_weights_or_precision_are_recomputed(evaluate, batches, dataset, tmp_path, home):
    folder = tiny.depth_anything(tmp_path / "net")
    for _ in range(2):
        evaluate(folder, dataset, limit=1)
    assert sum(batches) == 2
    evaluate(folder, dataset, limit=1, precision="bfloat16")
    rewrite_weights(folder, lambda weights: {k: v * 1.01 for k, v in weights.items()})
    evaluate(folder, dataset, limit=1)
    assert sum(batches) == 6
    records = [json.loads(file.read_text()) for file in home.glob("results/*/rgb*/*.json")]
    assert sorted(r["precision"] for r in records) == ["bfloat16", "float32", "float32"]


def test_missing_weights_are_never_left_random(dataset, tmp_path):
    folder = tiny.depth_anything(tmp_path / "net")
    rewrite_weights(folder, lambda weights: {k: v for k, v in weights.items() if "head" not in k})
    with pytest.raises(MdnbError, match="lacks weights for head"):
        mdnb.evaluate(folder, dataset)


def test_remote_code_runs_only_when_asked(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "mod"))
    folder = tiny.dpt(tmp_path / "net")
    (folder / "own.py").write_text(
        "import transformers\nopen('ran', 'w').close()\n"
        "class Config(transformers.DPTConfig):\n    model_type = 'own'\n"
        "class Net(transformers.DPTForDepthEstimation):\n    config_class = Config\n"
    )
    auto_map = {"AutoConfig": "own.Config", "AutoModelForDepthEstimation": "own.Net"}
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"model_type": "own", "auto_map": auto_map})
    )
    with pytest.raises(MdnbError, match="--trust-remote-code"):
        mdnb.evaluate(folder, dataset, larger="nearer")
    assert not (tmp_path / "ran").exists()
    mdnb.evaluate(folder, dataset, larger="nearer", limit=1, trust_remote_code=True)
    assert (tmp_path / "ran").exists()


def test_marigold_equals_its_seeded_pipeline(tmp_path):
    folder = tiny.marigold(tmp_path / "neutral")
    assert mdnb.model(folder).kind == "depth"
    pipeline = diffusers.MarigoldDepthPipeline.from_pretrained(folder)
    expected = pipeline(Image.fromarray(texture()), generator=torch.Generator().manual_seed(0))
    assert np.ptp(expected.prediction) > 0
    for _ in range(2):
        found = mdnb.probe(texture(), folder, resize="native", device="cpu").rgb
        np.testing.assert_allclose(found, expected.prediction.squeeze(), atol=1e-5)


def test_only_the_condition_and_text_change_a_generated_image(cli, brightness, tmp_path):
    base, control = tiny.controlnet(tmp_path)
    photo = save(tmp_path / "p.png", np.tile(np.arange(0, 256, 4, dtype=np.uint8), (48, 1)))
    flags = ["--base", base, "--controlnet", control, "--side=24", "--steps=2", "--out=out"]
    texts = ["--text=room", "--text=room", "--text=cat"]
    cli("generate", photo, "--model", brightness.spec.replace("nearer", "farther"), *flags, *texts)
    made = {file.stem[2:]: np.asarray(Image.open(file)) for file in tmp_path.glob("out/*.png")}
    assert made["rgb-condition"].shape == (24, 32, 3)
    assert (made["rgb-condition"][:, 0].min(), made["rgb-condition"][:, -1].max()) == (255, 0)
    assert (made["rgb-text1"] == made["rgb-text2"]).all()
    assert (made["rgb-text1"] != made["lvp-text1"]).any()
    assert (made["rgb-text1"] != made["rgb-text3"]).any()


def test_a_segmenter_gives_the_masks(brightness, tmp_path):
    folder = tiny.segmenter(tmp_path / "all-glass", ["windowpane ", "glass, drinking glass"])
    table = mdnb.evaluate(brightness.spec, limit=1, prompts="rgb", masks=folder)
    area = 100 * mdnb.datasets.load_dataset("glassrooms").samples[0].glass().mean()
    assert value(table, "mask_iou", "mask-predicted") == pytest.approx(area)
    assert glass_ids({"0": "bookcase", "1": "screen", "2": "case", "3": "screen door"}) == [2, 3]


def test_a_network_that_overflows_half_precision_is_refused(dataset, tmp_path):
    folder = tiny.depth_anything(tmp_path / "net")
    huge = {"head.conv3.bias": torch.tensor([70_000.0])}
    rewrite_weights(folder, lambda weights: weights | huge)
    with pytest.raises(MdnbError, match="overflowed half precision"):
        mdnb.evaluate(folder, dataset, limit=1, precision="float16", device="cpu")


@pytest.mark.parametrize("stored", [("weight", "bias"), ("weight", "bias", "spare"), ("weight",)])
def test_a_makers_checkpoint_must_hold_every_weight(stored, tmp_path, monkeypatch):
    class UniK3D(torch.nn.Module, PyTorchModelHubMixin):
        def __init__(self):
            super().__init__()
            self.weight, self.bias = (torch.nn.Parameter(torch.zeros(1)) for _ in range(2))

        def infer(self, rgb):
            return {"depth": rgb[0] * self.weight + self.bias}

    save_file({name: torch.tensor([2.0]) for name in stored}, tmp_path / "model.safetensors")
    monkeypatch.setitem(sys.modules, "unik3d.models", types.SimpleNamespace(UniK3D=UniK3D))
    monkeypatch.setitem(MAKERS, str(tmp_path), ("unik3d", "UniK3D", ""))
    load = partial(makers.load, Runtime("cpu"), str(tmp_path), "main")
    if "bias" in stored:
        np.testing.assert_array_equal(load()([texture()])[0].detach(), texture()[..., 0] * 2.0 + 2)
    else:
        with pytest.raises(MdnbError, match="lacks weights for bias"):
            load()


def test_tipsv2_is_loaded_from_its_three_heads(tmp_path):
    folder = tiny.tipsv2(tmp_path / "net")
    assert mdnb.model(folder).kind == "metres"
    assert_equals_documented_call(mdnb.model(folder), folder, sized=False)


def test_marigold_runs_in_float32_however_it_was_saved(tmp_path):
    pipeline = diffusers.MarigoldDepthPipeline.from_pretrained(tiny.marigold(tmp_path / "net"))
    pipeline.to(torch.bfloat16).save_pretrained(tmp_path / "narrow")
    noise = torch.Generator().manual_seed(0)
    expected = pipeline.to(torch.float32)(Image.fromarray(texture()), generator=noise).prediction
    found = mdnb.probe(texture(), tmp_path / "narrow", resize="native", device="cpu").rgb
    np.testing.assert_allclose(found, expected.squeeze(), atol=1e-5)


@pytest.mark.parametrize("family", ["depth anything", "zoedepth"])
def test_an_image_that_is_too_thin_is_refused_by_name(family, tmp_path):
    photo, folder = save(tmp_path / "strip.png", texture(0, (1000, 4))), tmp_path / "net"
    with pytest.raises(MdnbError, match=r"strip\.png.*1000x4 image is too thin.*--resize native"):
        mdnb.probe(photo, FAMILIES[family][0](folder), resize="native")


def test_generate_says_what_it_withheld_and_passes_hub_ids_as_given(cli, brightness, monkeypatch):
    asked = []

    class Pipeline:
        @classmethod
        def from_pretrained(cls, name, **_):
            asked.append(name)
            return cls()

        def to(self, device):
            pass

        def __call__(self, text, image, **_):
            return types.SimpleNamespace(images=[image], nsfw_content_detected=[text == "odd"])

    for name in ("ControlNetModel", "AutoPipelineForText2Image"):
        monkeypatch.setattr(diffusers, name, Pipeline)
    flags = ["--model", brightness.spec, "--out=out", "--base=./a/b", "--controlnet=c/d"]
    save(Path("p.png"), texture())
    with pytest.warns(mdnb.MdnbWarning, match=r"text2\.png is not written.*safety checker"):
        cli("generate", "p.png", *flags, "--text=room", "--text=odd")
    assert asked == ["c/d", "./a/b"]  # a path would have lost its ./ on any platform
    assert sorted(file.name for file in Path("out").glob("*text*")) == [
        "p-lvp-text1.png",
        "p-rgb-text1.png",
    ]
    with pytest.warns(mdnb.MdnbWarning, match="kept from an earlier run"):
        cli("generate", "p.png", *flags, "--conditions-only")


def pasted(spec):
    """The program in the message with which `spec` is refused."""
    with pytest.raises(MdnbError) as failure:
        mdnb.model(spec)
    return str(failure.value).split(":\n\n", 1)[1]


@pytest.mark.parametrize("name", ["runs/best.pth", "best.pt", "last.ckpt", "best.safetensors"])
def test_the_wrapper_that_is_offered_for_bare_weights_runs(name):
    state = {"weight": torch.tensor([255.0, 0, 0]).reshape(1, 3, 1, 1)}
    Path("runs").mkdir()
    write = save_file if name.endswith("safetensors") else torch.save
    write({"state_dict": state} if name.endswith("ckpt") else state, name)
    Path("my_code.py").write_text(
        "import torch\ndef MyNetwork(): return torch.nn.Conv2d(3, 1, 1, bias=False)"
    )
    Path("wrapper.py").write_text(pasted(name))
    found = mdnb.probe(texture(), "wrapper.py:predict#nearer", resize="native").rgb
    np.testing.assert_allclose(found, texture()[..., 0], atol=1e-3)


@pytest.mark.parametrize(
    ("files", "spec", "message"),
    [
        ({"adapter_config.json": "{}"}, "runs/x", "(?s)is a LoRA adapter.*merge_and_unload"),
        ({"pytorch_lora_weights.safetensors": ""}, "runs/x", "(?s)is a LoRA adapter.*fuse_lora"),
        ({"net.onnx": ""}, "runs/x/net.onnx", "(?s)is a file of weights.*InferenceSession"),
        ({"config.json": "", "model.safetensors": ""}, "runs/x/model.safetensors", "its folder"),
        ({"config.json": '{"model": {"name": "UniK3D"}}'}, "runs/x", "from unik3d.models import"),
        ({}, "runs/gone.pth", "does not exist"),
    ],
)
def test_what_is_no_checkpoint_is_said_to_be_what_it_is(files, spec, message):
    Path("runs/x").mkdir(parents=True)
    for name, text in files.items():
        Path("runs/x", name).write_text(text)
    with pytest.raises(MdnbError, match=message):
        mdnb.model(spec)
