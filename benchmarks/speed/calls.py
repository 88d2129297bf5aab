"""The Python calls, each as a user makes it, with no hint; the peers are told the diameter."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import skimage as ski
from scipy import ndimage as ndi
from sklearn.cluster import KMeans
from stardist.matching import matching

import cellgauge as cg
from benchmarks import datasets
from benchmarks.learning import random_patch
from benchmarks.peers import skimage_recipe
from benchmarks.speed.fields import Field
from benchmarks.speed.timing import Row, duel, peak_memory, race, timed
from cellgauge.imaging.outlines import move_outlines
from cellgauge.simulation.stacks import simulate_stack

LEVEL_SETS = ("llbwip", "chan_vese", "bls", "lsbr", "rsfe", "drlse", "two_step", "three_step")


def default_recipe(fields: list[Field]) -> Iterator[Row]:
    work = "`segment` / scikit-image recipe"
    for field in fields:
        ours, peer = partial(cg.segment, field.image), partial(skimage_recipe, *field[1::2])
        yield duel(work, field.name, ours, peer, 3 if field is fields[1] else None)
    for name, target in (("u2os", 3), ("nih3t3", 3), ("bbbc039", 1)):
        if (datasets.DATA / name).is_dir():
            pairs = [pair for pair in datasets.load(name, every=2) if pair.reference.any()]
            times = [
                race(
                    partial(cg.segment, image),
                    partial(skimage_recipe, image, datasets.true_diameter(reference)),
                    rounds=3,
                )
                for _, image, reference in pairs
            ]
            yield Row(work, f"`{name}`, mean", *np.mean(times, axis=0), target)


def quick_methods(fields: list[Field]) -> Iterator[Row]:
    peers: list[tuple[str, str, Callable[[Field], object], float, list[Field]]] = [
        ("otsu", "scikit-image and SciPy", _otsu, 4, fields),
        ("kmeans", "`sklearn` KMeans", _kmeans, 30, fields[:3]),
        ("canny", "`skimage` canny", _canny, 2, fields),
    ]
    for method, peer_name, peer, target, inputs in peers:
        for field in inputs:
            ours = partial(cg.segment, field.image, method, "none")
            yield duel(f"`{method}` / {peer_name}", field.name, ours, partial(peer, field), target)


def level_sets(fields: list[Field]) -> Iterator[Row]:
    """Race them all against one peer call; on 14 Mpx that call takes minutes, so it is left out."""
    for field in fields[:2]:
        peer = partial(ski.segmentation.chan_vese, field.image)
        ours = [partial(cg.segment, field.image, method, "none") for method in LEVEL_SETS]
        memory = [peak_memory(call) for call in (*ours, partial(peer, max_num_iter=2))]
        *times, peer_time = race(*ours, peer)
        for method, seconds, peak in zip(LEVEL_SETS, times, memory, strict=False):
            work, target = f"`{method}` / `skimage` chan_vese", 30 if method == "llbwip" else 10
            yield Row(work, field.name, seconds, peer_time, target, (peak, memory[-1]))


def scores(fields: list[Field]) -> Iterator[Row]:
    for field in fields:
        mask = cg.segment(field.image)
        ours, peer = partial(_cell_table, mask, field.truth), partial(matching, field.truth, mask)
        yield duel("`evaluate().cells` / `stardist` matching", field.name, ours, peer, 3)


def studies(fields: list[Field]) -> Iterator[Row]:
    field = fields[1]
    drawn = np.where(field.truth <= 10, field.truth, 0)
    ours = [partial(call, field.image, drawn, partial=True) for call in (cg.compare, cg.tune)]
    ours[0]()
    compare, tune, peer = race(*ours, partial(ski.segmentation.chan_vese, field.image))
    yield Row("`compare` / one chan_vese", "1.4 Mpx, 10 drawn", compare, peer, 1)
    yield Row("`tune` / two chan_vese", "1.4 Mpx, 10 drawn", tune, 2 * peer, 1)


def learning(fields: list[Field]) -> Iterator[Row]:
    """Learn from three patches that are drawn tighter, so that every stage runs."""
    field, rng = fields[1], np.random.default_rng(0)
    drawn = [random_patch(move_outlines(field.truth, -4), rng) for _ in range(3)]
    images = [field.image + np.uint16(offset) for offset in range(3)]
    times = []

    def show(recipe: cg.Recipe) -> None:
        recipe.run(field.image)
        times.append(time.perf_counter())

    cg.learn(images, drawn)
    start = time.perf_counter()
    cg.learn(images, drawn, preview=show)
    whole, peer = (
        time.perf_counter() - start,
        timed(partial(ski.segmentation.chan_vese, field.image)),
    )
    yield Row("First learned mask / one chan_vese", "1.4 Mpx, 30 drawn", times[0] - start, peer, 1)
    yield Row("`learn` with its check / three chan_vese", "1.4 Mpx, 30 drawn", whole, 3 * peer, 1)


def stacks(fields: list[Field]) -> Iterator[Row]:
    stack, _ = simulate_stack((20, 256, 256), count=60, seed=int(fields[0].image[0, 0]))
    whole, deep = (
        partial(cg.segment, s, spacing=(3, 1, 1)) for s in (stack, np.tile(stack, (10, 1, 1)))
    )
    whole()
    ours, tenfold, singly = race(whole, deep, lambda: [cg.segment(plane) for plane in stack])
    yield Row("A stack / 1.5 times its planes one by one", "20×256×256", ours, 1.5 * singly, 1)
    yield Row("Ten times the planes / twelve times the time", "200×256×256", tenfold, 12 * ours, 1)


def _cell_table(mask: np.ndarray, truth: np.ndarray) -> object:
    return cg.evaluate(mask, truth).cells


def _objects(mask: np.ndarray, diameter: float) -> np.ndarray:
    labels = ndi.label(ndi.binary_fill_holes(mask))[0]
    return ski.morphology.remove_small_objects(labels, max_size=int(np.pi * (diameter / 6) ** 2))


def _otsu(field: Field) -> np.ndarray:
    return _objects(field.image > ski.filters.threshold_otsu(field.image), field.diameter)


def _kmeans(field: Field) -> np.ndarray:
    return KMeans(5, random_state=0).fit_predict(field.image.reshape(-1, 1).astype(np.float32))


def _canny(field: Field) -> np.ndarray:
    edges = ski.feature.canny(field.image / field.image.max(), sigma=2)
    return ndi.label(ndi.binary_fill_holes(edges))[0]
