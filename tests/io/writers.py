"""The least that czifile, nd2 and liffile accept as a file; none of them can write one.

Each takes uint16 pixels as (position, T, C, Z, Y, X), and states voxels of 2 × 0.5 × 0.5 µm.
"""

import struct

import numpy as np
import tifffile
import zarr


def write_czi(path, pixels, channels, positions, tile=None):
    """``tile`` cuts each plane into a mosaic whose corner is not at the origin."""

    def segment(name, body):
        return struct.pack("<16sqq", name, len(body), len(body)) + body

    height, width = pixels.shape[-2:]
    rows, columns = tile or (height, width)
    corners = [(y, x) for y in range(0, height, rows) for x in range(0, width, columns)]
    entries = []
    with path.open("wb") as stream:
        stream.seek(32 + 512)
        for index in np.ndindex(pixels.shape[:-2]):
            for number, (y, x) in enumerate(corners):
                part = pixels[index][y : y + rows, x : x + columns]
                spans = [("X", x - 70, part.shape[1]), ("Y", y + 40, part.shape[0])]
                spans += [(axis, at, 1) for axis, at in zip("ZCTS", index[::-1], strict=True)]
                spans += [("M", number, 1)]
                entry = struct.pack("<2siqiiBB4si", b"DV", 1, stream.tell(), 0, 0, 0, 0, b"", 7)
                for axis, start, size in spans:
                    entry += struct.pack("<4siifi", axis.encode(), start, size, 0, size)
                entries.append(entry)
                head = struct.pack("<iiq", 0, 0, part.nbytes) + entry.ljust(240, b"\0")
                stream.write(segment(b"ZISRAWSUBBLOCK", head + part.tobytes()))
        named = "".join(f'<Channel Id="c{i}" Name="{n}"/>' for i, n in enumerate(channels))
        scenes = "".join(f'<Scene Index="{i}" Name="{n}"/>' for i, n in enumerate(positions))
        sizes = zip("ZYX", (2e-6, 5e-7, 5e-7), strict=True)
        scaling = "".join(f'<Distance Id="{a}"><Value>{v}</Value></Distance>' for a, v in sizes)
        xml = (
            f"<ImageDocument><Metadata><Information><Image><Dimensions><Channels>{named}</Channels>"
            f"<S><Scenes>{scenes}</Scenes></S></Dimensions></Image></Information>"
            f"<Scaling><Items>{scaling}</Items></Scaling></Metadata></ImageDocument>"
        ).encode()
        metadata = stream.tell()
        stream.write(segment(b"ZISRAWMETADATA", struct.pack("<i252x", len(xml)) + xml))
        directory = stream.tell()
        listing = struct.pack("<i124x", len(entries)) + b"".join(entries)
        stream.write(segment(b"ZISRAWDIRECTORY", listing))
        stream.seek(0)
        header = struct.pack("<ii44xqqiq", 1, 0, directory, metadata, 0, 0)
        stream.write(segment(b"ZISRAWFILE", header.ljust(512, b"\0")))


def write_nd2(path, pixels, channels, positions, recorded=None, calibrated=True):
    """``recorded`` stops the experiment after that many frames of all channels."""

    def node(name, value):
        if isinstance(value, dict):
            return f"<{name}>{''.join(node(*item) for item in value.items())}</{name}>"
        kind = {bool: "bool", int: "lx_int32", float: "double", str: "CLxStringW"}[type(value)]
        return (
            f'<{name} runtype="{kind}" value="{str(value).lower() if kind == "bool" else value}"/>'
        )

    def loop(kind, parameters, inner=None):
        return {"eType": kind, "uLoopPars": parameters} | (
            {"ppNextLevelEx": {"a": inner}} if inner else {}
        )

    _, frames, _, depth, height, width = pixels.shape
    order = list(np.ndindex(frames, len(pixels), depth))[:recorded]
    points = {f"p{i}": {"dPosName": name} for i, name in enumerate(positions)}
    stack = loop(4, {"uiCount": depth, "dZStep": 2.0})
    times = {"uiCount": frames, "dStart": 0.0, "dPeriod": 1.0, "dDuration": 0.0}
    probe = {"pFluorescentProbe": {"m_sName": "dye"}}
    planes = {f"a{i}": {"sDescription": name, **probe} for i, name in enumerate(channels)}
    described = {
        "ImageMetadataLV!": loop(1, times, loop(2, {"Points": points}, stack)),
        "ImageMetadataSeqLV|0!": {
            "bCalibrated": calibrated,
            "dCalibration": 0.5,
            "sPicturePlanes": {"uiCount": len(channels), "sPlaneNew": planes},
        },
        "ImageAttributesLV!": {
            "uiBpcInMemory": 16,
            "uiBpcSignificant": 16,
            "uiComp": len(channels),
            "uiHeight": height,
            "uiWidth": width,
            "uiWidthBytes": 2 * width * len(channels),
            "uiSequenceCount": len(order),
        },
    }
    index, end = b"", b"ND2 CHUNK MAP SIGNATURE 0000001!"
    with path.open("wb") as stream:

        def chunk(name, body, name_length=4072):
            at = stream.tell()
            stream.write(
                struct.pack(f"<IIQ{name_length}s", 0xABECEDA, name_length, len(body), name)
            )
            stream.write(body)
            return name + struct.pack("<QQ", at, len(body))

        chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0"), 32)
        for number, (t, position, z) in enumerate(order):
            frame = np.moveaxis(pixels[position, t, :, z], 0, -1)
            index += chunk(f"ImageDataSeq|{number}!".encode(), bytes(8) + frame.tobytes())
        for name, values in described.items():
            index += chunk(name.encode(), node("variant", values).encode())
        chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", index + end + struct.pack("<Q", stream.tell()))


