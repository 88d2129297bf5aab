import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage as ndi
from skimage.measure import label, regionprops

import cellgauge as cg
from cellgauge.cli.app import main
from cellgauge.core.settings import specs
from cellgauge.simulation.settings import KINDS, SimulationSettings

LAYOUT = {
    "diameter", "count", "coverage", "size_spread", "elongation", "irregularity", "lobed",
    "protrusions", "clustering", "overlap",
}  # fmt: skip


@given(
    kind=st.sampled_from(list(KINDS)),
    shape=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    seed=st.integers(0, 1000),
    diameter=st.floats(4, 60),
    coverage=st.floats(0, 1),
    overlap=st.floats(0, 0.6),
)
def test_cells_are_connected_and_numbered_without_gaps(kind, shape, seed, **settings):
    image, labels = cg.simulate(kind, shape=shape, seed=seed, debris=0.5, **settings)
    assert (image.shape, image.dtype, labels.shape) == (shape, np.uint16, shape)
    assert image.max() <= 4095
    assert len(np.unique(labels[labels > 0])) == labels.max() == label(labels, connectivity=1).max()


def test_a_seed_fixes_the_field():
    first, again, other = (cg.simulate(shape=(96, 96), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first.labels, other.labels)


def test_count_diameter_and_elongation_are_as_asked():
    labels = cg.simulate(shape=(700, 700), count=150, diameter=20, elongation=2, lobed=0).labels
    cells = regionprops(labels)
    assert len(cells) == 150
    assert np.median([c.equivalent_diameter_area for c in cells]) == pytest.approx(20, rel=0.06)
    lengths = [c.axis_major_length / c.axis_minor_length for c in cells]
    assert np.median(lengths) == pytest.approx(2, rel=0.15)


def test_clustering_sets_how_many_cells_touch():
    def clumps(clustering):
        return ndi.label(cg.simulate(count=40, clustering=clustering).labels)[1]

    assert clumps(0) == 40
    assert 12 <= clumps(0.5) <= 28


def test_the_truth_is_where_the_light_is():
    flat = dict.fromkeys(
        ("brightness_spread", "taper", "texture", "speckles", "nucleoli", "rim", "seam", "haze"), 0
    )
    image, labels = cg.simulate(halo=0, uneven_light=0, blur=0, snr=1e5, **flat)
    assert np.mean((image > (image.min() + image.max()) / 2) != (labels > 0)) < 1e-4


@pytest.mark.parametrize("spec", specs(SimulationSettings), ids=lambda spec: spec.name)
def test_each_setting_changes_the_image_and_only_the_layout_moves_cells(spec):
    common = {"shape": (128, 128), "diameter": 20, "clustering": 0.5}
    value = {"count": 3, "diameter": 25, "elongation": 2, "snr": 5, "clustering": 0}.get(
        spec.name, 0.55
    )
    usual, changed = cg.simulate(**common), cg.simulate(**common | {spec.name: value})
    assert not np.array_equal(usual.image, changed.image)
    assert np.array_equal(usual.labels, changed.labels) == (spec.name not in LAYOUT)


@pytest.mark.parametrize(
    ("condition", "snr", "spread"),
    [(1, 25, 8), (2, 103, 31), (3, 221, 72), (4, 20, 9), (5, 50, 21)],
)
def test_conditions_show_the_same_cells_at_the_snr_that_dima_reports(condition, snr, spread):
    image, labels = cg.simulate("spread", condition=condition)
    cells, background = image[labels > 0], image[labels == 0]
    assert np.array_equal(labels, cg.simulate("spread").labels)
    assert (cells.mean() - background.mean()) / background.std() == pytest.approx(snr, abs=spread)
    assert np.mean(cells == 4095) == pytest.approx(0.1 * (condition == 3), abs=0.005)


def test_an_overfull_field_holds_what_fits():
    assert 5 < cg.simulate(shape=(100, 100), count=1_000_000).labels.max() < 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "nucleii"}, "did you mean 'nuclei'"),
        ({"condition": 6}, "from 1 to 5"),
        ({"diamter": 3}, "did you mean 'diameter'"),
        ({"snr": 0}, "snr must be"),
        ({"shape": (3, 4, 5)}, "shape must be"),
        ({"shape": (10**6, 10**6)}, "over the limit"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(cg.InputError, match=message):
        cg.simulate(**arguments)


def test_simulating_reports_progress_and_can_be_cancelled():
    seen = []
    cg.simulate(shape=(64, 64), blobs=1, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1
    seen.clear()
    with pytest.raises(cg.Cancelled):
        cg.simulate(progress=seen.append, cancel=lambda: bool(seen))


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["simulate", *map(str, arguments)])
    return ended.value.code


def test_the_command_writes_the_pairs_that_python_draws(tmp_path):
    options = "-n", 2, "--seed", 7, "--kind", "spread", "--condition", 4, "--shape", "90x120"
    assert run("-o", tmp_path, *options, "--set", "diameter=30") == 0
    field = cg.simulate("spread", condition=4, shape=(90, 120), seed=8, diameter=30)
    for folder, expected in zip(("images", "references"), field, strict=True):
        first, second = sorted((tmp_path / folder).iterdir())
        assert first.name == "spread_condition4_007.tif"
        assert np.array_equal(tifffile.imread(second), expected)


@pytest.mark.parametrize("options", [("--shape", "big"), ("--set", "seed=2"), ("--kind", "x")])
def test_the_command_refuses_bad_options_and_writes_nothing(tmp_path, capsys, options):
    assert run("-o", tmp_path, *options) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("confluent", [False, True])
def test_whole_cells_have_one_nucleus_each_and_the_ratio_asked_for(confluent):
    plain = {"blur": 0, "snr": 100_000, "background": 0, "haze": 0, "uneven_light": 0}
    image, cells, nuclei = cg.simulate_whole_cells(
        3, confluent=confluent, shape=(250, 250), **plain
    )
    assert np.array_equal(nuclei, cells * (nuclei > 0))
    assert np.array_equal(np.unique(nuclei), np.arange(cells.max() + 1))
    assert ((cells > 0).mean() > 0.85) == confluent
    protein = image[1] - float(image[1].min())
    for cell in range(1, cells.max() + 1):
        cytoplasm = protein[(cells == cell) & (nuclei == 0)].mean()
        assert protein[nuclei == cell].mean() / cytoplasm == pytest.approx(3, rel=0.01)
