"""What a simulated field shows, and the presets for kinds of cell and imaging conditions."""

from dataclasses import dataclass
from typing import Any

from cellgauge.core.errors import InputError, unknown_name
from cellgauge.core.settings import Settings, setting, specs

_SHARE = (0, 1)


@dataclass(frozen=True)
class SimulationSettings(Settings):
    """The cells, their stain, their surroundings and the microscope. Defaults are for nuclei."""

    diameter: float = setting(34.0, "The width of a typical cell.", limits=(4, 1000), unit="px")
    count: int | None = setting(
        None,
        "The number of cells, if they fit. When absent, it follows from the coverage.",
        limits=(0, 1_000_000),
    )
    coverage: float = setting(0.2, "The share of the field that cells cover.", limits=_SHARE)
    size_spread: float = setting(0.13, "The spread of the log of cell width.", limits=(0, 0.6))
    elongation: float = setting(1.35, "A typical cell's length over its width.", limits=(1, 5))
    irregularity: float = setting(0.25, "How uneven the outlines are.", limits=_SHARE)
    lobed: float = setting(0.1, "The share of cells with a dent or a waist.", limits=_SHARE)
    protrusions: float = setting(0.0, "How far cells stretch into points.", limits=_SHARE)
    clustering: float = setting(0.14, "The share of cells set against another.", limits=_SHARE)
    overlap: float = setting(
        0.12, "How far touching cells press together.", limits=(0, 0.6), unit="radii"
    )

    brightness_spread: float = setting(
        0.22, "The spread of the log of cell brightness.", limits=(0, 1.5)
    )
    taper: float = setting(0.4, "How much dimmer a cell is at its edge.", limits=_SHARE)
    feather: float = setting(
        0.0, "The width over which a cell fades out, inside its edge.", limits=(0, 50), unit="px"
    )
    body: float = setting(0.0, "The glow of a thick body amid a thin cell.", limits=(0, 20))
    texture: float = setting(0.13, "The contrast of the stain's grain.", limits=_SHARE)
    speckles: float = setting(0.35, "The brightness of chromatin speckles.", limits=(0, 5))
    nucleoli: float = setting(0.35, "The darkness of nucleoli.", limits=_SHARE)
    rim: float = setting(0.1, "The extra brightness of a cell's rim.", limits=(0, 5))
    seam: float = setting(0.35, "The darkness of the line between touching cells.", limits=_SHARE)
    transparency: float = setting(
        0.0, "The share of a covered cell's light that shines through.", limits=_SHARE
    )

    background: float = setting(0.04, "The background's level.", limits=(0, 5), unit="cells")
    haze: float = setting(
        0.01, "The level of patchy, fibrous autofluorescence.", limits=(0, 2), unit="cells"
    )
    halo: float = setting(0.12, "The strength of the glow around cells.", limits=(0, 2))
    blobs: float = setting(
        0.0, "Out-of-focus blobs, which are not in the truth.", limits=(0, 2), unit="per cell"
    )
    debris: float = setting(
        0.0, "Small specks, which are not in the truth.", limits=(0, 10), unit="per cell"
    )

    uneven_light: float = setting(0.25, "How much the light falls across a field.", limits=_SHARE)
    blur: float = setting(0.9, "The sigma of the optics' blur.", limits=(0, 50), unit="px")
    defocus: float = setting(
        0.0, "The sigma of further blur in parts of the field.", limits=(0, 50), unit="px"
    )
    snr: float = setting(
        45.0, "The mean cell's signal over the background's noise.", limits=(0.5, 100_000)
    )
    saturation: float = setting(0.0, "The share of cell pixels that saturate.", limits=(0, 0.9))


#: What each kind of field changes in the defaults.
KINDS: dict[str, dict[str, float]] = {
    "nuclei": {},
    "spread": {
        "diameter": 70, "coverage": 0.12, "size_spread": 0.22, "elongation": 1.45,
        "irregularity": 0.7, "lobed": 0, "protrusions": 0.7, "clustering": 0,
        "brightness_spread": 0.35, "taper": 0.7, "feather": 3, "body": 5, "texture": 0.2,
        "speckles": 0.2, "nucleoli": 0, "rim": 1.5, "background": 0.02, "haze": 0, "halo": 0,
        "uneven_light": 0.05, "blur": 0.7, "snr": 100,
    },
    "tissue": {
        "diameter": 22, "coverage": 0.55, "size_spread": 0.25, "elongation": 1.7,
        "irregularity": 0.4, "clustering": 0.7, "overlap": 0.14, "brightness_spread": 0.3,
        "taper": 0.25, "texture": 0.22, "nucleoli": 0.5, "rim": 0.4, "seam": 0.6,
        "background": 0.15, "haze": 0.2, "halo": 0.35, "blobs": 0.08, "defocus": 1, "snr": 20,
    },
}  # fmt: skip

_SHARP, _SOFT = 0.7, 0.7 * 203 / 114

#: The imaging conditions of Dima et al. 2011, Table 1. The last two resolve 114 lp/mm, not 203.
CONDITIONS: dict[int, dict[str, float]] = {
    1: {"snr": 25, "blur": _SHARP},
    2: {"snr": 103, "blur": _SHARP},
    3: {"snr": 221, "blur": _SHARP, "saturation": 0.1},
    4: {"snr": 20, "blur": _SOFT},
    5: {"snr": 50, "blur": _SOFT},
}


def resolve(kind: str, condition: int | None, given: dict[str, Any]) -> SimulationSettings:
    """Lay the given settings over those of the condition, and those over the kind's."""
    if kind not in KINDS:
        raise unknown_name("kind of field", kind, KINDS)
    if condition is not None and condition not in CONDITIONS:
        raise InputError(f"condition must be a whole number from 1 to 5, not {condition!r}.")
    names = [spec.name for spec in specs(SimulationSettings)]
    for name in given:
        if name not in names:
            raise unknown_name("simulator setting", name, names)
    presets: dict[str, Any] = KINDS[kind] | (CONDITIONS[condition] if condition else {})
    return SimulationSettings(**presets | given)
