"""How well EEN, which needs no reference, predicts a cell's d_seg on the real sets.

EEN is taken on the mask's own object, as a user without a reference would take it, and on the
reference cell, as the paper does. Border cells are left out, and for the mask's EEN so are
missed cells, which have no object. A cell has failed if its status is anything but good.
"""

import argparse

import numpy as np
import pandas as pd

import cellgauge as cg
from benchmarks.datasets import load
from cellgauge.metrics.edges import EEN_CUTOFF, edge_quality

SETS = ("u2os", "nih3t3", "bbbc039", "dsb2018", "neuroblastoma")


def scored_cells(name: str, method: str, every: int = 1) -> pd.DataFrame:
    """Segment a set, and return its inner cells with ``een`` and ``mask_een``."""
    tables = []
    for pair in load(name, every):
        mask = cg.segment(pair.image, method, split="geodesic")
        cells = cg.evaluate(mask, pair.reference, image=pair.image).cells
        edges = edge_quality(mask, pair.image)
        own = cells.mask_label.map(pd.Series(edges.een, edges.label, float))
        tables.append(cells.assign(mask_een=own.where(cells.status != "missed"))[~cells.border])
    return pd.concat(tables, ignore_index=True)


def report_row(cells: pd.DataFrame, cutoff: float) -> list[str]:
    found = cells[np.isfinite(cells.mask_een)]
    failed, flagged = found.status != "good", found.mask_een > cutoff
    return [
        f"{len(cells):,}",
        f"{cells.een.corr(cells.d_seg, 'spearman'):.2f}",
        f"{found.mask_een.corr(found.d_seg, 'spearman'):.2f}",
        *(
            f"{flags.mean():.0%}" if len(flags) else "n/a"
            for flags in (flagged, failed[flagged], failed[~flagged])
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["otsu", "llbwip"])
    parser.add_argument("--cutoff", type=float, default=EEN_CUTOFF)
    parser.add_argument("--every", type=int, default=1, help="use only every n-th image")
    options = parser.parse_args()
    print(
        "| Set | Method | Cells | ρ, reference's EEN | ρ, mask's EEN | Flagged "
        "| Failed, of flagged | Failed, of the rest |\n" + "|---" * 8 + "|"
    )
    for name in SETS:
        for method in options.methods:
            row = report_row(scored_cells(name, method, options.every), options.cutoff)
            print(f"| {' | '.join([f'`{name}`', f'`{method}`', *row])} |", flush=True)


if __name__ == "__main__":
    main()
