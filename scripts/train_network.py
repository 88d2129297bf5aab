"""Fit the network of the ``auto`` method: ``python -m scripts.train_network DATA_FOLDER``.

It needs PyTorch, which the package itself does not, and about 20 minutes on one core with bfloat16.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from cellgauge.network.model import DEFAULT_WEIGHTS
from scripts.training.batches import batches
from scripts.training.model import Network, losses
from scripts.training.sources import training_groups

RATE, WARM_UP, DECAY_SHARE = 4e-3, 100, 0.8
REPORT_EVERY = 1000


def train(folder: Path, output: Path, steps: int, fields: int, seed: int) -> None:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(seed)
    stream = batches(training_groups(folder, fields, rng), rng)
    network = Network()
    weights = [layer.weight for layer in network.values()]
    optimisers = [
        torch.optim.Muon(weights, RATE, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([layer.bias for layer in network.values()], RATE, fused=True),
    ]
    recent = torch.zeros(3)
    for step in range(1, steps + 1):
        inputs, answers = map(torch.from_numpy, next(stream))
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(inputs)
        parts = losses(outputs, answers)
        parts.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        rate = RATE * min(step / WARM_UP, 1, (1 - step / steps) / DECAY_SHARE)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        recent += parts.detach() / REPORT_EVERY
        if step % REPORT_EVERY == 0:
            print(step, "foreground, depth, seam:", recent.numpy().round(4), flush=True)
            recent.zero_()
            network.export(output)
    network.export(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the sets bbbc039 and dsb2018")
    parser.add_argument("--output", type=Path, default=DEFAULT_WEIGHTS)
    parser.add_argument("--steps", type=int, default=38_000)
    parser.add_argument("--fields", type=int, default=1000, help="simulated images of each kind")
    parser.add_argument("--seed", type=int, default=0)
    train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
