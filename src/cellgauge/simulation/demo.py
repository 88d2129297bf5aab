"""The field that the demo and the sample data show."""

from cellgauge.simulation.field import Field, simulate


def demo_field() -> Field:
    """Simulate nuclei that are crowded and uneven enough for every method to fail somewhere."""
    return simulate(
        shape=(640, 640),
        coverage=0.28,
        clustering=0.45,
        overlap=0.3,
        seam=0.1,
        size_spread=0.2,
        brightness_spread=0.55,
        defocus=2.5,
        snr=9,
        seed=4,
    )
