"""Compression, charsets, file formats and content negotiation."""

import gzip
import io
import itertools
import json
import re
import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pyarrow
import pyarrow.parquet
import pytest

import nearkin
from nearkin.server.api.media import CSV, JSON, PARQUET, XLSX
from server.traffic import counted
from support import mixed_table, serving

BATCH = "/models/mixed/predict/batch"
TABLE = mixed_table(40, seed=3).drop(columns="cost")
TEXT = TABLE.to_csv(index=False).encode()
WIDTH = 9000


def post(server, body, path=BATCH, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return server.client.post(path, content=body, headers=named)


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(table):
    return saved(lambda file: table.to_excel(file, index=False, engine="openpyxl"))


def with_sheet(change):
    """The table's workbook, with its sheet's XML changed."""
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(TABLE))) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name in source.namelist():
            part = source.read(name)
            copy.writestr(name, change(part) if name.endswith("sheet1.xml") else part)
    return file.getvalue()


@pytest.fixture
def expected(server):
    return post(server, TEXT, content_type=CSV).raise_for_status().json()


@pytest.mark.parametrize(
    ("coding", "compress"),
    [
        ("gzip", gzip.compress),
        ("GZIP", lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:])),
        ("deflate", zlib.compress),
        ("identity", bytes),
    ],
)
def test_a_compressed_body_is_read(server, benign, expected, coding, compress):
    assert (
        post(server, compress(TEXT), content_type=CSV, content_encoding=coding).json() == expected
    )
    record = json.dumps(benign).encode()
    for path in "/predict", "/neighbors", "/explain":
        reply = post(server, compress(record), path, content_encoding=coding)
        assert reply.json() == post(server, record, path).json()


