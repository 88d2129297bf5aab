import re

from scripts.pictures.methods import DOCS, page


def test_the_page_is_up_to_date():
    written = (DOCS / "methods.md").read_text("utf-8")
    assert written == page(), "run python -m scripts.pictures.methods"


def test_every_picture_exists():
    pictures = re.findall(r"\]\((images/.+?)\)", page())
    assert len(pictures) > 20
    assert [name for name in pictures if not (DOCS / name).is_file()] == []
