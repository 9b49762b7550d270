import json

import pytest


def refusal(reply):
    assert reply.status_code == 422
    return [(problem["loc"][1:], problem["type"]) for problem in reply.json()["detail"]]


def warnings(reply):
    return [(warning["code"], warning["feature"]) for warning in reply.json()["warnings"]]


@pytest.fixture(params=["predict", "neighbors"])
def post(server, request):
    """Posts a model's example with some changes, to each route that takes one record."""

    def send(model, query="", **changes):
        return server.client.post(
            f"/models/{model}/{request.param}{query}", json=server.example(model) | changes
        )

    return send


def test_key_order_and_the_spelling_of_a_number_change_nothing(server, benign):
    respelled = {name: float(value) for name, value in reversed(benign.items())}
    assert (
        server.client.post("/predict", json=respelled).text
        == server.client.post("/predict", json=benign).text
    )


def test_nulls_are_imputed_with_a_warning_each(post):
    assert warnings(post("mixed", marker=None, site=None)) == [
        ("imputed", "marker"),
        ("imputed", "site"),
    ]


def test_all_nulls_are_refused(post, benign):
    assert refusal(post("wisconsin", **dict.fromkeys(benign))) == [([], "all_missing")]


def test_a_misspelt_key_is_named_with_a_suggestion(server, benign):
    benign["mitosis"] = benign.pop("mitoses")
    reply = server.client.post("/predict", json=benign)
    assert refusal(reply) == [(["mitosis"], "extra_forbidden"), (["mitoses"], "missing")]
    assert "Did you mean 'mitoses'?" in reply.json()["detail"][0]["msg"]


@pytest.mark.parametrize(
    "value",
    ["true", '"5"', '"1_0"', "NaN", "-Infinity", "1e999", "9" * 5000, '"\\ud800"', "[5]", "{}"],
    ids=lambda value: value[:10],
)
def test_what_is_not_a_finite_number_is_refused_by_name(server, benign, value):
    body = json.dumps(benign | {"mitoses": "?"}).replace('"?"', value)
    assert refusal(server.client.post("/predict", content=body)) == [(["mitoses"], "finite_number")]
    (row,) = server.client.post("/predict/batch", content=f"[{body}]").json()["results"]
    assert [problem["loc"] for problem in row["error"]["detail"]] == [["mitoses"]]


@pytest.mark.parametrize("value", [0, 10.5])
def test_a_declared_range_holds_even_when_extrapolating(post, value):
    assert refusal(post("wisconsin", "?extrapolate=true", mitoses=value)) == [
        (["mitoses"], "out_of_range")
    ]


def test_a_little_beyond_the_training_data_is_a_warning(post):
    assert warnings(post("wdbc", mean_radius=29)) == [("outside_training_range", "mean_radius")]


@pytest.mark.parametrize("value", [14_000, -14, 1.7e308])
def test_an_implausible_value_is_refused_unless_extrapolating(server, post, value):
    low, high = server.client.get("/models/wdbc").json()["features"][0]["plausible_range"]
    reply = post("wdbc", mean_radius=value)
    assert refusal(reply) == [(["mean_radius"], "implausible")]
    assert f"{low:g} to {high:g}" in reply.text
    reply = post("wdbc", "?extrapolate=true", mean_radius=value)
    assert warnings(reply) == [("extrapolated", "mean_radius")]
    assert "null" not in reply.text


def test_unseen_categories_are_all_alike_and_warned_of(post):
    assert warnings(post("mixed", site="moon")) == [("unseen_category", "site")]
    assert (
        post("mixed", site="moon").text
        == post("mixed", site=7).text
        == post("mixed", site="\0").text
    )
    assert post("mixed", site=" EAST ").text == post("mixed", site="east").text


