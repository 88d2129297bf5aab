"""Downloading real nuclei, outlined by hand by Coelho, Shariff & Murphy.

They ask for a citation: ISBI 2009, doi:10.1109/ISBI.2009.5193098.
"""

from pathlib import Path

import pooch

from cellgauge.core.errors import InputError

BASE_URL = (
    "https://raw.githubusercontent.com/luispedro/Coelho2009_ISBI_NuclearSegmentation/"
    "9629f3a8829982726327802af55ab6ae7a2b5316/"
)
FOLDERS = {"u2os": "gnf", "nih3t3": "ic100"}
NUMBERS = (0, 2, 4, 6, 12)
SHA256 = {
    "data/images/dna-images/gnf/dna-0.png": (
        "634243b288215f9dd2a7dddb3053e9f79a8e520d462732c1a193ee8c26e2cb4e"
    ),
    "data/preprocessed-data/gnf/dna-0.png": (
        "35ddd85d9cef7af2dc1dddd6716126a9d8274c3303f0fabb5232484483d0f6f0"
    ),
    "data/images/dna-images/gnf/dna-2.png": (
        "cd4586cc3af93f17dd7564cbe322a2feaa2681bcf7538aafaf67791d63b981a9"
    ),
    "data/preprocessed-data/gnf/dna-2.png": (
        "1ee6e13de8b64e0439af4d543ee494b0abc1d0aa870ac07daa5c02aa57747350"
    ),
    "data/images/dna-images/gnf/dna-4.png": (
        "8304ce4c650bbcb8d8f8c7efe5413a41b5d931c5349b75a6609f484726aadc8b"
    ),
    "data/preprocessed-data/gnf/dna-4.png": (
        "501885bef2df8b4ecb120880b1dae2b41f3f6bc5895baafa68b96fd131cb63c9"
    ),
    "data/images/dna-images/gnf/dna-6.png": (
        "25e1d8bdd1896199a544581a37f7552def0446c0d3025c3ffd88b570e5c4cca8"
    ),
    "data/preprocessed-data/gnf/dna-6.png": (
        "76abf08b6cb8e039ea9754ff865b84b632462e95b1faeac5407465e9970b136c"
    ),
    "data/images/dna-images/gnf/dna-12.png": (
        "0c5ec10a24bbaf617f738dab50c8c5245d84e9743be82db61bf47b47410f808f"
    ),
    "data/preprocessed-data/gnf/dna-12.png": (
        "785f45a7a5aea6ab4237b034414d932094049fe1171e14a55fda37c15e3838ea"
    ),
    "data/images/dna-images/ic100/dna-0.png": (
        "c13a0dc50f0595c75b2ed3696bcabca33e1c63a6ef661e3c5323030bf09d7257"
    ),
    "data/preprocessed-data/ic100/dna-0.png": (
        "d0693ac7d99d7e6dedaeaa6a55125ffbe2b62b8346f0124962789fef171ac9ca"
    ),
    "data/images/dna-images/ic100/dna-2.png": (
        "fdfc77a78a9aafb689eb7b9daba4a12cdb1ca24b24a55fad2cbb3a8897240f82"
    ),
    "data/preprocessed-data/ic100/dna-2.png": (
        "4460798e8a18fb3b7e140a76c9292074023580d0477a857bea28856b3bf90196"
    ),
    "data/images/dna-images/ic100/dna-4.png": (
        "0c2b83f7158922ff129e036b72c7b2410cd3e1e0278bfe339b2528d5ce6c5c51"
    ),
    "data/preprocessed-data/ic100/dna-4.png": (
        "26a1d4316f7ef14b6767ee7d44676f48aee57105ad86f86e1fc196a48707c8b7"
    ),
    "data/images/dna-images/ic100/dna-6.png": (
        "33b52bbfb363c034d7f2f7e03237c6249993842a26fe57f8b02d03b68d4ef0b5"
    ),
    "data/preprocessed-data/ic100/dna-6.png": (
        "8b255d8debee1ec6a8d79e59540a453cd5897b67b581d477ed93351981bdce0d"
    ),
    "data/images/dna-images/ic100/dna-12.png": (
        "319b0e63111812ea99e85cc0ffed13b9aaf91fe311c4b69fc9ec03aca08c2f0d"
    ),
    "data/preprocessed-data/ic100/dna-12.png": (
        "0630714a24f6395f089477a8207f197493499ba87befbb35c933eb94e2949447"
    ),
}


def fetch_pair(cell_line: str, number: int) -> tuple[Path, Path]:
    """Return the paths of an image and its reference, downloading and checking them once."""
    store = pooch.create(pooch.os_cache("cellgauge"), BASE_URL, registry=SHA256)
    name = f"{FOLDERS[cell_line]}/dna-{number}.png"
    try:
        image = store.fetch(f"data/images/dna-images/{name}")
        reference = store.fetch(f"data/preprocessed-data/{name}")
    except OSError as error:
        raise InputError(
            "The sample could not be downloaded; check the network, or open a simulated one."
        ) from error
    except ValueError as error:
        raise InputError("The download does not match its checksum, so it was dropped.") from error
    return Path(image), Path(reference)
