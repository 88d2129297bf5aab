import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import imageio.v3 as iio
import numpy as np
import pytest

import cellgauge as cg
from cellgauge.widgets import coelho, samples
from cellgauge.widgets.common.tabs import find_dock
from cellgauge.widgets.demo import open_demo
from tests.fields import NINE

GREY = (NINE * 20).astype(np.uint8)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder of stand-ins for the real files, served on the loopback interface."""
    folder, hashes = tmp_path / "site", {}
    for name in coelho.SHA256:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        iio.imwrite(folder / name, np.dstack([GREY] * 3) if "dna-images" in name else GREY // 20)
        hashes[name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(coelho, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(coelho, "SHA256", hashes)
        monkeypatch.setattr(coelho.pooch, "os_cache", lambda name: tmp_path / name)
        yield folder
        server.shutdown()


@pytest.mark.parametrize("sample", [samples.u2os_nuclei, samples.nih3t3_nuclei])
def test_real_samples_download_as_grey_frames_with_references(served, sample):
    (images, *_), (references, *_) = sample()
    assert np.array_equal(images, [GREY] * 5)
    assert np.array_equal(references, [NINE] * 5)


def test_a_changed_or_missing_download_is_refused(served):
    image = served / "data/images/dna-images/gnf/dna-0.png"
    image.write_bytes(b"changed")
    with pytest.raises(cg.InputError, match="checksum"):
        samples.u2os_nuclei()
    image.unlink()
    with pytest.raises(cg.InputError, match="could not be downloaded"):
        samples.u2os_nuclei()


def test_the_demo_opens_scored_and_its_mask_improves(viewer, qtbot):
    open_demo(viewer)
    metrics = viewer.window.dock_widgets["Metrics (cellgauge)"]
    qtbot.waitUntil(lambda: metrics.evaluation is not None, timeout=180_000)
    assert len(metrics.evaluation.cells) == viewer.layers["reference"].data.max()
    find_dock(viewer, "Reference").teaching.runner.wait()
    find_dock(viewer, "Segment").runner.wait()
    default = cg.evaluate(cg.segment(viewer.layers[0].data), viewer.layers["reference"].data)
    qtbot.waitUntil(
        lambda: metrics.evaluation.summary.match_error < 0.6 * default.summary.match_error
    )
    viewer.window.remove_dock_widget("all")
