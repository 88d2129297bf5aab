"""Recognising the files of one image's channels by their names, such as ``_w1`` and ``_w2``."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cellgauge.core.errors import InputError

#: ``"auto"`` or ``True``; ``"no"`` or ``False``; or the parts of the names that tell the channels
#: apart, as ``"DAPI=w1,actin=w2"``, ``"w1,w2"``, a list, or a mapping from channel names.
ChannelFiles = bool | str | Sequence[str] | Mapping[str, str]

_DYES = (
    "dapi|hoechst|dna|draq5|e?gfp|fitc|e?yfp|e?cfp|rfp|tritc|mcherry|dsred|tx ?red|texas ?red|"
    "cy[357]|(?:af|alexa ?)?(?:405|488|555|561|568|594|633|640|647)(?:nm)?|actin|phalloidin|"
    "tubulin|nuclei|bf|bright ?field|phase|dic|trans|red|green|blue"
)
_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
#: How microscopes mark a channel. The match differs between channels; its last group names one.
_CONVENTIONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<=[_ -])(w\d)(?!\d(?:_|$))[^_]*",  # MetaMorph and ImageXpress add a name or an id
        r"(?<![a-z])(ch(?:annel)?_?\d+)",  # Leica, Operetta, Keyence, Prairie
        r"(?<=\d)A\d\d(?P<kept>Z\d+)(C\d\d)$",  # Yokogawa, whose A counts the channels too
        r"(?<=f\d\d)(d\d)$",  # Cellomics and EVOS
        r"wv ([^)]+?)(?: - [^)]+)?(?=\))",  # IN Cell
        rf"(?<![a-z])(c\d){_END}",  # ZEN, NIS-Elements and ImageJ's Split Channels
        rf"{_START}({_DYES}){_END}",
    )
]
#: ImageXpress ends each file's name with an id of its own.
_UNIQUE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SEPARATORS = "_-. "


class ChannelFile(NamedTuple):
    """A name taken apart into the image's name and the channel's."""

    image: str
    channel: str


@dataclass(frozen=True)
class ChannelRule:
    """How names are taken apart: by these parts of them, or with none, by the conventions."""

    parts: tuple[tuple[str, str], ...] = ()

    @property
    def channels(self) -> list[str]:
        """The names of the channels that were asked for."""
        return [channel for channel, _ in self.parts]

    def apply(self, stems: Sequence[str]) -> dict[str, ChannelFile]:
        """Take apart those of these paths, without suffixes, that are a channel's."""
        if self.parts:
            return {stem: found for stem in stems if (found := self._by_parts(stem))}
        by_folder = defaultdict(list)
        for stem in stems:
            by_folder[stem.rpartition("/")[0]].append(stem)
        return {k: v for each in by_folder.values() for k, v in _by_convention(each).items()}

    def _by_parts(self, stem: str) -> ChannelFile | None:
        plain = _UNIQUE_ID.sub("", stem)
        found = []
        for channel, part in self.parts:
            before = r"(?<![a-z])" if part[0].isalpha() else r"(?<!\d)" * part[0].isdigit()
            after = r"(?!\d)" if part[-1].isdigit() else r"(?![a-z])" * part[-1].isalpha()
            for match in re.finditer(before + re.escape(part) + after, plain, re.IGNORECASE):
                found.append((match.end(), len(part), channel))
        if not found:
            return None
        # The last mention counts, since a sample may be named after a dye too.
        end, length, channel = max(found)
        for convention in _CONVENTIONS[:-1]:
            usual = _split(stem, convention)
            if usual and usual.channel.casefold() == plain[end - length : end].casefold().strip(
                "_-"
            ):
                return ChannelFile(usual.image, channel)
        return ChannelFile(_joined(plain[: end - length], plain[end:]), channel)


def parse_rule(channel_files: ChannelFiles) -> ChannelRule | None:
    """Return the rule that a user gave, or ``None`` if every file is an image of its own."""
    if isinstance(channel_files, str):
        word = channel_files.strip().strip("\"'").strip()
        if word.casefold() in ("auto", "yes", "true", "no", "none", "false"):
            channel_files = word.casefold() in ("auto", "yes", "true")
        else:
            channel_files = re.split(r"[,;]" if re.search(r"[,;]|\s=|=\s", word) else r"\s+", word)
    if isinstance(channel_files, bool):
        return ChannelRule() if channel_files else None
    if isinstance(channel_files, Mapping):
        pairs = [(str(name), str(part)) for name, part in channel_files.items()]
    else:
        pairs = [str(item).rpartition("=")[::2] for item in channel_files if str(item).strip()]
    parts = [
        re.sub(r"\.(tiff?|png|jpe?g)$", "", p.strip(), flags=re.I).strip("*") for _, p in pairs
    ]
    names = [
        name.strip() or part.strip(_SEPARATORS)
        for (name, _), part in zip(pairs, parts, strict=True)
    ]
    is_distinct = all(
        len({text.casefold() for text in each}) == len(pairs) for each in (names, parts)
    )
    if not (pairs and all(parts) and is_distinct):
        raise InputError(
            "Channel files need auto, no, or a different part of the files' names for each "
            "channel, as in DAPI=w1,actin=w2."
        )
    return ChannelRule(tuple(zip(names, parts, strict=True)))


def _by_convention(stems: Sequence[str]) -> dict[str, ChannelFile]:
    """Use the convention that puts the most files of one folder into groups."""
    best: dict[str, ChannelFile] = {}
    most = 0
    for convention in _CONVENTIONS:
        found = {stem: parts for stem in stems if (parts := _split(stem, convention))}
        channels = defaultdict(set)
        for image, channel in found.values():
            channels[image.casefold()].add(channel.casefold())
        grouped = sum(len(each) for each in channels.values() if len(each) > 1)
        if grouped > most and not (_are_wells(found, stems) or _are_counts(found, stems)):
            best, most = found, grouped
    return best


def _are_wells(found: Mapping[str, ChannelFile], stems: Sequence[str]) -> bool:
    """Tell wells C1 and C2 from channels, by another row's well that is named like them."""
    names = {stem.casefold() for stem in stems}
    return any(
        stem.casefold().replace(channel.casefold(), row + channel[1:]) in names
        for stem, (_, channel) in found.items()
        if re.fullmatch(r"[Cc]\d", channel)
        for row in "abd"
    )


def _are_counts(found: Mapping[str, ChannelFile], stems: Sequence[str]) -> bool:
    """Tell images 405 and 488 of a long series from the lines of two lasers."""
    return all(each.channel.isdecimal() for each in found.values()) and 2 * len(found) <= len(stems)


def _split(stem: str, convention: re.Pattern[str]) -> ChannelFile | None:
    folder, slash, name = stem.rpartition("/")
    name = _UNIQUE_ID.sub("", name)
    if not (matches := list(convention.finditer(name))):
        return None
    last = matches[-1]
    after = last.groupdict().get("kept", "") + name[last.end() :]
    return ChannelFile(_joined(folder + slash + name[: last.start()], after), last.groups()[-1])


def _joined(before: str, after: str) -> str:
    """Close the gap that a channel's mark leaves in a path."""
    if not after or after[0] in _SEPARATORS + "/)":
        before = before.rstrip(_SEPARATORS)
    if not before or before.endswith("/"):
        after = after.lstrip(_SEPARATORS + "/") or "image"
    return before + after
