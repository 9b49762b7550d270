"""Rows that are no records are skipped and reported, and rows that are records never are."""

import pytest

from nearkin.errors import TableError
from nearkin.tables.formats import source, text

HEADER = "age,crp,ward,label\n"
ROWS = [f"{30 + n * 7 % 40},{n % 9}.5,{'nse'[n % 3]},{'ab'[n % 2]}\n" for n in range(300)]
BODY = "".join(ROWS)
AGES = sum(int(row.split(",")[0]) for row in ROWS)
CRPS = sum(float(row.split(",")[1]) for row in ROWS)


@pytest.fixture(params=[False, True], ids=["one block", "many"], autouse=True)
def blocks(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(text, "BLOCK_CHARACTERS", 37)
        monkeypatch.setattr(source, "CHUNK_CELLS", 8)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (HEADER + "years,mg/L,,\n" + BODY, "1 line with headings or units"),
        (HEADER + ",mg/L,,\n" + BODY, "1 line with headings or units"),
        (HEADER + "Age?,CRP?,Ward?,Ill?\nyears,mg/L,,\n" + BODY, "2 lines with headings"),
        (HEADER + "".join(ROWS[:9]) + HEADER + "".join(ROWS[9:]), "1 line with the header again"),
        (HEADER + BODY + "Total,1350,,\n\nSum,1,,\n" + ",,,\n" * 200, "2 lines with totals"),
        (HEADER + BODY + "49.5,4.5,,Mean\n", "1 line with totals"),
        (HEADER + BODY + f"{AGES},{CRPS},Summe,alle\n", "1 line with totals"),
        (HEADER + BODY + "Source: one, two, and three\n", "1 line with footnotes"),
        (HEADER + BODY + "300 patients\n", "1 line with footnotes"),
        (HEADER + BODY + "Source:,Hospital registry,2 wards,\n", "1 line with footnotes"),
        (HEADER + BODY + "49,4,,Mean (n=300)\n9,2,,Std. Deviation\n70,9,,Max\n", "3 lines with"),
        (HEADER + "1/min,1000/uL,,\n" + BODY, "1 line with headings or units"),
        ("age,Lab,,label\n,crp,ward,\n" + BODY, "two lines"),
    ],
    ids=range(13),
)
def test_what_is_no_record_is_skipped_and_reported(load, content, note):
    found, clean = load(content), load(HEADER + BODY)
    assert found.values.tolist() == clean.values.tolist()
    assert found.target == clean.target
    (said,) = found.provenance.notes
    assert note in said


@pytest.mark.parametrize(
    "row", [",,new ward,a\n", "50,,,rare\n", ",,,a\n", "<30,,new,rare\n", "5,1,SD,a\n"]
)
@pytest.mark.parametrize("first", [True, False])
def test_an_unusual_record_is_kept(load, row, first):
    assert len(load(HEADER + (row + BODY if first else BODY + row))) == 301


def test_a_file_that_was_cut_short_is_still_refused(load):
    with pytest.raises(TableError, match="Line 302 has 2 cells"):
        load(HEADER + BODY + "50,1")


@pytest.mark.parametrize("row", ["50,1.5,,Average\n", "50,1.5,,SD\n", ",,,died on arrival\n"])
def test_a_class_that_is_sorted_last_is_kept(load, row):
    assert len(load(HEADER + BODY + row * 6)) == 306


def test_a_first_record_beside_a_blank_heading_is_no_part_of_the_header(load):
    content = ",sex,label\nAnn,X,rare\n" + "Bo,F,a\nCy,M,b\n" * 20
    assert load(content).schema.names == ["sex"]
    assert len(load(content, all_rows=True)) == 41


def test_a_class_named_total_is_a_class(load):
    assert load(HEADER + BODY.replace("b\n", "total\n")).outcomes.sum() == 150