def write_lif(path, pixels, channels, positions):
    def text(value):
        return struct.pack("<BI", 42, len(value)) + value.encode("utf-16-le")

    first = np.ascontiguousarray(pixels[0])
    strides = dict(zip("TCZYX", first.strides, strict=True))
    described = "".join(
        '<ChannelDescription DataType="0" Resolution="16" ChannelTag="0" NameOfMeasuredQuantity="" '
        f'Min="0" Max="1" Unit="" LUTName="" IsLUTInverted="0" BytesInc="{i * strides["C"]}" '
        f'BitInc="0"><ChannelProperty><Key>DyeName</Key><Value>{name}</Value></ChannelProperty>'
        "</ChannelDescription>"
        for i, name in enumerate(channels)
    )
    dimensions = "".join(
        f'<DimensionDescription DimID="{number}" NumberOfElements="{size}" Origin="0" Unit="m" '
        f'Length="{step * (size - 1)}" BytesInc="{strides[axis]}" BitInc="0"/>'
        for number, (axis, step) in enumerate(zip("XYZT", (5e-7, 5e-7, -2e-6, 1), strict=True), 1)
        for size in [first.shape["TCZYX".index(axis)]]
    )
    series = "".join(
        f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{described}</Channels>'
        f"<Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
        f'<Memory MemoryBlockID="block{i}"/></Element>'
        for i, name in enumerate(positions)
    )
    xml = f'<Header Version="2"><Element Name="a"><Children>{series}</Children></Element></Header>'
    with path.open("wb") as stream:
        stream.write(struct.pack("<II", 112, 0) + text(xml))
        for i, image in enumerate(pixels):
            stream.write(struct.pack("<IIBQ", 112, 0, 42, image.nbytes) + text(f"block{i}"))
            stream.write(image.tobytes())


def write_plate(path, pixels, channels, positions, version=3):
    """An OME-Zarr plate with a field in each of these wells of row A."""

    def attributes(**values):
        return {"ome": values} if version == 3 else values

    wells = [{"path": f"A/{name}"} for name in positions]
    plate = zarr.create_group(
        path, zarr_format=version, attributes=attributes(plate={"wells": wells})
    )
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "nanometer"} for name in "zyx"]
    scale = [{"type": "scale", "scale": [1, 1, 2000, 500, 500]}]
    described = attributes(
        multiscales=[
            {"axes": axes, "datasets": [{"path": "0", "coordinateTransformations": scale}]}
        ],
        omero={"channels": [{"label": name} for name in channels]},
    )
    for well, image in zip(wells, pixels, strict=True):
        group = plate.create_group(
            well["path"], attributes=attributes(well={"images": [{"path": "0"}]})
        )
        field = group.create_group("0", attributes=described)
        field.create_array("0", data=image, chunks=(1, 1, 1, *image.shape[-2:]))


def write_ome_tiff(path, pixels, channels, positions, **options):
    sizes = {"PhysicalSizeZ": 2, "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.5}
    with tifffile.TiffWriter(path, ome=True) as writer:
        for name, image in zip(positions, pixels, strict=True):
            metadata = {"axes": "TCZYX", "Name": name, "Channel": {"Name": channels}, **sizes}
            writer.write(image, photometric="minisblack", metadata=metadata, **options)
