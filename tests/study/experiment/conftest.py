import pytest

from tests.study.experiment.plates import save, squares


@pytest.fixture
def images(tmp_path):
    for count in (2, 3, 4):
        save(tmp_path / "images" / f"n{count}.tif", squares(count))
    return tmp_path / "images"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
