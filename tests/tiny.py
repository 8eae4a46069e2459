"""Real classes with tiny random weights, saved to disk. They test plumbing and nothing else."""

import diffusers
import torch
import transformers as tf

SMALL = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}
TAPS = {"out_indices": [1, 2, 3, 4], "reshape_hidden_states": False}
NECK = {"neck_hidden_sizes": [8, 8, 8, 8], "fusion_hidden_size": 8}


def _saved(folder, model_class, config, processor):
    torch.manual_seed(0)
    network = model_class(config)
    with torch.no_grad():  # the usual initialisation is so small that a map would be constant
        for layer in network.modules():
            if isinstance(layer, torch.nn.Conv2d | torch.nn.ConvTranspose2d | torch.nn.Linear):
                layer.reset_parameters()
        for name, parameter in network.named_parameters():
            if "relative_position_bias" in name:
                parameter.normal_()
            elif name.startswith("head.") and name.endswith("bias"):
                parameter.fill_(1)  # or the last ReLU may cut everything off
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def dpt(folder):
    config = tf.DPTConfig(
        # Wide enough for its linear layers to take the CPU's fast path.
        **SMALL | {"hidden_size": 64, "intermediate_size": 1024},
        **NECK,
        image_size=64,
        backbone_out_indices=[0, 1, 2, 3],
    )
    processor = tf.DPTImageProcessor(size={"height": 64, "width": 64})
    return _saved(folder, tf.DPTForDepthEstimation, config, processor)


def depth_anything(folder, kind="relative"):
    config = tf.DepthAnythingConfig(
        backbone_config=tf.Dinov2Config(**SMALL, **TAPS, image_size=56, patch_size=14),
        **NECK,
        reassemble_hidden_size=16,
        head_hidden_size=8,
        depth_estimation_type=kind,
        max_depth=20 if kind == "metric" else 1,
    )
    processor = tf.DPTImageProcessor(
        size={"height": 56, "width": 56}, keep_aspect_ratio=True, ensure_multiple_of=14
    )
    return _saved(folder, tf.DepthAnythingForDepthEstimation, config, processor)


def zoedepth(folder, **settings):
    backbone = tf.BeitConfig(
        **SMALL, **TAPS, intermediate_size=16, image_size=64, use_relative_position_bias=True
    )
    config = tf.ZoeDepthConfig(
        backbone_config=backbone, **NECK, bottleneck_features=8, bin_embedding_dim=8, **settings
    )
    processor = tf.ZoeDepthImageProcessor(size={"height": 64, "width": 96})
    return _saved(folder, tf.ZoeDepthForDepthEstimation, config, processor)


def depth_pro(folder):
    encoder = {"model_type": "dinov2", **SMALL, "image_size": 32, "patch_size": 8}
    config = tf.DepthProConfig(
        **{f"{part}_model_config": dict(encoder) for part in ("patch", "image", "fov")},
        patch_size=32,
        fusion_hidden_size=16,
        intermediate_hook_ids=[1, 0],
        intermediate_feature_dims=[8, 8],
        scaled_images_ratios=[0.5, 1.0],
        scaled_images_overlap_ratios=[0.0, 0.25],
        scaled_images_feature_dims=[8, 8],
        use_fov_model=True,
        num_fov_head_layers=1,
    )
    processor = tf.DepthProImageProcessor(size={"height": 64, "width": 64})
    _saved(folder, tf.DepthProForDepthEstimation, config, processor)
    network = tf.DepthProForDepthEstimation.from_pretrained(folder)
    network.fov_model.head.layers[-1].bias.data.fill_(60)  # degrees
    network.save_pretrained(folder)
    return folder


def tipsv2(folder):
    """With all three heads, as its makers publish it."""
    backbone = {"model_type": "tipsv2_vision_model", **SMALL, **TAPS, "image_size": 56}
    config = tf.Tipsv2DptConfig(backbone_config=backbone, **NECK, num_depth_bins=8)
    processor = tf.Tipsv2DptImageProcessor(size={"height": 56, "width": 56})
    return _saved(folder, tf.Tipsv2DptForDensePrediction, config, processor)


def segmenter(folder, labels):
    config = tf.SegformerConfig(
        depths=[1] * 4,
        hidden_sizes=[8] * 4,
        num_attention_heads=[1] * 4,
        decoder_hidden_size=8,
        id2label=dict(enumerate(labels)),
    )
    processor = tf.SegformerImageProcessor(size={"height": 64, "width": 64})
    return _saved(folder, tf.SegformerForSemanticSegmentation, config, processor)


def _diffusion_parts(channels):
    torch.manual_seed(0)
    widths = {"block_out_channels": (8, 16), "norm_num_groups": 2, "layers_per_block": 1}
    letters = [f"{letter}{end}" for letter in "abcdefghijklmnopqrstuvwxyz" for end in ("", "</w>")]
    words = ["<|startoftext|>", "<|endoftext|>", *letters]
    text = tf.CLIPTextConfig(
        **SMALL, intermediate_size=16, vocab_size=len(words), bos_token_id=0, eos_token_id=1
    )
    return {
        "unet": diffusers.UNet2DConditionModel(
            **widths,
            sample_size=16,
            in_channels=channels,
            cross_attention_dim=16,
            down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
            up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        ),
        "vae": diffusers.AutoencoderKL(
            **widths,
            down_block_types=["DownEncoderBlock2D"] * 2,
            up_block_types=["UpDecoderBlock2D"] * 2,
        ),
        "text_encoder": tf.CLIPTextModel(text),
        "tokenizer": tf.CLIPTokenizer(
            vocab={word: number for number, word in enumerate(words)},
            merges=[],
            model_max_length=77,
        ),
    }


def marigold(folder):
    diffusers.MarigoldDepthPipeline(
        **_diffusion_parts(8),
        scheduler=diffusers.DDIMScheduler(prediction_type="v_prediction"),
        prediction_type="depth",
        default_denoising_steps=2,
        default_processing_resolution=32,
    ).save_pretrained(folder)
    return folder


def controlnet(folder):
    """Returns the folders of a base model and of its ControlNet."""
    parts = _diffusion_parts(4)
    control = diffusers.ControlNetModel.from_unet(
        parts["unet"], conditioning_embedding_out_channels=(8, 8)
    )
    for layer in control.modules():  # a new ControlNet's zero convolutions ignore the condition
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    control.save_pretrained(folder / "control")
    diffusers.StableDiffusionPipeline(
        **parts,
        scheduler=diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(folder / "base")
    return folder / "base", folder / "control"