@pytest.mark.parametrize(
    ("coding", "body", "status"),
    [
        ("br", b"[]", 415),
        ("gzip, gzip", b"[]", 415),
        ("gzip", b"[]", 422),
        ("gzip", gzip.compress(b"[]")[:-4], 422),
        ("deflate", zlib.compress(b"[]")[:-2], 422),
        ("deflate", zlib.compress(b"[]") * 2, 422),
        ("gzip", gzip.compress(b" " * 2**24) * 100, 413),
        ("deflate", zlib.compress(b" " * (2**24 + 1)), 413),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_other_codings_damage_and_bombs_are_refused(server, coding, body, status):
    reply = post(server, body, content_encoding=coding)
    assert reply.status_code == status
    assert status == 413 or "Content-Encoding" in reply.text


def test_the_stated_charset_is_used(tmp_path):
    table = TABLE.assign(smoker=TABLE["smoker"].map({"no": "не курит", "yes": "курит"}))
    nearkin.train(table, "grade", id="patient").save(tmp_path / "mixed.joblib")
    text = table.to_csv(index=False)
    with serving(tmp_path) as server:
        plain = post(server, text.encode(), content_type=CSV).json()
        assert "unseen_category" not in str(plain)
        for charset in "windows-1251", "KOI8-R", "UTF-16":
            stated = f'text/csv; charset="{charset}"'
            assert post(server, text.encode(charset), content_type=stated).json() == plain
        wrong = post(server, text.encode("cp1251"), content_type="text/csv; charset=utf-8")
        assert "not valid utf-8" in wrong.text and "charset=" in wrong.text
        for unknown in "klingon", "zlib", "punycode", "utf-7":
            assert post(server, text, content_type=f"text/csv;charset={unknown}").status_code == 415


@pytest.mark.parametrize(
    ("accept", "given"),
    [
        ("application/json, text/csv;q=0.1", JSON),
        ("application/json;q=0.5, TEXT/CSV", CSV),
        ("text/csv;q=0, */*", JSON),
        ("text/csv, */*", CSV),
        ("*/*, text/csv", CSV),
        ("text/csv, application/json", CSV),
        ("text/*", CSV),
        ("text/html, image/gif, *; q=.2, */*; q=.2", JSON),
        ("text/csv;q=high", JSON),
        ("image/png", JSON),
        ("", JSON),
        (XLSX, XLSX),
    ],
)
def test_the_reply_is_of_the_type_most_wanted(server, accept, given):
    reply = post(server, TEXT, content_type=CSV, accept=accept)
    assert reply.headers["content-type"].startswith(given)


@pytest.mark.parametrize("content_type", [XLSX, PARQUET, CSV, "application/x-www-form-urlencoded"])
def test_a_workbook_or_parquet_body_is_known_by_its_content(server, expected, content_type):
    for body in workbook(TABLE), saved(TABLE.to_parquet):
        assert post(server, body, content_type=content_type).json() == expected


@pytest.mark.parametrize("body", [TEXT, workbook(TABLE)], ids=["csv", "xlsx"])
def test_answers_come_as_a_workbook(server, expected, body):
    reply = post(server, body, content_type=CSV, accept=XLSX)
    sheet = pd.read_excel(io.BytesIO(reply.content), engine="openpyxl")
    pd.testing.assert_frame_equal(sheet[TABLE.columns], pd.read_csv(io.BytesIO(TEXT)))
    assert list(sheet["prediction"]) == [each["prediction"] for each in expected["results"]]


def test_a_sheet_and_a_decimal_mark_can_be_named(server, expected):
    def write(file):
        with pd.ExcelWriter(file, engine="openpyxl") as book:
            TABLE[:1].to_excel(book, sheet_name="first", index=False)
            TABLE.to_excel(book, sheet_name="all", index=False)

    assert post(server, saved(write), f"{BATCH}?sheet=all").json() == expected
    text = "age;marker;smoker;site\n50;{};no;east\n"
    stated = post(server, text.format("7,250"), f"{BATCH}?decimal=,", content_type=CSV)
    assert stated.json() == post(server, text.format("7.25"), content_type=CSV).json()


def with_time(number):
    book = openpyxl.load_workbook(io.BytesIO(workbook(TABLE)))
    book.active["H2"] = number
    book.active["H2"].number_format = "[h]:mm"
    return saved(book.save)


def test_no_damaged_byte_of_a_parquet_body_fails_the_server(server):
    body = saved(
        lambda file: TABLE[:2].drop(columns="patient").to_parquet(file, store_schema=False)
    )
    for at, byte in itertools.product(range(4, len(body)), (0, 255)):
        assert post(server, body[:at] + bytes([byte]) + body[at + 1 :]).status_code in (
            200,
            413,
            422,
        )


def test_odd_but_sound_files_and_headers_are_answered(server, expected):
    delta = {"use_dictionary": False, "column_encoding": {"site": "DELTA_BYTE_ARRAY"}}
    assert (
        post(server, saved(partial(TABLE.to_parquet, **delta)), f"{BATCH}?sheet=1").json()
        == expected
    )
    book = openpyxl.load_workbook(io.BytesIO(workbook(TABLE)))
    book.create_sheet("notes")["Z1000000"] = "stray"
    assert post(server, saved(book.save)).json() == expected
    for parameters in "a*=1; a*0=2", "charset=windows-874", "charset=utf-8-sig":
        assert post(server, TEXT, content_type=f"text/csv; {parameters}").json() == expected


FAR_CELL = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
REPEATED_TEXT = pyarrow.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 10**6])


