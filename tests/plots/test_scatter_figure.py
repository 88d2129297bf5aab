import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import cellgauge as cg
from benchmarks.stroke import disc_field
from cellgauge.plots.export import save_figure
from cellgauge.plots.scatter import Scatter, scatter_figure
from cellgauge.plots.series import EEN_D_SEG, measure_series, status_series
from cellgauge.plots.stamps import stamp_markers


@pytest.fixture(scope="module")
def result():
    mask, reference = disc_field((150, 160), 40)
    image = (reference > 0) + np.random.default_rng(0).normal(0, 0.1, mask.shape)
    return cg.evaluate(mask, reference, image=image, second_reference=np.roll(reference, 1, 0))


@pytest.mark.parametrize("measure", ["status", "snr", "een_flag", "area", "mask_label"])
def test_every_cell_is_drawn_once_where_it_scores(result, measure):
    axes = scatter_figure(result.cells, measure).axes[0]
    lines = [line for line in axes.lines if line.get_linestyle() == "None" and line.get_visible()]
    drawn = np.vstack([line.get_xydata() for line in lines])
    assert sorted(drawn.tolist()) == sorted(result.cells[["tet", "tee"]].values.tolist())
    hollow = sum(len(line.get_xdata()) for line in lines if line.get_markerfacecolor() == "none")
    assert hollow == result.summary.border_cells > 0
    assert axes.get_xlim()[0] < drawn.min() and axes.get_xlim()[1] > 1


def test_classes_of_a_measure_ascend(result):
    snr = result.columns["snr"]
    classes = [snr[one.rows] for one in measure_series(result.cells, "snr")]
    assert len(classes) == 5
    assert np.array_equal(np.concatenate([np.sort(one) for one in classes]), np.sort(snr))
    with pytest.raises(cg.InputError, match="did you mean 'snr'"):
        measure_series(result.cells, "snrr")


def test_picking_finds_the_nearest_point_within_reach(result):
    scatter = Scatter(Figure().add_subplot())
    scatter.show(status_series(result.cells))
    worst = result.cells.d_seg.idxmax()
    x, y = scatter.axes.transData.transform(result.cells.loc[worst, ["tet", "tee"]].tolist())
    assert scatter.nearest(x + 1, y)[1] == worst
    assert scatter.nearest(-50, -50) is None


def test_stamped_markers_look_as_matplotlib_draws_them(result):
    pictures = []
    for stamped in (False, True):
        canvas = FigureCanvasAgg(Figure((3, 3)))
        scatter = Scatter(canvas.figure.add_subplot(), animated=True)
        scatter.show(status_series(result.cells))
        canvas.draw()
        empty = np.array(canvas.buffer_rgba(), float)
        for line in scatter.artists:
            stamp_markers(line, canvas.get_renderer()) if stamped else line.draw(
                canvas.get_renderer()
            )
        pictures.append(np.abs(np.array(canvas.buffer_rgba(), float) - empty).sum(axis=-1))
    assert np.corrcoef(pictures[0].ravel(), pictures[1].ravel())[0, 1] > 0.85
    assert pictures[1].sum() == pytest.approx(pictures[0].sum(), rel=0.1)


@pytest.mark.parametrize(
    ("suffix", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figures_save_by_suffix(result, tmp_path, suffix, start):
    save_figure(scatter_figure(result.cells, view=EEN_D_SEG), tmp_path / f"plot.{suffix}", dpi=50)
    assert (tmp_path / f"plot.{suffix}").read_bytes().startswith(start)


def test_names_stay_text_and_other_suffixes_are_refused(result, tmp_path):
    name = r"$\broken{$"
    figure = scatter_figure(
        result.cells.assign(well=name), "well", region=result.region, title=name
    )
    save_figure(figure, tmp_path / "plot.svg")
    assert (tmp_path / "plot.svg").read_text().count(f">{name}") == 2
    with pytest.raises(cg.InputError, match=r"\.png, \.svg or \.pdf"):
        save_figure(scatter_figure(result.cells[:0]), tmp_path / "plot.bmp")
