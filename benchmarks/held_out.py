"""Which images of the two training sets the network of ``auto`` may see."""

TRAINING_SETS = ("bbbc039", "dsb2018")
_EVERY, _FIRST = 5, 2


def held_out(images: list) -> list:
    """Return every fifth image of a whole set that is in the order of its names."""
    return images[_FIRST::_EVERY]


def fitted(images: list) -> list:
    """Return the other four fifths."""
    return [image for index, image in enumerate(images) if index % _EVERY != _FIRST]
