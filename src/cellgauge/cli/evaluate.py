"""``cellgauge evaluate``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cellgauge.cli import common

_PATTERNS = "Pairing, where names differ"
_FIGURES = {
    "match_error": ("Match error", ".3f"),
    "mean_d_seg": ("Mean d_seg", ".3f"),
    "jaccard": ("Jaccard", ".1f"),
    "f1": ("F1", ".3f"),
    "mean_f1": ("Mean F1", ".3f"),
    "seg": ("SEG", ".3f"),
}


def _pattern(name: str, files: str, example: str) -> Any:
    text = f"Take only such {files}, and pair them by the *: '{example}'."
    return typer.Option(name, metavar="PATTERN", help=text, rich_help_panel=_PATTERNS)


def evaluate(
    masks: Annotated[Path, typer.Argument(metavar="MASKS", help="A mask, or a folder of them.")],
    references: Annotated[
        Path, typer.Argument(metavar="REFERENCES", help="A reference, or a folder of them.")
    ],
    output: common.OutputFolder,
    partial: common.PartialOption = False,
    images: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The images, which add SNR and EEN.")
    ] = None,
    second_reference: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Another person's cells, to show what is good enough."),
    ] = None,
    include_border: Annotated[
        bool, typer.Option("--include-border", help="Count border cells in the means.")
    ] = False,
    judge_splits: Annotated[
        bool,
        typer.Option("--judge-splits", help="Keep touching objects apart on a binary reference."),
    ] = False,
    een_cutoff: Annotated[
        float | None, typer.Option(min=0, help="Flag the cells with a higher EEN.")
    ] = None,
    channel: common.ChannelOption = None,
    channel_files: common.ChannelFilesOption = None,
    axes: common.AxesOption = None,
    spacing: common.SpacingOption = None,
    pattern: Annotated[str | None, _pattern("--pattern", "masks", "*_ch1.tif")] = None,
    reference_pattern: Annotated[
        str | None, _pattern("--reference-pattern", "references", "drawn_*.zip")
    ] = None,
    image_pattern: Annotated[str | None, _pattern("--image-pattern", "images", "*_ch1.tif")] = None,
    second_pattern: Annotated[
        str | None, _pattern("--second-pattern", "second references", "*_second.zip")
    ] = None,
    workers: common.WorkersOption = None,
    scheduler: common.SchedulerOption = None,
) -> None:
    """Score masks against references, cell by cell, and draw the scatter.

    Both may be label TIFF or PNG, ImageJ ROIs, or QuPath GeoJSON. Run it again to resume.

    Examples:
      cellgauge evaluate masks references -o scores
      cellgauge evaluate masks references -o scores --partial --images images
      cellgauge evaluate a_cp_masks.png a_RoiSet.zip -o scores
    """  # noqa: D406, D407
    from cellgauge.metrics.edges import EEN_CUTOFF
    from cellgauge.study.experiment import evaluate_files

    patterns = {
        "masks": pattern,
        "references": reference_pattern,
        "images": image_pattern,
        "second_references": second_pattern,
    }
    with common.progress_bar("Scoring") as progress:
        scores = evaluate_files(
            masks,
            references,
            output,
            images=images,
            second_references=second_reference,
            patterns=patterns,
            channel_files=channel_files,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            partial=partial,
            include_border=include_border,
            judge_splits=judge_splits,
            een_cutoff=EEN_CUTOFF if een_cutoff is None else een_cutoff,
            channel=channel,
            axes=axes,
            spacing=common.parse_spacing(spacing),
        )
    for line in (*scores.notes, *scores.failures):
        common.warn(str(line))
    if scores.figures["images"]:
        _print_figures(scores.figures, scores.kept, output)
    if scores.failures:
        raise typer.Exit(1)


def _print_figures(figures: dict[str, Any], kept: int, output: Path) -> None:
    images, cells = figures["images"], figures["cells"]
    earlier = f"; {kept:,} kept from an earlier run" * bool(kept)
    common.say(f"Scored {cells:,} cells in {images:,} image{'s' * (images != 1)}{earlier}.")
    for name, (title, style) in _FIGURES.items():
        value = figures[name]
        common.say(f"  {title:<12} {'n/a' if value is None else format(value, style)}")
    if left_out := cells - figures["counted"]:
        common.say(f"Match error and d_seg leave out {left_out:,} on the border.")
    common.say(f"The results are in {output}.")
