"""The picture of docs/teaching.md."""

import napari

from benchmarks.datasets import Pair
from benchmarks.teaching import teach
from cellgauge.simulation.demo import autofluorescent_section
from scripts.pictures.screens import photograph, save, settle


def main() -> None:
    fields = [autofluorescent_section(seed) for seed in (1, 3, 5)]
    pictures = []

    def photograph_result(stage: str, viewer: napari.Viewer) -> None:
        if stage == "learnt":
            viewer.reset_view()
            settle(seconds=0.5)
            pictures.append(photograph(viewer))

    teach([Pair(f"section {n}", *field) for n, field in enumerate(fields, 1)], photograph_result)
    save(pictures[-1], "teaching-dock.png")


if __name__ == "__main__":
    main()
