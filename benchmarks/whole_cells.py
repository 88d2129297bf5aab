"""Cells from nuclei, and their measurements: accuracy, ratios and speed.

The odd-numbered fields of `cells` never guided the design. Name parts to run only those.
"""

import argparse
from functools import partial

import numpy as np
import skimage as ski

import cellgauge as cg
from benchmarks.datasets import DATA, load, true_diameter
from benchmarks.peers import skimage_recipe
from benchmarks.speed.timing import HEADER, duel

RECIPE = cg.Recipe.create(channel=1, nuclei=0)
#: What `measure` gives for a cell, as far as `regionprops_table` has it.
PROPERTIES = (
    *("label", "centroid", "area", "equivalent_diameter_area", "perimeter_crofton"),
    *("axis_major_length", "axis_minor_length", "eccentricity", "intensity_mean", "intensity_max"),
)
FEW_PROPERTIES = ("label", "area", "intensity_mean")


def skimage_cells(image: np.ndarray, diameter: float) -> tuple[np.ndarray, np.ndarray]:
    """Find nuclei by the scikit-image recipe, and flood the thresholded stain from them."""
    nuclei = skimage_recipe(image[0], diameter)
    stain = np.log1p(ski.filters.gaussian(image[1], 1, preserve_range=True))
    inside = (stain > ski.filters.threshold_otsu(stain)) | (nuclei > 0)
    return ski.segmentation.watershed(-stain, nuclei, mask=inside), nuclei


def skimage_table(image: np.ndarray, diameter: float) -> list[dict]:
    cells, nuclei = skimage_cells(image, diameter)
    table = partial(ski.measure.regionprops_table, intensity_image=np.moveaxis(image, 0, -1))
    parts = [table(part, properties=FEW_PROPERTIES) for part in (nuclei, cells * (nuclei == 0))]
    return [table(cells, properties=PROPERTIES), *parts]


def our_table(image: object, recipe: cg.Recipe = RECIPE) -> object:
    found = recipe.apply(image)
    return cg.measure(found.labels, image, nuclei=found.nuclei)


def accuracy() -> None:
    rivals = {
        "cells from nuclei": RECIPE.run,
        "after learning": fifty_cells().run,
        "scikit-image": lambda image: skimage_cells(image, 21)[0],
        "`auto` on actin": partial(cg.segment, channel=1),
    }
    print("| Fields of `cells` | Method | F1 | Mean F1 | Match error |\n" + "|---" * 5 + "|")
    for half, first in (("held out", 1), ("guided the design", 0)):
        for name, run in rivals.items():
            found = [
                cg.evaluate(run(p.image), p.reference).summary for p in load("cells")[first::2]
            ]
            means = np.mean([(one.f1, one.mean_f1, one.match_error) for one in found], axis=0)
            print(
                f"| {half} | {name} | {' | '.join(f'{mean:.3f}' for mean in means)} |", flush=True
            )


def fifty_cells() -> cg.Recipe:
    """Learn from a complete patch of about seventeen cells in each of three guiding fields."""
    images, references = [], []
    for _, image, reference in load("cells")[0:6:2]:
        side = round(np.sqrt(17 * reference.size / (np.unique(reference).size - 1)))
        box = tuple(slice((n - side) // 2, (n + side) // 2) for n in reference.shape)
        images.append(image)
        references.append(cg.Reference(reference * np.isin(reference, reference[box]), (box,)))
    learned = cg.learn(images, references, start=RECIPE)
    print(learned.report, flush=True)
    return learned


def ratios() -> None:
    truths = (0.5, 1, 2, 4)
    print(f"| Field | Cells as | {' | '.join(map(str, truths))} |\n" + "|---" * 6 + "|")
    recipes = {"grown": RECIPE, "rings": cg.Recipe.create(nuclei=0)}
    for kind, confluent in (("sparse", False), ("confluent", True)):
        fields = [cg.simulate_whole_cells(r, confluent=confluent, seed=100).image for r in truths]
        for name, recipe in recipes.items():
            found = [our_table(f, recipe).nucleus_cytoplasm_ratio_protein.mean() for f in fields]
            cells = [
                f"{r:.2f} ({r / truth - 1:+.1%})" for r, truth in zip(found, truths, strict=True)
            ]
            print(f"| {kind} | {name} | {' | '.join(cells)} |", flush=True)
    for path in sorted((DATA / "bbbc014").rglob("*.tif")):
        for name, recipe in recipes.items():
            ratio = our_table(cg.read_image(path), recipe).filter(like="ratio").iloc[:, 1]
            quartiles = ", ".join(f"{q:.2f}" for q in ratio.quantile([0.25, 0.5, 0.75]))
            print(f"{path.stem}, {name}: {len(ratio)} cells, quartiles {quartiles}")


def speed() -> None:
    print(HEADER)
    for side, diameter in ((720, 44), (5400, 24)):
        field = cg.simulate_whole_cells(shape=(side, side), diameter=diameter, coverage=0.34)
        image, name = field.image.data, f"{side}×{side}, {field.labels.max():,} cells"
        peer = partial(skimage_table, image, true_diameter(field.nuclei))
        print(duel("Two channels to a table", name, partial(our_table, image), peer, 3), flush=True)
        ours = partial(cg.measure, field.labels, image)
        table = partial(ski.measure.regionprops_table, field.labels, np.moveaxis(image, 0, -1))
        for work, properties, target in (
            ("`measure` / `regionprops_table`", PROPERTIES, 5),
            ("The same, the peer giving only area and mean", FEW_PROPERTIES, None),
        ):
            print(duel(work, name, ours, partial(table, properties), target), flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, ratios, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
