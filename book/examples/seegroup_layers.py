"""SeeGroup gives four depths in no fixed order. This follows its test.py at 765cbe4.

It needs CUDA. Save it in SeeGroup's checkout, and run there:
mdnb eval --model seegroup_layers.py:predict --larger metres --prompt rgb
"""

from model import init_model
from torchvision.transforms.functional import normalize, to_tensor
from util.config import get_config_from_path

config = get_config_from_path("config/val.py")
config["resumed_from"], config["cli"] = "checkpoints/seegroup.pth", "predict"
network = init_model(config).eval()


def predict(image):
    pixels = normalize(to_tensor(image), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    depths = network.forward_unscale({"image": pixels[None].cuda()})["depth"][0]
    return depths.sort(dim=0).values
