"""3D F1 of the default recipe on the two z stacks."""

import cellgauge as cg
from benchmarks import datasets

#: The z step in pixels, where the set's source gives one, and the F1 to reach.
STACKS = {"embryo": (2.2, 0.85), "simulated_nuclei": (None, 0.8)}


def main() -> None:
    print("| Stack | Cells | F1 | Target | SEG |\n|---|---|---|---|---|")
    for name, image, reference in datasets.load("volumes"):
        step, target = STACKS.get(name, (None, ""))
        labels = cg.segment(image, axes="ZYX", spacing=step and (step, 1, 1))
        found = cg.evaluate(labels, reference).summary
        print(f"| `{name}` | {found.cells} | {found.f1:.2f} | {target} | {found.seg:.2f} |")


if __name__ == "__main__":
    main()
