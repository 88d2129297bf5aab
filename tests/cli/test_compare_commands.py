import re
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
import tifffile
from skimage.segmentation import expand_labels

import cellgauge as cg
from cellgauge.study.comparison import rounds
from tests.fields import NINE, photograph

NAMES = ("control/a", "control/b", "drug <b>$x$/a", "drug <b>$x$/é")
QUICK = ("--method", "otsu", "--method", "kmeans", "--no-splitters")


@pytest.fixture(autouse=True)
def experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(NAMES):
        cg.write_labels(f"references/{name}_labels.png", expand_labels(NINE, 2))
        cg.write_labels(f"cellpose/{name}_cp_masks.tif", expand_labels(NINE, 1.5))
        Path("images", name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(f"images/{name}.tif", photograph(NINE, seed))


@pytest.fixture
def compare(run_command):
    return lambda *more, to="out": run_command(
        "compare", "images", "references", "-o", to, *QUICK, *more
    )


def ranking(folder="out"):
    return pd.read_csv(f"{folder}/ranking.csv", index_col="name").drop(columns="seconds")


def test_the_report_stands_alone_and_keeps_users_text_as_text(compare):
    result = compare("--masks", "<script>x</script>=cellpose")
    assert (result.code, result.err) == (0, "")
    assert "<script>x</script> > " in result.out
    page = Path("out/report.html").read_text("utf-8")
    assert "<script" not in page and "<b>$x$" not in page
    assert "drug <b>$x$/é.tif" in unescape(page)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    parts = (
        "is best",
        "methods section",
        ">Ranking<",
        "By condition",
        ">Scatters<",
        ">Worst cells<",
        "and versions",
    )
    places = [page.index(part) for part in parts]
    assert places == sorted(places)
    figure = Path("out/figure.svg").read_text("utf-8")
    assert "<image" not in figure and "<script>x</script>" in unescape(figure)
    assert "image/png" not in page and Path("out/figure.pdf").exists()
    assert len(pd.read_csv("out/by_cell.csv")) == 3 * 4 * 9
    assert set(pd.read_csv("out/by_condition.csv").condition) == {"control", "drug <b>$x$"}
    assert cg.Recipe.load("out/best_recipe.json").method == ranking().index[1]


def test_a_bad_file_and_a_lone_one_are_named_while_the_rest_finish(compare):
    Path("images/control/a.tif").write_bytes(b"II*\0 cut short")
    Path("cellpose/control/b_cp_masks.tif").unlink()
    result = compare("--masks", "cellpose")
    assert result.code == 1
    assert "control/a.tif" in result.err and "b.tif has no mask from cellpose" in result.err
    assert ranking().cells.tolist() == [18] * 3
    assert "2 files left out" in Path("out/report.html").read_text("utf-8")


def test_a_second_run_redoes_only_what_changed(compare, monkeypatch):
    compare()
    first, played, play = ranking(), [], rounds._score_source
    monkeypatch.setattr(
        rounds, "_score_source", lambda *job: played.append(job[-1][0].name) or play(*job)
    )
    compare()
    assert not played and ranking().equals(first)
    cg.write_labels("references/control/b_labels.png", NINE)
    compare()
    assert played == ["control/b.tif"] and not ranking().equals(first)
    compare("--partial")
    assert len(played) == 5


def test_a_tuned_file_is_ranked_by_its_held_out_score(run_command, compare):
    result = run_command(
        "tune",
        "images",
        "references",
        "-o",
        "mine.json",
        "--method",
        "otsu",
        "--set",
        "min_area=20",
    )
    assert result.code == 0 and "36 cells, each scored with" in result.out
    recipe = cg.Recipe.load("mine.json")
    assert (recipe.common.min_area, recipe.common.edge > 0) == (20, True)
    assert compare("--recipe", "mine.json").code == 0
    row = ranking().loc["mine"]
    assert row["rank"] == 1 and "Held-out" in row.note and f"{row.match_error:.3f}" in result.out


def test_no_input_is_overwritten(run_command, compare):
    result = run_command("tune", "images", "references", "-o", "images/control/a.tif")
    assert result.code == 1 and ".json" in result.err
    (mine := cg.Recipe.create("threshold", level=0)).save("out/best_recipe.json")
    compare("--recipe", "out/best_recipe.json")
    assert cg.Recipe.load("out/best_recipe.json") == mine


def test_a_file_that_cellgauge_did_not_write_is_kept(run_command, compare):
    Path("out").mkdir()
    for path in (Path("out/report.html"), Path("mine.json")):
        path.write_text("my notes")
    for result in (compare(), run_command("tune", "images", "references", "-o", "mine.json")):
        assert result.code == 1 and "move it" in result.err
    assert Path("out/report.html").read_text() == Path("mine.json").read_text() == "my notes"
    assert not Path("out/ranking.csv").exists()


def test_a_cluster_gives_the_same_tables(compare):
    distributed = pytest.importorskip("distributed")
    cg.tune("images", "references", methods=["otsu"]).save("mine.json")
    compare("--recipe", "mine.json", "--workers", "1", to="local")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        assert compare("--recipe", "mine.json", "--scheduler", cluster.scheduler_address).code == 0
    assert ranking().equals(ranking("local"))
    assert Path("out/by_cell.csv").read_bytes() == Path("local/by_cell.csv").read_bytes()
