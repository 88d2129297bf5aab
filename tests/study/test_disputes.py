"""Scattered drawn cells cannot show false objects, so no advice may rest on them."""

import numpy as np
import pytest
from skimage.segmentation import expand_labels

import cellgauge as cg
from tests.fields import discs, photograph

SHAPE = (200, 250)
CELLS = discs(SHAPE, [(r, c) for r in range(25, 200, 50) for c in range(25, 250, 50)], 11)
EXTRA = discs(SHAPE, [(r, c) for r in range(50, 200, 50) for c in range(50, 250, 50)], 9)
DRAWN = CELLS * (CELLS % 2)
#: The eager mask outlines the drawn cells better, and has twelve objects more.
MASKS = {
    "eager": expand_labels(CELLS, 1) + np.where(EXTRA, EXTRA + 100, 0),
    "strict": expand_labels(CELLS, 1.5),
}


def compare(reference=DRAWN, masks=MASKS, **options):
    return cg.compare(
        photograph(CELLS), reference, methods=[], masks=masks, partial=True, **options
    )


def test_there_is_no_advice_while_the_leaders_disagree_on_undrawn_objects(tmp_path):
    result = compare(output=tmp_path)
    assert result.best is None and "disagree on 12 undrawn objects" in result.verdict
    assert sorted(EXTRA[tuple(np.rint(result.disputed.centre.tolist()).astype(int).T)]) == [
        *range(1, 13)
    ]
    assert set(result.disputed.found_by) == {"eager"}
    assert not (tmp_path / "methods.txt").exists()


@pytest.mark.parametrize(("are_cells", "expected"), [(True, "eager"), (False, "strict")])
def test_a_few_answers_decide(are_cells, expected):
    result = compare().answered([are_cells] * 6)
    assert result.best == result.table.name[0] == expected
    assert "6 objects on which" in result.methods_paragraph


def test_a_patch_decides_too():
    box = np.s_[30:120, 30:170]
    reference = cg.Reference(CELLS * np.isin(CELLS, [*CELLS[box].flat, *DRAWN.flat]), (box,))
    assert compare(reference).best == "strict"


def test_a_rival_that_misses_drawn_cells_explains_the_others_extra_objects():
    masks = {"good": expand_labels(CELLS, 1), "blind": CELLS * (CELLS <= 10)}
    assert compare(masks=masks).best == "good"


def test_leaders_that_agree_on_the_objects_need_no_answers():
    result = compare(masks={"close": expand_labels(CELLS, 1), "wide": expand_labels(CELLS, 3)})
    assert result.best == "close" and result.disputed.empty and "false objects" in str(result)


def test_disputes_survive_the_journal(tmp_path):
    for name, array in {"image": photograph(CELLS), "drawn": DRAWN, **MASKS}.items():
        cg.write_labels(tmp_path / f"{name}.tif", array)
    masks = {name: tmp_path / f"{name}.tif" for name in MASKS}
    paths = tmp_path / "image.tif", tmp_path / "drawn.tif"
    result = cg.compare(*paths, methods=[], masks=masks, partial=True, output=tmp_path / "out")
    assert result.verdict == compare().verdict


def test_a_volume_has_disputes_too():
    cells, eager, drawn, strict = (
        np.pad([one] * 5, ((2, 2), (0, 0), (0, 0)))
        for one in (CELLS, MASKS["eager"], DRAWN, MASKS["strict"])
    )
    masks = {"eager": eager, "strict": strict}
    result = cg.compare(photograph(cells), drawn, methods=[], masks=masks, partial=True, axes="ZYX")
    assert [centre[0] for centre in result.disputed.centre] == [4] * 12
