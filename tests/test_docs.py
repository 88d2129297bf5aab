"""The manual's examples run, and its generated pages are current."""

import re
import shlex
from pathlib import Path

import pytest
import tifffile

import cellgauge as cg
from scripts.pictures.reference_pages import PAGES

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


@pytest.fixture
def lab_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [("cells.tif", "cells_labels.tif")]
    names += [(f"images/{well}.tif", f"references/{well}.tif") for well in ("a", "b", "c")]
    Path("images").mkdir()
    for seed, (image, reference) in enumerate(names):
        field = cg.simulate(shape=(200, 220), diameter=24, seed=seed)
        tifffile.imwrite(image, field.image)
        cg.write_labels(reference, field.labels)


@pytest.mark.parametrize("page", [p for p in MANUAL if examples(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, lab_folder):
    namespace = {"__name__": "example"}
    for example in examples(page, "python"):
        exec(compile(example, page.name, "exec"), namespace)


def test_the_tutorials_commands_run(tmp_path, monkeypatch, run_command):
    monkeypatch.chdir(tmp_path)
    lines = "".join(examples(ROOT / "docs" / "tutorial.md", "sh")).splitlines()
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("cellgauge")
    ]
    assert len(commands) >= 4
    for command in commands:
        assert run_command(*command).code == 0, command


@pytest.mark.parametrize("name", PAGES)
def test_generated_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == PAGES[name](), "run `make pictures`"
