"""Scoring a mask against a reference."""

from collections.abc import Iterable
from typing import Any

from cellgauge.core.arrays import as_sliceable, format_shape
from cellgauge.core.errors import InputError
from cellgauge.core.image import Channel, Spacing
from cellgauge.core.progress import Cancel, Progress, monitored, span, unreported
from cellgauge.core.reference import Reference
from cellgauge.metrics.agreement import AgreementRegion, agreement_region
from cellgauge.metrics.edges import EEN_CUTOFF
from cellgauge.metrics.layout import Layout, matching_image, resolve_layout
from cellgauge.metrics.overlap import OverlapTable, check_same_shape, overlap_table
from cellgauge.metrics.parts import Scoring
from cellgauge.metrics.result import Evaluation

__all__ = ["Evaluation", "evaluate"]


def evaluate(
    mask: Any,
    reference: Any,
    *,
    partial: bool = False,
    include_border: bool = False,
    image: Any = None,
    nuclei: Any = None,
    second_reference: Any = None,
    een_cutoff: float = EEN_CUTOFF,
    judge_splits: bool = False,
    frames: Iterable[int] | None = None,
    axes: str | None = None,
    spacing: Spacing | None = None,
    channel: Channel | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Evaluation:
    """Score a mask against a reference, cell by cell and as a whole.

    Parameters
    ----------
    mask, reference : arrays of one shape
        Booleans or whole-number ids of any dtype, 0 for background. They may be lazy. One that
        holds a single value is binary, and its connected pieces are its cells.
    partial
        Only some cells are drawn, so undrawn ones count against nothing.
    include_border
        Count the cells and added objects on the image's border in the means and status counts.
    image : array, optional
        The image under the labels. It adds SNR, quality index, edge thickness and EEN, and the
        bias of the mean intensity.
    nuclei : array, optional
        The nuclei of whole cells. With an image, it adds the bias of the nuclear to cytoplasmic
        ratio.
    second_reference : array, optional
        Another person's cells. It adds the region in which the mask is as good as they are.
    een_cutoff
        Cells with a higher EEN are flagged.
    judge_splits
        Keep the mask's touching objects apart although the reference is binary.
    frames
        The time points to score. By default, those on which something is drawn.
    axes, spacing, channel
        The geometry, where the arrays do not carry it. Three unnamed axes are a volume.
    progress, cancel
        Called with the fraction done; asked whether to stop.

    Returns
    -------
    Evaluation
        ``cells`` has a row per reference cell, and ``summary`` the figures for the image.
        ``bias`` says how far the mask's count, mean area and mean intensity are off.

    References
    ----------
    Dima et al., Cytometry A 79:545, 2011; Gharipour & Liew, Pattern Recognition 58:1, 2016.

    Examples
    --------
    >>> result = evaluate([[1, 1, 1, 0]], [[7, 7, 7, 7]])
    >>> result.cells[["label", "tet", "tee", "status"]].values.tolist()
    [[7, 0.75, 1.0, 'under']]
    """
    mask, reference = as_sliceable(mask, "The mask"), as_sliceable(reference, "The reference")
    check_same_shape(tuple(mask.shape), tuple(reference.shape))
    image = None if image is None else as_sliceable(image, "The image")
    layout = resolve_layout(mask, reference, image, partial, axes, spacing)
    pixels = None if image is None else matching_image(image, layout, axes, channel)
    if nuclei is not None:
        nuclei = as_sliceable(nuclei, "The mask of nuclei")
        check_same_shape(tuple(nuclei.shape), tuple(reference.shape))
    described = reference if isinstance(reference, Reference) else Reference(reference)
    scoring = Scoring(
        layout,
        include_border=include_border,
        judge_splits=judge_splits,
        een_cutoff=een_cutoff,
        every_frame=frames is not None,
        known_binary=described.binary or reference.dtype == bool,
        origins=dict(described.origins),
        notes=described.notes,
    )
    with monitored(progress, cancel):
        chosen = _check_frames(frames, layout.frame_count)
        with span(0, 1 if pixels is None else 0.2):
            tables = _count_frames(mask, reference, layout, chosen)
        region = None
        if second_reference is not None:
            second = as_sliceable(second_reference, "The second reference")
            region = _second_region(second, reference, scoring, chosen)
        result = Evaluation(tables, scoring, region)
        with span(0.2, 1):
            return result if pixels is None else result.with_image(pixels, nuclei)


def _check_frames(asked: Iterable[int] | None, count: int) -> list[int]:
    frames = list(range(count)) if asked is None else sorted(set(asked))
    if not frames or not set(frames) <= set(range(count)):
        raise InputError(f"frames must be some of 0 to {count - 1}, not {frames}.")
    return frames


def _count_frames(
    mask: Any, reference: Any, layout: Layout, frames: list[int]
) -> dict[int, OverlapTable]:
    tables = {}
    for done, frame in enumerate(frames):
        with span(done / len(frames), (done + 1) / len(frames)):
            tables[frame] = overlap_table(
                layout.frame(mask, frame), layout.frame(reference, frame), layout.complete_in(frame)
            )
    return tables


def _second_region(
    second: Any, reference: Any, scoring: Scoring, frames: list[int]
) -> AgreementRegion | None:
    if tuple(second.shape) != scoring.layout.shape:
        raise InputError(
            f"The second reference is {format_shape(second.shape)} but the first is "
            f"{format_shape(scoring.layout.shape)}; they must have the same shape."
        )
    with unreported():
        scores = Evaluation(_count_frames(second, reference, scoring.layout, frames), scoring)
    return agreement_region(*(scores.columns[name][scores.counted] for name in ("tet", "tee")))
