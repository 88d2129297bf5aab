"""Which real images the network of ``auto`` may see.

Training has two stages. The first leaves out a part of every set, on which its weights are scored.
The final one adds that part of the small sets, and never a fifth of ``bbbc039`` and ``dsb2018``.
"""

LARGE_SETS = ("bbbc039", "dsb2018")
SMALL_SETS = ("kromp", "tissue", "embryos", "organoids")

#: Whole objectives, embryos and stains are held out where the names tell them apart.
_HELD_OUT_NAMES = {
    "tissue": ("40x_air",),
    "embryos": ("Emb04", "Emb09"),
    "organoids": ("d4_18", "d4_120", "d0_16"),
}


def is_fitted(name: str, index: int, image: str, final: bool = True) -> bool:
    """Tell whether a set's image, at this place in the order of names, is learnt from."""
    if name == "dsb2018_more" or (final and name in SMALL_SETS):
        return True
    if name in _HELD_OUT_NAMES:
        return not any(part in image for part in _HELD_OUT_NAMES[name])
    return name in (*LARGE_SETS, *SMALL_SETS) and index % 5 != 2
