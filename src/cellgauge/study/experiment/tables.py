"""The tables and the contact sheet of a results folder, derived from its masks' measurements."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cellgauge.core.errors import InputError
from cellgauge.core.progress import checkpoint
from cellgauge.io.finding import natural_order
from cellgauge.io.records import load_record
from cellgauge.io.tables import Table
from cellgauge.study.experiment import store
from cellgauge.study.experiment.conditions import Group
from cellgauge.study.experiment.contact_sheet import ContactSheet
from cellgauge.study.experiment.doubt import doubts
from cellgauge.study.experiment.mask_record import MaskRecord
from cellgauge.study.experiment.means import Total, condition_means, totals

_SUMMARY_COLUMNS = ("image", "mask", "cells", "diameter", "corrected", "error")


class DamagedTable(InputError):
    """A mask's stored measurements cannot be read, so it has to be measured again."""

    def __init__(self, path: Path) -> None:
        super().__init__("Some stored measurements are damaged; run again.")
        self.path = path


def load_table(folder: Path, record: MaskRecord) -> dict[str, Any]:
    """Return a mask's stored ``cells``, as columns, and its ``thumbnail``."""
    path = store.table_path(folder, record.table)
    if stored := load_record(path):
        return stored
    raise DamagedTable(path)


def write_tables(
    folder: Path,
    staging: Path,
    records: Sequence[MaskRecord],
    groups: Mapping[str, Group],
    failures: Mapping[str, str],
) -> list[dict[str, Total]]:
    """Write the tables into ``staging``, an image at a time, and return each image's totals."""
    used = [key for key in ("condition", "well") if any(getattr(g, key) for g in groups.values())]
    keys = {name: {key: getattr(group, key) for key in used} for name, group in groups.items()}
    sums, sheet = [], ContactSheet(staging)
    with Table(("image", "label", *used)) as cells, Table(("image",)) as images:
        for record in records:
            checkpoint()
            stored = load_table(folder, record)
            cells.add(stored["cells"], image=record.image, **keys[record.image])
            sums.append(totals(stored["cells"]))
            means = {name: _rounded(total.mean) for name, total in sums[-1].items()}
            images.add_row(
                {"image": record.image, **keys[record.image], "cells": record.cells} | means
            )
            sheet.add(record.image, record.cells, stored["thumbnail"])
        cells.save(staging / store.MEASUREMENTS)
        images.save(staging / store.PER_IMAGE)
    sheet.finish()
    _write_summary(staging / store.SUMMARY, records, groups, keys, failures)
    if "condition" in used:
        _write_conditions(staging / store.PER_CONDITION, [groups[r.image] for r in records], sums)
    return sums


def _write_summary(
    path: Path,
    records: Sequence[MaskRecord],
    groups: Mapping[str, Group],
    keys: Mapping[str, dict[str, str]],
    failures: Mapping[str, str],
) -> None:
    rows: list[dict[str, Any]] = [{"image": name, "error": why} for name, why in failures.items()]
    rows += [
        {
            "image": record.image,
            "mask": record.mask,
            "cells": record.cells,
            "diameter": round(record.diameter, 2),
            "corrected": record.is_corrected,
            **keys[record.image],
            "scale_in_doubt": record.scale_in_doubt,
            "uncertainty": round(record.uncertainty, 3),
            "doubt": doubt.reason,
            "recipe": record.recipe,
            "model": record.model,
        }
        for record, doubt in zip(records, doubts(records, groups), strict=True)
    ]
    with Table(_SUMMARY_COLUMNS) as table:
        for row in sorted(rows, key=lambda row: natural_order(row["image"])):
            table.add_row(row)
        table.save(path)


def _write_conditions(path: Path, groups: Sequence[Group], sums: list[dict[str, Total]]) -> None:
    with Table(("measurement", "condition")) as table:
        for name in dict.fromkeys(name for image in sums for name in image):
            images = zip(groups, (image.get(name, Total(0, 0)) for image in sums), strict=True)
            for condition, found in condition_means(images).items():
                figures = {"sd": found.sd, **found.interval._asdict()}
                table.add_row(
                    {
                        "measurement": name,
                        "condition": condition,
                        "replicates": len(found.replicates),
                        "cells": found.cells,
                        **{key: _rounded(figures[key]) for key in ("mean", "sd", "low", "high")},
                    }
                )
        table.save(path)


def _rounded(value: float) -> float:
    return float(f"{value:.8g}")