@pytest.mark.parametrize("kind", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_a_body_is_json_whatever_curl_calls_it(server, benign, kind):
    headers = {"Content-Type": kind} if kind else {}
    assert (
        server.client.post("/predict", content=json.dumps(benign), headers=headers).json()[
            "prediction"
        ]
        == "benign"
    )


BROKEN = {
    "empty": b"",
    "cut": b'{"age": ',
    "not utf-8": b'{"\xff": 1}',
    "surrogate key": b'{"\\ud800": 1}',
    "deep arrays": b"[" * 100_000,
    "deep value": b'{"site":' + b"[" * 50_000 + b"]" * 50_000 + b"}",
    "deep objects": b'{"a":' * 50_000 + b"1" + b"}" * 50_000,
    "a number": b"5",
    "long key": b'{"' + b"k" * 900_000 + b'": 1}',
    "many keys": json.dumps({f"k{at}": 1 for at in range(100_000)}).encode(),
}


@pytest.mark.parametrize("body", BROKEN.values(), ids=BROKEN)
@pytest.mark.parametrize(
    "path", ["/models/mixed/predict", "/predict/batch", "/v2/models/mixed/infer"]
)
def test_a_broken_body_gets_a_short_422(server, path, body):
    reply = server.client.post(path, content=body)
    assert reply.status_code == 422
    assert list(reply.json()) == ["error" if "v2" in path else "detail"]
    assert len(reply.content) < 4000


def test_a_lone_surrogate_is_an_unseen_category(server):
    body = json.dumps(server.example("mixed") | {"site": "\ud800"})
    assert warnings(server.client.post("/models/mixed/predict", content=body)) == [
        ("unseen_category", "site")
    ]


def test_only_the_first_bad_rows_are_explained_in_full(server):
    names, path = server.example("wdbc"), "/models/wdbc/predict/batch"
    table = "\n".join([",".join(names), *[",".join(["x"] * 30)] * 4000])
    for reply, named in (
        (server.client.post(path, json=[{}] * 4000), 30),
        (server.client.post(path, json=[dict.fromkeys(names, -1e9)] * 4000), 30),
        (server.client.post(path, content=table, headers={"Content-Type": "text/csv"}), 3),
    ):
        assert [len(row["error"]["detail"]) for row in reply.json()["results"]] == [named] * 20 + [
            1
        ] * 3980


@pytest.mark.parametrize("site", ["west", "},{" * 20, "],[,"])
def test_a_long_body_is_read_the_same_wherever_it_is_cut(server, site):
    record = server.example("mixed")
    rows = [
        record | {"age": 20 + at % 60, "site": site if at > 6000 else "east"}
        for at in range(15_000)
    ]
    pieces = [rows[at : at + 1000] for at in range(0, len(rows), 1000)]

    def results(batch):
        return server.client.post("/models/mixed/predict/batch", json=batch).json()["results"]

    expected = [row for piece in pieces for row in results(piece)]
    assert results(rows) == expected
    for data in (
        [list(row.values()) for row in rows],
        [cell for row in rows for cell in row.values()],
    ):
        tensor = {"name": "x", "shape": [len(rows), 4], "datatype": "BYTES", "data": data}
        shares = server.client.post("/v2/models/mixed/infer", json={"inputs": [tensor]}).json()[
            "outputs"
        ][1]["data"]
        assert shares == [share for row in expected for share in row["probabilities"].values()]


def test_a_syntax_error_late_in_a_long_body_is_placed_rightly(server, benign):
    body = "[" + ",\n".join([json.dumps(benign)] * 5000) + ",\n{]"
    assert (
        "line 5001, column 2"
        in server.client.post("/predict/batch", content=body).json()["detail"][0]["msg"]
    )


def test_a_reply_that_warnings_would_swell_is_refused(server):
    first, *others = server.example("wdbc").items()
    table = ",".join(dict([first, *others])) + f"\n{first[1]}{',' * len(others)}" * 50_000
    reply = server.client.post(
        "/models/wdbc/predict/batch", content=table, headers={"Content-Type": "text/csv"}
    )
    assert (reply.status_code, "The reply would pass" in reply.text) == (413, True)
