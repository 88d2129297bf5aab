"""The command that writes docs/papers.md."""

import re

import pytest
from matplotlib.figure import Figure

from benchmarks.papers import page
from benchmarks.papers.__main__ import main


def test_results_replace_their_own_place_on_the_page_and_nothing_else(tmp_path):
    file = tmp_path / "page.md"
    file.write_text("a\n<!-- one -->\nold\n<!-- end -->\nb\n<!-- two -->\nkept\n<!-- end -->\n")
    for _ in range(2):
        page.write({"one": page.table(["x", "long"], [[10, 2]]), "plot": Figure((1, 1))}, file)
    assert file.read_text() == (
        "a\n<!-- one -->\n\n| x  | long |\n| -- | ---- |\n| 10 | 2    |\n\n<!-- end -->\n"
        "b\n<!-- two -->\nkept\n<!-- end -->\n"
    )
    assert (tmp_path / "images" / "plot.png").is_file()
    with pytest.raises(SystemExit, match="no place"):
        page.write({"three": ""}, file)


def test_a_partial_run_prints_and_leaves_the_page_alone(data_folder, capsys):
    before = page.PAGE.read_bytes()
    main(["--method", "otsu", "--split", "watershed", "--every", "25"])
    assert re.search(r"`u2os` +\| 1 +\| \d\d\.\d \(91\.6\)", capsys.readouterr().out)
    assert page.PAGE.read_bytes() == before
