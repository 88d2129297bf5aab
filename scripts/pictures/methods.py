"""Write docs/methods.md and its pictures from the declared methods, splitters and settings."""

from pathlib import Path
from string import Template

import numpy as np
import PIL.Image
import skimage as ski

import cellgauge as cg
from cellgauge.core.settings import Spec, specs
from cellgauge.methods.binned_plane import WORKING_DIAMETER
from cellgauge.methods.level_sets.regions import MIN_PRIOR
from cellgauge.methods.method import Method
from cellgauge.methods.registry import METHODS, OPTIONAL_METHODS, SPLITTERS
from cellgauge.methods.splitter import Splitter
from cellgauge.recipe.common import CommonSettings
from cellgauge.simulation.field import simulate

DOCS = Path(__file__).parents[2] / "docs"
PICTURES = DOCS / "images" / "methods"

SHAPE = (200, 280)
GREYS = 20
OUTLINE_COLOUR = (255, 200, 0)


def page() -> str:
    """Return the text of the page."""
    groups = {
        group: "\n\n".join(section(m, "method") for m in METHODS.values() if m.group == group)
        for group in ("everyday", "baseline")
    }
    groups["external"] = "\n\n".join(
        f"### {tool.title}: `--method {tool.name}`\n\n**Use it when:** {tool.use_when}\n\n"
        + settings_table(tool.settings)
        for tool in OPTIONAL_METHODS.values()
    )
    return Template(Path(__file__).with_name("methods_page.md").read_text("utf-8")).substitute(
        groups,
        common=settings_table(CommonSettings),
        splitters="\n\n".join(section(splitter, "split") for splitter in SPLITTERS.values()),
        working_diameter=WORKING_DIAMETER,
        min_prior=MIN_PRIOR,
        max_prior=1 - MIN_PRIOR,
    )


def section(entry: Method | Splitter, stage: str) -> str:
    return "\n\n".join(
        [
            f"### {entry.title}: `--{stage} {entry.name}`",
            f"**Use it when:** {entry.use_when}",
            f"![The outlines from {entry.name}](images/methods/{stage}-{entry.name}.png)",
            settings_table(entry.settings),
        ]
    )


def settings_table(settings: type) -> str:
    rows = [
        f"| `{spec.name}` | {spec.label} | {show(spec.default)} | {allowed(spec)} | {spec.help} |"
        for spec in specs(settings)
    ]
    header = ["| Setting | In the dock | Default | Range | Meaning |", "|---|---|---|---|---|"]
    return "\n".join(header + rows) if rows else "It has no settings of its own."


def allowed(spec: Spec) -> str:
    if spec.limits and not spec.choices:
        return f"{show(spec.limits[0])} to {show(spec.limits[1])} {spec.unit}".strip()
    if spec.kind is str and not spec.choices:
        return "text"
    return ", ".join(map(show, spec.choices or (True, False)))


def show(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {None: "absent", True: "on", False: "off"}[value]
    return value if isinstance(value, str) else f"{value:,.10g}"


def save(name: str, *panels: tuple[np.ndarray, np.ndarray]) -> None:
    """Save images side by side with their labels' outlines, in few colours to keep files small."""
    drawn = []
    for image, labels in panels:
        limits = tuple(np.quantile(image, [0.005, 0.998]))
        grey = ski.exposure.rescale_intensity(image.astype(float), limits, (0, 1)) ** 0.6
        outlines = ski.segmentation.find_boundaries(labels, mode="inner")
        indices = np.where(outlines, GREYS, np.rint(grey * (GREYS - 1)))
        drawn += [indices, np.full((len(image), 4), GREYS - 1)]
    picture = PIL.Image.fromarray(np.hstack(drawn[:-1]).astype(np.uint8))
    picture.putpalette([*np.linspace(0, 170, GREYS).astype(int).repeat(3), *OUTLINE_COLOUR])
    picture.save(PICTURES / f"{name}.png", optimize=True)


def main() -> None:
    PICTURES.mkdir(parents=True, exist_ok=True)
    fields = [
        simulate(shape=SHAPE, seed=4, diameter=26, uneven_light=0.6, brightness_spread=0.35),
        simulate("spread", shape=SHAPE, seed=2, diameter=48, count=5),
    ]
    save("truth", *fields)
    for name in (name for name, method in METHODS.items() if method.group != "external"):
        save(f"method-{name}", *((image, cg.segment(image, name, "none")) for image, _ in fields))
    image, truth = simulate(shape=(200, 564), seed=1, diameter=30, coverage=0.33, clustering=0.6)
    for name in SPLITTERS:
        save(f"split-{name}", (image, cg.split(truth > 0, image, name)))
    (DOCS / "methods.md").write_text(page(), "utf-8")


if __name__ == "__main__":
    main()
