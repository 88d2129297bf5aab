from concurrent.futures import ThreadPoolExecutor

import pytest

from cellgauge import InputError
from cellgauge.io.output import writing_files


def write(folder, names, **texts):
    with writing_files(folder, names) as staging:
        for name, text in texts.items():
            (staging / name).write_text(text)


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def test_own_files_are_replaced_and_stale_ones_removed(tmp_path):
    write(tmp_path, "abc", a="1", b="1", c="1")
    write(tmp_path, "ab", a="2")
    assert texts(tmp_path) == {"a": "2", "c": "1"}


@pytest.mark.parametrize("name", "ab", ids=["edited", "never written"])
def test_the_users_file_stops_the_block_before_it_starts(tmp_path, name):
    write(tmp_path, "ab", a="1")
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="would replace"), writing_files(tmp_path, "ab"):
        pytest.fail("the block ran")
    assert (tmp_path / name).read_text() == "mine"


def test_a_file_that_appears_during_the_block_is_kept(tmp_path):
    with pytest.raises(InputError, match="would replace"), writing_files(tmp_path, "a") as staging:
        (staging / "a").write_text("1")
        (tmp_path / "a").write_text("mine")
    assert texts(tmp_path) == {"a": "mine"}


def test_a_block_that_fails_changes_nothing(tmp_path):
    write(tmp_path, "a", a="1")
    with pytest.raises(ZeroDivisionError), writing_files(tmp_path, "a") as staging:
        (staging / "a").write_text("2")
        raise ZeroDivisionError
    assert texts(tmp_path) == {"a": "1"}


def test_one_thread_may_nest_blocks_while_others_are_refused(tmp_path):
    write(tmp_path, "a", a="1")
    with writing_files(tmp_path, "a"), ThreadPoolExecutor() as pool:
        write(tmp_path, "a", a="22")
        assert "Another run" in str(pool.submit(write, tmp_path, "a", a="3").exception())
    assert texts(tmp_path) == {"a": "22"}
