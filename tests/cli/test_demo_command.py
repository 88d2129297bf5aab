from pathlib import Path

import pandas as pd


def test_without_a_window_the_demo_improves_a_mask_and_names_its_pictures(run_command, tmp_path):
    ended = run_command("demo", "-o", tmp_path)
    pictures = [
        Path(line.strip()) for line in ended.out.split("The pictures are:")[1].splitlines()[1:]
    ]
    assert ended.code == 0
    assert {picture.name for picture in pictures} == {"contact_sheet.png", "scatter.png"}
    assert all(picture.stat().st_size > 10_000 for picture in pictures)
    before, after = (
        pd.read_csv(tmp_path / stage / "scores" / "images.csv").match_error[0]
        for stage in ("before", "after")
    )
    assert after < 0.6 * before
