from html import unescape

import numpy as np
import pandas as pd
import pytest
import scipy

import cellgauge as cg
from cellgauge.core.reference import Reference
from cellgauge.study.experiment import Results, save_correction, segment_files
from cellgauge.study.experiment.conditions import Conditions
from cellgauge.study.experiment.corrections import merge_masks
from tests.study.experiment.plates import RECIPE, contents, save, squares

WELLS = Conditions("map.csv", {"B03": "drug", "extra": "own"})


@pytest.mark.parametrize(
    ("conditions", "name", "expected"),
    [
        (Conditions("{condition}_*"), "day 1/DMSO_3_x.ome.tif", ("DMSO", "")),
        (Conditions("*_{drug}_{dose}"), "7_TNF_0.5.tif", ("TNF 0.5", "")),
        (Conditions("{condition}/{well}/*"), "TNF/dish 2/a.tif", ("TNF", "dish 2")),
        (WELLS, "plate_B03_s1.tif", ("drug", "B03")),
        (WELLS, "r02c03f01p01.tiff", ("drug", "B03")),
        (WELLS, "B - 03(fld 1).tif", ("drug", "B03")),
        (WELLS, "x_WellB03_Seq1", ("drug", "B03")),
        (WELLS, "B3_f01.tif", ("drug", "B03")),
        (WELLS, "B03/f01.tif", ("drug", "B03")),
        (WELLS, "plate_B_3_0", ("drug", "B03")),
        (WELLS, "sub/Extra.tif", ("own", "")),
        (WELLS, "plate_B030.tif", ("", "")),
    ],
)
def test_names_give_conditions_and_wells(conditions, name, expected):
    assert conditions.groups([name])[name][:2] == expected


def test_numbered_fields_are_not_taken_for_wells():
    names = [f"drug/P01_{well}_F{field:02}.tif" for well in ("A01", "B01") for field in (1, 2)]
    assert [g.well for g in Conditions().groups(names).values()] == ["A01", "A01", "B01", "B01"]
    assert not any(g.well for g in Conditions().groups(["F01_7.tif", "F02_9.tif"]).values())


@pytest.fixture
def plate(tmp_path):
    """Two fields in each of six wells, with other numbers of cells and other brightness."""
    random = np.random.default_rng(0)
    for well in ("A01", "A02", "A03", "B01", "B02", "B03"):
        for site in (1, 2):
            brightness = random.integers(100, 200) + 300 * (well[0] == "B")
            save(tmp_path / f"plate/{well}_s{site}.tif", squares(random.integers(2, 9), brightness))
    (tmp_path / "map.csv").write_text(",1,2,3\nA,DMSO,DMSO,DMSO\nB,<b>$x$,<b>$x$,<b>$x$")
    return tmp_path / "plate"


def test_wells_are_the_replicates(plate, out):
    segment_files(RECIPE, plate, out, conditions=plate.with_name("map.csv"), plot="mean_intensity")
    cells = pd.read_csv(out / "measurements.csv")
    by_image = pd.read_csv(out / "per_image.csv", index_col="image").mean_intensity
    assert by_image.to_dict() == pytest.approx(
        cells.groupby("image").mean_intensity.mean().to_dict()
    )
    table = pd.read_csv(out / "per_condition.csv").query("measurement == 'mean_intensity'")
    assert table.condition.tolist() == ["DMSO", "<b>$x$"]
    for row in table.itertuples():
        wells = cells[cells.condition == row.condition].groupby("well").mean_intensity.mean()
        interval = scipy.stats.ttest_1samp(wells, 0).confidence_interval()
        assert (row.replicates, row.mean, row.low, row.high) == pytest.approx(
            (3, wells.mean(), *interval)
        )
    assert "<b>" not in (out / "experiment.html").read_text("utf-8")
    assert "<b>$x$" in unescape((out / "conditions.svg").read_text("utf-8"))


def test_a_point_of_the_plot_leads_to_its_cell(plate, out):
    segment_files(RECIPE, plate, out, conditions="{condition}0*")
    results = Results(out)
    data = results.plot_data("mean_intensity")
    for index, value in enumerate(data.points[1].cells):
        record, row = data.locate(1, True, index)
        assert record.image[0] == "B" and results.cells(record)["mean_intensity"][row] == value
    assert data.locate(1, False, 2)[0].image == "B03_s1.tif"


