import numpy as np
import pandas as pd

from cellgauge.io.tables import Table, write_csv


def test_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "-a", "@b", 'c,"d"\ne', None], "value": [-1.5] * 5})
    write_csv(frame, tmp_path / "a.csv")
    saved = pd.read_csv(tmp_path / "a.csv").fillna("")
    assert saved["'=name"].tolist() == ["'=1+1", "'-a", "'@b", 'c,"d"\ne', ""]
    assert saved["value"].tolist() == [-1.5] * 5


def test_parts_with_other_columns_line_up(tmp_path):
    with Table(["image"]) as table:
        table.add({"id": np.array([2**60 + 1]), "een": np.array([np.nan])}, image="a\n")
        table.add({"area": np.array([4.5]), "id": np.array([7])}, image="é")
        table.save(tmp_path / "a.csv")
    expected = f'\ufeffimage,id,een,area\r\n"a\n",{2**60 + 1},,\r\né,7,,4.5\r\n'
    assert (tmp_path / "a.csv").read_bytes() == expected.encode()


def test_numbers_come_back_exactly(tmp_path):
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-100, 100)
    values[:3] = np.nan, np.inf, -np.inf
    with Table() as table:
        table.add({"value": values})
        table.save(tmp_path / "a.csv")
    saved = pd.read_csv(tmp_path / "a.csv")
    np.testing.assert_array_equal(saved.value, values)