@pytest.mark.parametrize(
    ("make", "status", "says"),
    [
        (lambda: with_sheet(lambda xml: xml + b" " * 2**28), 413, "unpacks"),
        (lambda: with_sheet(lambda xml: xml.replace(b"</sheetData>", FAR_CELL)), 422, "XFD"),
        (lambda: workbook(TABLE)[:-100], 422, "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), 422, "xlsx or CSV"),
        (lambda: saved(TABLE.to_parquet)[:-9], 422, "damaged"),
        (lambda: saved(TABLE.iloc[[0] * 50_001].to_parquet), 413, "50,000 rows"),
        (lambda: saved(pd.DataFrame({"age": np.zeros(10**7)}).to_parquet), 413, "unpacks"),
        (
            lambda: saved(
                lambda file: pyarrow.parquet.write_table(
                    pyarrow.table({"site": REPEATED_TEXT}), file, store_schema=False
                )
            ),
            413,
            "unpacks",
        ),
        (lambda: saved(TABLE.assign(doses=[[1]] * 40).to_parquet), 422, "holds lists"),
        (lambda: with_time(123456789012), 422, "Row 2 has a number"),
        (lambda: with_time(-1e15), 422, "Row 2 has a number"),
        (lambda: gzip.compress(TEXT), 422, "Content-Encoding: gzip"),
        (lambda: b"age,marker\n\x81\x8d,\x00\x01", 422, "charset="),
    ],
)
def test_a_bad_file_gets_advice_that_a_caller_can_follow(server, make, status, says):
    reply = post(server, make(), content_type=CSV)
    assert (reply.status_code, says in reply.text, "--" in reply.text) == (status, True, False)


def test_a_path_with_a_last_slash_is_never_redirected(server, benign):
    assert server.client.post("/predict/", json=benign).status_code == 404


@pytest.mark.parametrize("key", ["age", "\\u0061ge", "patient"])
@pytest.mark.parametrize("site", ["east", "12:30"])
def test_a_key_given_twice_is_refused(server, key, site):
    sound = json.dumps(server.example("mixed") | {"site": site, "patient": 7})
    twice = f'{{"{key}" : 61, {sound[1:]}'
    assert post(server, sound, "/models/mixed/predict").status_code == 200
    refusal = post(server, twice, "/models/mixed/predict")
    assert (refusal.status_code, refusal.json()["detail"][0]["type"]) == (422, "repeated_key")
    results = post(server, f"[{sound}, {twice}, {sound}]").json()["results"]
    assert ["error" in each for each in results] == [False, True, False]


def test_quotes_around_a_number_are_named(server, benign):
    (problem,) = server.client.post("/predict", json=benign | {"mitoses": "52"}).json()["detail"]
    assert "quotes" in problem["msg"] and "52" not in problem["msg"]


def test_the_training_tables_other_columns_are_ignored_in_json_too(server, expected):
    rows = json.loads(mixed_table(40, seed=3).to_json(orient="records"))
    assert {"patient", "cost", "grade"} < rows[0].keys()
    assert server.client.post(BATCH, json=rows).json() == expected
    assert server.client.post(BATCH, json=[rows[0] | {"cost": [1]}]).json()["results"] == [
        expected["results"][0]
    ]
    refusal = server.client.post("/models/mixed/predict", json=rows[0] | {"ward": 1})
    assert refusal.json()["detail"][0]["loc"] == ["body", "ward"]


def test_a_malformed_batch_to_a_wide_model_costs_what_its_body_does(tmp_path):
    names = [f"gene_{at}" for at in range(WIDTH)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, WIDTH)), columns=names)
    model = nearkin.train(table.assign(sick=["no", "yes"] * 6), "sick", distance="euclidean", k=3)
    model.save(tmp_path / "wide.joblib")
    record = table.iloc[0].to_dict()
    misnamed = {f"gen_{at}": 1 for at in range(30)}
    with serving(tmp_path) as server:
        process = psutil.Process(server.process.pid)
        before = process.memory_info().rss
        for rows in [0] * 20_000, [{}] * 20_000, [misnamed] * 2000, [record, *[0] * 5000] * 4:
            results = server.client.post("/predict/batch", json=rows).json()["results"]
            assert ["error" in each for each in results] == [each is not record for each in rows]
        short_lines = ",".join(names) + "\n0" * 40_000
        assert (
            "far fewer cells" in post(server, short_lines, "/predict/batch", content_type=CSV).text
        )
        status = (Path("/proc") / str(process.pid) / "status").read_text()
        assert int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 - before < 300e6
        assert counted(server, "nearkin_predictions_total") == 4
        hinted = server.client.post("/predict", json={"hene_4321": 1}).json()["detail"][0]["msg"]
        assert "Did you mean 'gene_4321'?" in hinted
