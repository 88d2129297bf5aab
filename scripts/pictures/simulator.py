"""The pictures and the table of settings on the simulator's page."""

from pathlib import Path

from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

import cellgauge as cg
from benchmarks.papers.page import table, write
from cellgauge.core.settings import specs
from cellgauge.simulation.settings import CONDITIONS, KINDS, SimulationSettings, resolve

PAGE = Path(__file__).parents[2] / "docs" / "simulator.md"

EXAMPLES = {
    **{f'"{kind}"': {"kind": kind} for kind in KINDS},
    "speckles, halo, blobs, debris": {
        "diameter": 48, "speckles": 2, "nucleoli": 0, "halo": 0.6, "blobs": 0.4, "debris": 1,
        "brightness_spread": 0.5, "snr": 15,
    },
    "clustering, overlap, blur": {
        "diameter": 44, "clustering": 0.6, "overlap": 0.3, "coverage": 0.35, "blur": 5, "seam": 0,
        "elongation": 1.1, "brightness_spread": 0.03, "halo": 0,
    },
}  # fmt: skip


def gallery(fields: dict[str, dict], side: int) -> Figure:
    figure = Figure((10, 2.25), layout="constrained")
    for axes, (title, settings) in zip(figure.subplots(1, 5), fields.items(), strict=True):
        image = cg.simulate(shape=(side, side), seed=2, **settings).image
        axes.imshow(image, cmap="gray", norm=PowerNorm(0.7))
        axes.set_title(title, fontsize=9)
        axes.set_axis_off()
    return figure


def settings_table() -> str:
    rows = []
    for spec in specs(SimulationSettings):
        values = [getattr(resolve(kind, None, {}), spec.name) for kind in KINDS]
        defaults = ["" if value is None else f"{value:g}" for value in values]
        rows.append((f"`{spec.name}`", *defaults, spec.unit, spec.help))
    return table(("Setting", *KINDS, "Unit", "Meaning"), rows)


def main() -> None:
    conditions = {f"condition={n}": {"kind": "spread", "condition": n} for n in CONDITIONS}
    results = {
        "simulator-kinds": gallery(EXAMPLES, 320),
        "simulator-conditions": gallery(conditions, 220),
        "settings": settings_table(),
    }
    write(results, PAGE)


if __name__ == "__main__":
    main()
