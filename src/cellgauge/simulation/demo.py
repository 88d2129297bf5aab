"""The field that the demo and the sample data show."""

from cellgauge.simulation.field import Field, simulate


def demo_field() -> Field:
    """Simulate nuclei that are crowded and uneven enough for methods to fail in different ways."""
    return simulate(
        shape=(640, 640), coverage=0.24, clustering=0.3, brightness_spread=0.45, snr=14, seed=4
    )
