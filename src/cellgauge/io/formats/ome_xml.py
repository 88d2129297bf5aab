"""The little of an OME-TIFF's XML that tifffile does not pass on."""

from contextlib import suppress
from dataclasses import dataclass
from xml.etree import ElementTree


@dataclass(frozen=True)
class OmeImage:
    """An image's stage label and channel names, and the files said to hold its planes."""

    stage_label: str = ""
    channel_names: tuple[str | None, ...] = ()
    file_names: frozenset[str] = frozenset()


def metadata_file(xml: str) -> str | None:
    """Return the name of the file that describes a set, if this file only points to it."""
    if "BinaryOnly" in xml:
        with suppress(ElementTree.ParseError):
            for pointer in ElementTree.fromstring(xml).findall("{*}BinaryOnly"):
                return pointer.get("MetadataFile")
    return None


def ome_images(xml: str) -> list[OmeImage]:
    """Describe each image that has planes."""
    # The annotations that follow the images are often most of the text.
    builder = ElementTree.TreeBuilder()
    root = builder.start("root", {})
    ElementTree.XMLParser(target=builder).feed(xml.partition("StructuredAnnotations")[0])
    return [
        OmeImage(
            "".join(label.get("Name", "") for label in image.findall("{*}StageLabel")),
            tuple(each.get("Name") or each.get("Fluor") for each in pixels.findall("{*}Channel")),
            frozenset(each.get("FileName", "") for each in pixels.findall("{*}TiffData/{*}UUID")),
        )
        for image in root.findall("*/{*}Image")
        for pixels in image.findall("{*}Pixels")
        if pixels.find("{*}TiffData") is not None
    ]
