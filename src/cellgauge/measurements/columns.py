"""Tables as plain arrays by name, which cost less than pandas."""

from typing import TYPE_CHECKING

import numpy as np

from cellgauge.core.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Array]


def stacked(tables: list[Columns]) -> Columns:
    """Stack tables; a column that one of them lacks is NaN there."""
    if len(tables) == 1:
        return tables[0]
    lengths = [len(next(iter(table.values()))) for table in tables]
    return {
        name: np.concatenate(
            [table.get(name, np.full(n, np.nan)) for table, n in zip(tables, lengths, strict=True)]
        )
        for name in dict.fromkeys(name for table in tables for name in table)
    }


def data_frame(columns: Columns) -> pd.DataFrame:
    """Copy a table into pandas."""
    import pandas as pd

    return pd.DataFrame({name: values.copy() for name, values in columns.items()}, copy=False)
