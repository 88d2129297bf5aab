"""A 20,000×20,000 slide, two fifths of it empty glass: its time, its memory and its seams."""

import time
import tracemalloc

import numpy as np

import cellgauge as cg

SIDE, ACROSS, WITH_CELLS = 4000, 5, 3


def main() -> None:
    image, truth = cg.simulate(shape=(SIDE, SIDE), seed=1)
    untiled = cg.segment(image)
    background = image[truth == 0][:1_000_000].astype(float)
    noise = np.diff(background).std() / np.sqrt(2)
    glass = np.random.default_rng(0).normal(np.median(background), noise, image.shape)
    row = np.hstack([image] * WITH_CELLS + [glass.astype(image.dtype)] * (ACROSS - WITH_CELLS))
    slide = np.tile(row, (ACROSS, 1))

    tracemalloc.start()
    start = time.perf_counter()
    labels = cg.segment(slide)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    f1 = cg.evaluate(labels[SIDE : 2 * SIDE, SIDE : 2 * SIDE], untiled).summary.f1
    on_glass = np.count_nonzero(labels[:, WITH_CELLS * SIDE + 50 :])
    print(f"{labels.max():,} cells in {seconds:.0f} s")
    print(f"{(peak - labels.nbytes) / 1e9:.1f} GB beyond the input and output")
    print(f"F1 {f1:.3f} against a part segmented untiled; {on_glass} pixels of cell on the glass")


if __name__ == "__main__":
    main()
