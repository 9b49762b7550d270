import subprocess
import sys

import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from nearkin.errors import TableError
from nearkin.schema.categorical import UNSEEN, Categorical
from nearkin.schema.feature import Feature, Target
from nearkin.schema.records import Schema
from nearkin.tables.formats import source, text
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import OutcomeReader, RecordReader

FEATURES = [Feature("body_mass"), Feature("town", Categorical(("Bonn", "New York")))]
NUMBERED = [Feature("c2"), Feature("c3")]


def read(body, features=FEATURES, missing=(), **options):
    schema = Schema(tuple(features), tuple(missing))
    with open_table(
        body.encode(), ReadOptions(**options), Expected(features=schema.names)
    ) as table:
        (chunk,) = table.chunks()
        return RecordReader(table, schema).read(chunk)


def test_columns_bind_in_any_case_and_order_among_others():
    records = read(
        "TOWN,note,note,Body Mass\nnew  york,x,y,1.5\nParis,x,y,-9\n?,x,y,2\n", missing=["-9"]
    )
    assert_array_equal(records.values, [[1.5, 1], [nan, UNSEEN], [2, nan]])
    assert records.problems == {}


def test_a_bad_row_does_not_sink_the_others():
    records = read("body_mass,town\nsecret,Bonn\n\n1,Bonn\ninf,Bonn\n2\n3,Bonn,secret\n4,Bonn\n")
    assert_array_equal(records.values[[1, 5]], [[1, 0], [4, 0]])
    assert {row: problem.loc for row, (problem,) in records.problems.items()} == {
        0: ("body_mass",),
        2: ("body_mass",),
        3: (),
        4: (),
    }
    assert "line 5" in records.problems[2][0].msg
    assert "Line 7" in records.problems[4][0].msg
    assert "secret" not in repr(records.problems)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("body_mass,city\n1,secret\n", "no column 'town'"),
        ("1.5,secret\n2.5,secret\n", "looks like data"),
        ("body_mass,town,town\n1,secret,b\n", "both named 'town'"),
    ],
)
def test_columns_that_cannot_be_bound(body, message):
    with pytest.raises(TableError, match=message) as caught:
        read(body)
    assert "secret" not in str(caught.value)


def test_names_that_differ_only_in_case_stay_apart():
    features = [Feature("T"), Feature("t")]
    assert read("t,T\n1,2\n", features).values.tolist() == [[2, 1]]
    with pytest.raises(TableError, match="no column 'T'"):
        read("t,u\n1,2\n", features)


@pytest.mark.parametrize(
    "body", ["9,1.5,2,a\n", "9,1.5,2\n", "1.5,2", "c3,c2\n2,1.5\n", "1,5;2\n", "1.5  2\n"]
)
def test_a_model_trained_without_a_header_needs_none(body):
    assert read(body, NUMBERED).values.tolist() == [[1.5, 2]]


def test_a_missing_last_value_is_not_a_trailing_separator():
    assert_array_equal(read("9,1.5,\n", NUMBERED).values, [[1.5, nan]])


def test_without_a_header_features_come_in_the_models_order():
    assert read("1.5,Bonn\n", header=False).values.tolist() == [[1.5, 0]]


@pytest.mark.parametrize("body", ["x\n1.5\n", "x\n1,5\n", "id,x\n7,1.5\n", "id x\n7 1.5\n"])
def test_a_model_of_one_feature(body):
    assert read(body, [Feature("x")]).values.tolist() == [[1.5]]


def test_outcomes():
    with open_table(
        b"x,Label,y\n1,WELL,2.5\n2,,oops\n3,odd,1\n", ReadOptions(), Expected(features=["x"])
    ) as table:
        (chunk,) = table.chunks()
        assert_array_equal(
            OutcomeReader(table, Target("label", ("sick", "well"))).read(chunk), [1, nan, UNSEEN]
        )
        with pytest.raises(TableError, match=r"Column 'y'.*line 3"):
            OutcomeReader(table, Target("y")).read(chunk)


@pytest.mark.parametrize("block", [20, 33, 64, 100_000])
def test_no_boundary_changes_a_result(monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block)
    monkeypatch.setattr(source, "CHUNK_CELLS", 6)
    body = "body_mass;town\n" + '1,234;"New\nYork"\n1,234; Bonn\n\n' * 400 + "2,5;Bonn\n"
    body = body.replace("1,234", "0,5", 1)
    with open_table(
        body.encode(), ReadOptions(), Expected(features=["body_mass", "town"])
    ) as table:
        chunks = list(table.chunks())
        reader = RecordReader(table, Schema(tuple(FEATURES)))
        values = [row for chunk in chunks for row in reader.read(chunk).values.tolist()]
    assert max(map(len, chunks)) <= 3
    assert values == [[0.5, 1], [1.234, 0], *[[1.234, 1], [1.234, 0]] * 399, [2.5, 0]]
    assert chunks[-1].lines[-1] == 1602
    assert {row[1] for chunk in chunks for row in chunk.rows} == {"New\nYork", "Bonn"}


def test_scoring_a_body_imports_no_heavy_library():
    code = (
        "import sys; from nearkin.tables import dataset, records, reader\n"
        "with reader.open_table(b'x,y\\n1,2\\n', reader.ReadOptions(), reader.Expected()): pass\n"
        "print({'sklearn', 'pandas', 'pyarrow', 'clevercsv', 'python_calamine'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("last", ["Bo Ek,,SD", "Bo Ek,61,", "Bo Ek,61,Mean"])
def test_a_last_row_that_the_model_can_read_is_a_record(last):
    features = [Feature("age"), Feature("response", Categorical(("CR", "Mean", "SD")))]
    body = "name,age,response,note,more\n" + "Ann Lee,,CR,,\n" * 5 + last + ",,\n"
    with open_table(body.encode(), ReadOptions(), Expected(features=["age", "response"])) as table:
        reader = RecordReader(table, Schema(tuple(features)))
        assert sum(map(len, table.record_chunks(reader.confirm_asides))) == 6