def test_a_folder_remembers_its_conditions_until_it_is_given_others(plate, out):
    segment_files(RECIPE, plate, out, conditions=plate.with_name("map.csv"))
    plate.with_name("map.csv").unlink()
    before = contents(out)
    segment_files(RECIPE, plate, out)
    assert contents(out) == before
    with pytest.raises(cg.InputError, match="gives a condition to none"):
        segment_files(RECIPE, plate, out, conditions="x{condition}")
    assert segment_files(RECIPE, plate, out, conditions="none").segmented == 0
    assert not (out / "per_condition.csv").exists()


@pytest.mark.parametrize(
    ("true_width", "verdict"), [(8, "could explain all of it"), (14, "cannot explain it")]
)
def test_the_report_says_whether_errors_explain_a_difference(tmp_path, out, true_width, verdict):
    """The drug's cells look 14 pixels wide and the control's 8, as the control's truly are."""
    for condition, width, drawn in (("control", 8, 8), ("drug", 14, true_width)):
        for number in range(2):
            columns = np.arange(160) % 16
            rows = (np.arange(160) % 16 < 10)[:, None]
            save(
                tmp_path / f"in/{condition}/{number}.tif",
                np.uint16(10 + 190 * (rows & (columns < width))),
            )
            cg.write_labels(
                tmp_path / f"drawn/{condition}/{number}.tif",
                scipy.ndimage.label(rows & (columns < drawn))[0],
            )
    run = segment_files(RECIPE, tmp_path / "in", out, references=tmp_path / "drawn")
    assert "drug differs from control by +75%" in run.notes[-1] and verdict in run.notes[-1]
    assert verdict in (out / "experiment.html").read_text("utf-8")


def test_corrected_patches_give_the_recipes_bias(tmp_path, out):
    save(tmp_path / "a.tif", np.tile(squares(9), (6, 1)))
    segment_files(RECIPE, tmp_path / "a.tif", out, plot="area")
    ids = cg.read_labels(out / "a.tif").data
    ids[:160][np.arange(160) % 40 >= 20] = 0  # The lower half of each cell, in four rows of six.
    patches = tuple((slice(top, top + 40), slice(0, 160)) for top in range(0, 160, 40))
    save_correction(out / "a.tif", Reference(ids, patches))
    assert "areas are 100% too large" in (out / "experiment.html").read_text("utf-8")


def test_two_channels_give_cells_nuclei_and_their_ratio(tmp_path, out):
    for name, ratio in (("low", 0.5), ("high", 3)):
        image = cg.simulate_whole_cells(ratio, shape=(200, 200))[0]
        names = {"axes": "CYX", "Labels": list(image.channel_names)}
        save(tmp_path / f"in/{name}/a.tif", np.asarray(image), imagej=True, metadata=names)
    recipe = cg.Recipe.create("otsu", channel="protein", nuclei="nuclei")
    segment_files(recipe, tmp_path / "in", out)
    cells, nuclei = (cg.read_labels(folder / "high/a.tif") for folder in (out, out / "_nuclei"))
    expected = cg.measure(cells, image, nuclei=nuclei)
    table = pd.read_csv(out / "measurements.csv").query("condition == 'high'")
    np.testing.assert_allclose(
        table[expected.columns].astype(float), expected.astype(float), atol=0.1, rtol=1e-6
    )
    results = Results(out)
    means = results.plot_data(results.measurements[0]).means
    assert (means["low"].mean, means["high"].mean) == pytest.approx((0.5, 3), rel=0.2)


def test_a_users_work_is_carried_over_to_a_new_mask():
    def row(text):
        return np.array([[int(digit) for digit in text if digit != " "]])

    # In turn: a trimmed cell, a deleted one, a checked patch, an untouched cell, and a new one.
    old = row("1110 220 0330 440 000")
    corrected = row("1100 000 0330 440 000")
    new = row("5550 660 7777 888 011")
    patch = (slice(0, 1), slice(7, 11))
    merged = merge_masks(old, Reference(corrected, (patch,)), new)
    assert merged.data.tolist() == row("1100 000 0330 888 099").tolist()
    assert merged.complete == (patch,)
