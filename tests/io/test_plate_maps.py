import openpyxl
import pytest

from cellgauge import InputError
from cellgauge.io.plate_maps import read_plate_map

EXPECTED = {"A01": "Contrôle 0", "A02": "Contrôle 0", "B02": "TNF 0.5", "B03": "TNF 0.5"}
GRID = ",1,2,3\nA,Contrôle 0,Contrôle 0,\nB,,TNF 0.5,TNF 0.5\n"
LIST = "Well,Drug,Dose\nA01,Contrôle,0\nA02,Contrôle,0\nB02,TNF,0.5\nB03,TNF,0.5\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        GRID,
        LIST,
        GRID.replace(",", "\t").replace("\n", "\r\n"),
        "Plate 7, 3 May\n\n" + GRID.replace("\n", ",,\n"),
        "Drug,1,2,3\nA,Contrôle,Contrôle\nB,,TNF,TNF\n\nDose,1,2,3\nA,0,0\nB,,0.5,0.5",
        "sep=;\n" + LIST.replace(",", ";").replace("B03;TNF;0.5", " b3 ;tnf ;0,50"),
        "Notes,WELL ID,Condition,Cell line\nok,A1,Contrôle 0,x\n,A2,Contrôle 0,y\n,,,\n"
        ",B2,TNF 0.5,z\n,B3,TNF 0.5,z\n,B4,,z",
    ],
)
def test_layouts_separators_and_encodings(tmp_path, text, encoding):
    (tmp_path / "map.csv").write_bytes(text.encode(encoding))
    assert read_plate_map(tmp_path / "map.csv") == EXPECTED


def test_a_workbook_with_merged_cells_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Seeded on Monday"])
    sheet = book.create_sheet()
    for row in (["Plate"], [None, 1, 2, 3], ["A", "Contrôle 0"], ["B", None, "TNF 0.5"]):
        sheet.append(row)
    sheet.merge_cells("B3:C3")
    sheet.merge_cells("C4:D4")
    book.save(tmp_path / "map.xlsx")
    assert read_plate_map(tmp_path / "map.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LIST + "A1,TNF,1\n", "row 6 makes A01 'TNF 1', but it is 'Contrôle 0'"),
        (LIST + "C01,TNF,0,5\n", "row 6 has more values"),
        ("Drug,Dose\nTNF,1\n", "a column headed Well"),
    ],
)
def test_a_map_in_doubt_is_refused(tmp_path, text, cause):
    (tmp_path / "map.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        read_plate_map(tmp_path / "map.csv")
