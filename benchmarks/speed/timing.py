"""Timing two rivals in alternating runs, and the rows that report it."""

import time
import tracemalloc
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

HEADER = (
    "| Work | Input | Ours | Peer | Ratio | Target | Memory, ours / peer |\n" + "|---" * 7 + "|"
)
_SECONDS_PER_RACE = 2.0


class Row(NamedTuple):
    work: str
    input: str
    ours: float
    peer: float
    target: float | None = None
    memory: tuple[float, float] | None = None

    def __str__(self) -> str:
        ratio = float(self.peer / self.ours)
        target = f"{self.target:g}×" + " (missed)" * (ratio < self.target) if self.target else ""
        memory = " / ".join(f"{b / 1e6:,.0f}" for b in self.memory) + " MB" if self.memory else ""
        times = duration(self.ours), duration(self.peer)
        return f"| {' | '.join((self.work, self.input, *times, f'{ratio:.1f}×', target, memory))} |"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def peak_memory(call: Callable[[], object]) -> float:
    """Return the most bytes that a call held at once, NumPy's and numba's arrays included."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def race(*rivals: Callable[[], object], rounds: int = 15) -> list[float]:
    """Return each rival's median time over alternating runs; slow ones get fewer runs."""
    runs: list[list[float]] = []
    while not runs or (len(runs) < rounds and sum(map(sum, runs)) < _SECONDS_PER_RACE):
        runs.append([timed(rival) for rival in rivals])
    return [median(times) for times in zip(*runs, strict=True)]


def duel(
    work: str,
    name: str,
    ours: Callable[[], object],
    peer: Callable[[], object],
    target: float | None,
) -> Row:
    """Measure memory first, which also warms both up, and then time."""
    memory = peak_memory(ours), peak_memory(peer)
    return Row(work, name, *race(ours, peer), target, memory)
