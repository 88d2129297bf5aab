import dask.array as da
import numpy as np
import pandas as pd
import pytest

import cellgauge as cg


def stack():
    labels = np.zeros((10, 20, 24), np.int32)
    labels[0:6, 3:9, 3:9], labels[2:9, 10:16, 12:20] = 1, 2
    return labels


def test_a_bare_stack_is_a_volume_whose_end_planes_are_no_border():
    reference, mask = stack(), stack()
    mask[6:8, 3:9, 3:9] = 1
    cells = cg.evaluate(mask, reference).cells
    assert cells[["tet", "tee", "border", "plane"]].values.tolist() == [
        [1, 0.75, False, 2.5],
        [1, 1, False, 5],
    ]


def test_a_time_series_has_a_row_per_frame_and_cell():
    reference, mask = stack(), stack()
    mask[3] = 0
    mask[9, 5:8, 5:8] = 4
    result = cg.evaluate(mask, reference, axes="TYX")
    assert len(result.cells) == 13
    assert result.cells.query("status == 'missed'")[["frame", "label"]].values.tolist() == [
        [3, 1],
        [3, 2],
    ]
    assert result.summary.f1 == pytest.approx(2 * 11 / 24)
    assert "9 of 10 frames" in result.notes[0]
    assert cg.evaluate(mask, reference, axes="TYX", frames=[9]).summary.added == 1
    with pytest.raises(cg.InputError, match="0 to 9"):
        cg.evaluate(mask, reference, axes="TYX", frames=[10])


def test_an_edit_can_add_a_frame_to_those_scored():
    reference, mask = stack(), stack()
    result = cg.evaluate(mask, reference, axes="TYX")
    reference[9, 2:5, 2:5] = 7
    cells = result.after_edit(mask, reference, np.s_[9:10, 2:5, 2:5]).cells
    pd.testing.assert_frame_equal(cells, cg.evaluate(mask, reference, axes="TYX").cells)


@pytest.mark.parametrize("planes", [[4], [1, 5], [1, 3, 4]])
@pytest.mark.parametrize("partial", [False, True])
def test_a_reference_on_some_planes_is_scored_on_those(planes, partial):
    mask, reference = stack(), np.zeros_like(stack())
    for plane in planes:  # Each plane's outlines have ids of their own.
        reference[plane] = (mask[plane] + 10 * plane) * (mask[plane] > 0)
    result = cg.evaluate(mask, reference, partial=partial)
    assert set(result.cells.plane) == set(planes)
    assert (result.summary.match_error, result.summary.hausdorff) == (0, 0)
    assert result.summary.f1 == (None if partial else 1)


def test_neighbouring_planes_are_scored_alone_when_marked_complete():
    mask, reference = stack(), np.zeros_like(stack())
    reference[3:6] = mask[3:6]
    assert cg.evaluate(mask, reference).summary.mean_tee < 0.6
    marked = cg.Reference(reference, complete=(np.s_[3:7, :, :],))
    summary = cg.evaluate(mask, marked).summary
    assert (summary.mean_tee, summary.cells, summary.added) == (1, 6, 1)


def test_axes_in_any_order_and_lazy_arrays_give_the_same_table():
    reference = np.stack([stack(), stack()[::-1]])
    mask = np.roll(reference, 1, axis=-1)
    expected = cg.evaluate(mask, reference).cells
    assert expected.frame.tolist() == [0, 0, 1, 1]
    moved = [da.from_array(one.transpose(2, 1, 3, 0), chunks=8) for one in (mask, reference)]
    pd.testing.assert_frame_equal(cg.evaluate(*moved, axes="YZXT").cells, expected)


def test_physical_units_come_from_whatever_knows_them():
    image = cg.Image(np.zeros((10, 20, 24)), "ZYX", (2.0, 0.5, 0.5), "µm")
    result = cg.evaluate(np.roll(stack(), 1, axis=0), stack(), image=image)
    assert result.cells.volume_um3.tolist() == [108, 168]
    figures = result.summary.as_dict()
    assert (figures["hausdorff"], figures["hausdorff_um"]) == (1, 2)
    flat = cg.Reference(stack()[3], spacing=(0.5, 0.25), unit="nm")
    assert cg.evaluate(stack()[3], flat).cells.area_nm2.tolist() == [4.5, 6]


@pytest.mark.parametrize(("axis", "axes"), [(0, None), (-1, None), (0, "CYX")])
def test_the_image_may_have_channels(axis, axes):
    labels = stack()[3]
    noise = np.random.default_rng(0).normal(size=(2, *labels.shape))
    channels = [noise[0], noise[1] + 20 * (labels > 0)]
    image = np.stack(channels, axis)
    snr = cg.evaluate(labels, labels, image=image, axes=axes, channel=1).summary.snr
    assert snr == cg.evaluate(labels, labels, image=channels[1]).summary.snr
    with pytest.raises(cg.InputError, match="2 channels"):
        cg.evaluate(labels, labels, image=image, axes=axes)
    with pytest.raises(cg.InputError, match="same pixels"):
        cg.evaluate(labels, labels, image=noise[0, 1:])


def test_progress_rises_to_one_and_cancel_stops():
    seen = []
    cg.evaluate(stack(), stack(), axes="TYX", image=stack(), progress=seen.append)
    assert len(seen) > 10
    assert np.all(np.diff(seen) > -1e-9)
    assert seen[-1] == 1
    seen.clear()
    with pytest.raises(cg.Cancelled):
        cg.evaluate(stack(), stack(), progress=seen.append, cancel=lambda: len(seen) > 2)
