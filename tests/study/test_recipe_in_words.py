import numpy as np
import pytest

import cellgauge as cg
from cellgauge.core.reference import Origin
from cellgauge.study.comparison.wording import notes
from cellgauge.study.recipe_in_words import recipe_sentences


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"channel": "DAPI"}, "Cells were segmented in channel DAPI"),
        ({"channel": "actin", "nuclei": "DAPI"}, "Nuclei were segmented in channel DAPI"),
        ({"channel": "actin", "nuclei": "DAPI"}, "grown into a cell through channel actin"),
        ({"nuclei": "DAPI"}, "A ring around each nucleus"),
        ({"keep": {"area": (50, None)}}, "kept if their area was at least 50."),
    ],
)
def test_the_words_follow_the_recipe(options, words):
    assert words in " ".join(recipe_sentences(cg.Recipe.create(**options)))


@pytest.mark.parametrize("origin", ["outlined", "traced"])
def test_advice_for_auto_says_when_one_click_outlines_flatter_it(origin):
    image, truth = cg.simulate(shape=(200, 200))
    origins = dict.fromkeys(np.unique(truth)[1:].tolist(), Origin(origin))
    result = cg.compare(image, cg.Reference(truth, origins=origins), methods=["auto"])
    assert any("flatter" in note for note in notes(result)) == (origin == "outlined")
