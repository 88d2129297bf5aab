import os
import sys

import pytest


@pytest.fixture
def viewer(request):
    """A real viewer on a real display; an offscreen one would draw nothing."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("a real viewer needs a display; run the tests with `make test` or xvfb-run")
    return request.getfixturevalue("make_napari_viewer")(show=True)


@pytest.fixture
def open_dock(viewer, qtbot):
    """Open a dock class in the viewer, and close it after the test."""
    opened = []

    def open_(dock_class):
        dock = dock_class(viewer)
        opened.append((dock, viewer.window.add_dock_widget(dock, tabify=bool(opened))))
        return dock

    yield open_
    for dock, frame in opened:
        if not dock.closed:
            viewer.window.remove_dock_widget(frame)
        dock.native.deleteLater()


@pytest.fixture
def finish(qtbot):
    """Wait until a dock's job has been delivered. The first one may compile kernels."""
    return lambda dock: qtbot.waitUntil(lambda: not dock.runner.busy, timeout=180_000)


@pytest.fixture(autouse=True)
def user_data(tmp_path, monkeypatch):
    """Keep recovery files out of the real user's data folder."""
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_: tmp_path / "user data")
    return tmp_path / "user data"
