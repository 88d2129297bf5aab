"""File > Open Sample: images with their references."""

from typing import Any

import numpy as np

import cellgauge as cg
from cellgauge.core.image import single_channel
from cellgauge.simulation.demo import crowded_field
from cellgauge.widgets.common.layers import OPACITY, LayerData


def simulated_field() -> list[LayerData]:
    """Simulate crowded nuclei of uneven brightness, with their truth."""
    return _as_layers("simulated nuclei", *crowded_field())


def spread_cells() -> list[LayerData]:
    """Simulate whole cells with thin, dim edges, with their truth."""
    return _as_layers("simulated cells", *cg.simulate("spread", shape=(768, 768)))


def u2os_nuclei() -> list[LayerData]:
    """Download five fields of U2OS nuclei, as the frames of a stack."""
    return _coelho_layers("u2os")


def nih3t3_nuclei() -> list[LayerData]:
    """Download five unevenly lit fields of NIH3T3 nuclei, as the frames of a stack."""
    return _coelho_layers("nih3t3")


def _coelho_layers(cell_line: str) -> list[LayerData]:
    from cellgauge.widgets import coelho

    pairs = [coelho.fetch_pair(cell_line, number) for number in coelho.NUMBERS]
    images = np.stack([single_channel(cg.read_image(image)) for image, _ in pairs])
    references = np.stack([cg.read_labels(reference) for _, reference in pairs])
    return _as_layers(cell_line.upper(), images, references, axis_labels=("frame", "y", "x"))


def _as_layers(name: str, image: Any, reference: Any, **options: Any) -> list[LayerData]:
    return [
        (image, {"name": name, **options}, "image"),
        (reference, {"name": "reference", "opacity": OPACITY, **options}, "labels"),
    ]
