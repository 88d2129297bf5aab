import numpy as np
import pandas as pd
import pytest

import cellgauge as cg
from cellgauge.widgets.common.tabs import dock_named, find_dock
from cellgauge.widgets.metrics.dock import MetricsDock

FIELD = cg.simulate_whole_cells(shape=(160, 200), diameter=36, seed=2)


@pytest.fixture
def shows(qtbot):
    """Wait until a layer's features are a fresh measurement, with each label in its own row."""

    def wait(layer, labels, image=None, **options):
        fresh = cg.measure(labels, image, **options).set_index("label").astype(float)

        def check():
            assert set(fresh) <= set(layer.features)
            assert layer.features["index"].tolist() == list(range(len(layer.features)))
            shown = layer.features.dropna(subset="area")[list(fresh)]
            assert shown.index.tolist() == fresh.index.tolist()
            assert np.allclose(shown, fresh, equal_nan=True)

        qtbot.waitUntil(check, timeout=60_000)

    return wait


@pytest.fixture
def measured(viewer, open_dock, shows):
    viewer.add_image(FIELD.image.data, channel_axis=0, name=["nuclei", "protein"])
    mask = viewer.add_labels(FIELD.labels.copy(), name="mask")
    page = open_dock(MetricsDock).tabs.measure
    shows(mask, FIELD.labels, FIELD.image)
    return page, mask


def test_features_follow_painting_and_undo_and_keep_the_users_own(measured, shows):
    _, mask = measured
    mask.features = mask.features.assign(note=lambda table: table["index"] * 10)
    mask.brush_size = 9
    mask.paint((80, 100), 40)
    shows(mask, mask.data, FIELD.image)
    assert mask.features.area[40] > 0
    mask.undo()
    shows(mask, FIELD.labels, FIELD.image)
    assert mask.features.note[3] == 30


def test_chosen_nuclei_add_the_ratio_and_their_edits_are_followed(measured, viewer, shows):
    page, mask = measured
    nuclei = viewer.add_labels(FIELD.nuclei.copy(), name="nuclear mask")
    find_dock(viewer, "Metrics").choices.use("mask", mask)
    page.nuclei.value = nuclei
    shows(mask, FIELD.labels, FIELD.image, nuclei=FIELD.nuclei)
    nuclei.fill(np.argwhere(FIELD.nuclei == 2)[0], 0)
    shows(mask, FIELD.labels, FIELD.image, nuclei=nuclei.data)
    assert mask.features.nucleus_area[2] == 0


def test_cells_are_coloured_by_a_column_until_that_is_switched_off(measured):
    page, mask = measured
    own = mask.colormap
    page.column.value = "area"
    by_area = cg.measure(FIELD.labels).sort_values("area").label
    greens = [mask.get_color(label)[1] for label in by_area]  # Green rises all along viridis.
    assert greens == sorted(greens)
    assert greens[-1] - greens[0] > 0.8
    page.column.value = ""
    assert np.array_equal(mask.colormap.colors, own.colors)


def test_a_range_drops_cells_in_one_undo_step(measured, shows, tmp_path):
    page, mask = measured
    page.column.value, page.low.value = "area", "900"
    page.drop.native.click()
    table = cg.measure(FIELD.labels)
    kept = table.label[table.area >= 900]
    assert 0 < len(kept) < len(table)
    shows(mask, FIELD.labels * np.isin(FIELD.labels, kept), FIELD.image)
    page.save_table(tmp_path / "cells.csv")
    assert pd.read_csv(tmp_path / "cells.csv").label.tolist() == kept.tolist()
    mask.undo()
    assert np.array_equal(mask.data, FIELD.labels)


def test_a_series_shows_the_frame_in_view(viewer, open_dock, shows):
    series = np.stack([FIELD.labels, FIELD.nuclei])
    mask = viewer.add_labels(series, name="mask", axis_labels=("t", "y", "x"))
    open_dock(MetricsDock)
    for frame in (1, 0):
        viewer.dims.set_current_step(0, frame)
        shows(mask, series[frame])


def test_a_range_on_a_result_joins_the_recipe(viewer, open_dock, qtbot):
    viewer.add_image(FIELD.image[0])
    page, segment = open_dock(MetricsDock).tabs.measure, dock_named(viewer, "Segment")
    segment.recipe = cg.Recipe.create("otsu")
    segment.segment()
    qtbot.waitUntil(lambda: bool(page.live.columns), timeout=60_000)
    areas = page.live.columns["area"]
    page.column.value, page.high.value = "area", str(limit := np.median(areas))
    page.drop.native.click()
    assert segment.recipe.keep == (("area", None, limit),)
    qtbot.waitUntil(lambda: list(page.live.columns.get("area", ())) == list(areas[areas <= limit]))
