"""The network in PyTorch, its loss, and its export."""

import numpy as np
import torch
from torch.nn import functional

from cellgauge.network.unet import DEPTH, FOREGROUND, LAYERS, SEAM, forward


class Convolution(torch.nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer
        self.shape = layer.outputs, layer.size, layer.size, layer.inputs
        # Kept as a matrix, which is what the Muon optimiser takes.
        weight = torch.randn(self.shape).flatten(1)
        self.weight = torch.nn.Parameter(
            weight * ((2 - 1.5 * layer.linear) / weight.shape[1]) ** 0.5
        )
        self.bias = torch.nn.Parameter(torch.zeros(layer.outputs))

    def forward(self, inputs):
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)
        padding = int(self.layer.size > 1)
        outputs = functional.conv2d(inputs, weight, self.bias, self.layer.stride, padding)
        return outputs if self.layer.linear else outputs.relu_()


class Network(torch.nn.ModuleDict):
    def __init__(self):
        super().__init__({name: Convolution(layer) for name, layer in LAYERS.items()})

    def forward(self, inputs):
        return forward(inputs.permute(0, 3, 1, 2), self, _join)

    def export(self, path):
        arrays = {}
        for name, layer in self.items():
            arrays[name] = layer.weight.detach().view(layer.shape).half().numpy()
            arrays[f"{name}_bias"] = layer.bias.detach().numpy()
        np.savez_compressed(path, **arrays)


def losses(outputs, answers):
    """Return the losses of foreground, depth and seam."""
    outputs = outputs[:, : SEAM + 1].contiguous().float()
    blocks = functional.pixel_unshuffle(answers, 2).unflatten(1, (-1, 4))
    foreground, depth, seam, known = blocks.mean(2).unbind(1)
    entropy = functional.binary_cross_entropy_with_logits
    # Less the answers' own entropy, so that the printed loss tends to zero.
    floor = torch.special.entr(depth) + torch.special.entr(1 - depth)
    depth_error = entropy(outputs[:, DEPTH], depth, reduction="none") - floor
    return torch.stack(
        [
            entropy(outputs[:, FOREGROUND], blocks[:, 0], known[:, None]),
            2 * (depth_error * known * (1 + foreground + 2 * seam)).mean(),
            1.5 * entropy(outputs[:, SEAM], seam, known),
        ]
    )


def _join(fine, coarse):
    enlarged = functional.interpolate(coarse, scale_factor=2.0)
    return fine + enlarged[..., : fine.shape[2], : fine.shape[3]]
