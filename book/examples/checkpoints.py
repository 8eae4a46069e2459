import torch
from tiny_net import Tiny, preprocess


def load(weights):
    net = Tiny().eval()
    net.load_state_dict(torch.load(weights))
    return torch.no_grad()(lambda image: net(preprocess(image)[None]))


first = load("step-0.pt")
last = load("step-60.pt")
