"""Fit the default's weights: ``python -m scripts.train_network FOLDER``.

The run is seeded, and keeps its state in the folder, so the same command resumes it. It writes
``first.bin``, which has not seen the held-out images, and then ``final.bin``, which ships.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from cellgauge.core.atomic import atomic_path
from cellgauge.network.model import Model
from cellgauge.network.optimiser import Optimiser
from cellgauge.network.training import Schedule, initial_parameters, train
from scripts.training.batches import ROUND, round_of_batches
from scripts.training.sources import real_groups, simulated_groups

STAGES = {
    "first": Schedule(10_000, rate=4e-3, warm_up=100, weight_decay=0.03),
    "final": Schedule(40_000, rate=2.5e-3, warm_up=200, falling_share=0.9, weight_decay=0.03),
}


def run(folder: Path, fields: int, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    parameters = initial_parameters(rng)
    simulated = simulated_groups(fields, rng)
    for number, (stage, schedule) in enumerate(STAGES.items(), 1):
        optimiser, state = Optimiser(parameters), folder / f"{stage}.npz"
        if state.exists():
            with np.load(state) as saved:
                parameters[:] = saved["parameters"]
                optimiser = Optimiser(
                    parameters, saved["momentum"], saved["variance"], int(saved["steps"])
                )
        groups = real_groups(stage == "final") + simulated
        while optimiser.steps < schedule.steps:
            rng = np.random.default_rng([seed, number, optimiser.steps // ROUND])
            train(optimiser, round_of_batches(groups, rng), schedule)
            with atomic_path(state) as draft, draft.open("wb") as file:
                np.savez(file, **vars(optimiser))
            with atomic_path(folder / f"{stage}.bin") as draft:
                draft.write_bytes(Model.of(parameters).to_bytes())
            print(time.strftime("%X"), stage, optimiser.steps, "of", schedule.steps, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the run keeps its state and weights")
    parser.add_argument("--fields", type=int, default=600, help="simulated images of each kind")
    parser.add_argument("--seed", type=int, default=0)
    run(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
