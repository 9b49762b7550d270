import json
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from support import CLIENTS_PYTHON

INFER = "/v2/models/wisconsin/infer"


def tensor(data, shape=(1, 9), datatype="FP64", name="anything"):
    return {"name": name, "shape": shape, "datatype": datatype, "data": data}


def outputs(reply):
    return {output["name"]: output["data"] for output in reply.raise_for_status().json()["outputs"]}


def post_binary(server, datatype, payload, size=None, header_length=None):
    described = {"name": "x", "shape": [1, 9], "datatype": datatype}
    prefix = json.dumps(
        {"inputs": [described | {"parameters": {"binary_data_size": size or len(payload)}}]}
    ).encode()
    headers = {"Inference-Header-Content-Length": header_length or str(len(prefix))}
    return server.client.post(INFER, content=prefix + payload, headers=headers)


def test_health_and_metadata(server):
    def get(path):
        return server.client.get(f"/v2{path}").json()

    assert (get("/health/live"), get("/health/ready"), get("")["name"]) == (
        {"live": True},
        {"ready": True},
        "nearkin",
    )
    metadata, version = get("/models/mixed"), server.client.get("/models/mixed").json()["version"]
    assert list(metadata) == ["name", "versions", "platform", "inputs", "outputs"]
    assert (metadata["versions"], get(f"/models/mixed/versions/{version}")) == ([version], metadata)
    assert [(each["name"], each["datatype"]) for each in metadata["inputs"]] == [
        *(("age", "FP64"), ("marker", "FP64"), ("smoker", "BYTES"), ("site", "BYTES"))
    ]
    assert [each["name"] for each in metadata["outputs"]] == [
        "predict",
        "predict_proba",
        "prediction_set",
        "warnings",
    ]
    assert get("/models/mixed/ready") == get(f"/models/mixed/versions/{version}/ready")
    assert get("/models/mixed/ready") == {"name": "mixed", "ready": True}


@pytest.mark.parametrize(
    "path", ["/v2/models/absent", "/v2/models/absent/ready", "/v2/models/mixed/versions/1", "/v2/x"]
)
def test_what_is_not_served_is_404_in_the_protocols_shape(server, path):
    reply = server.client.get(path)
    assert (reply.status_code, list(reply.json())) == (404, ["error"])


def test_every_layout_gives_the_answers_of_predict(server, benign):
    records = [benign | {"bare_nuclei": None}, server.example("wisconsin", 1)]
    rows = [list(record.values()) for record in records]
    native = server.client.post("/predict/batch", json=records).json()["results"]
    for inputs in (
        [tensor(rows, (2, 9))],
        [tensor(rows[0] + rows[1], (2, 9), "INT32")],
        [tensor([record[name] for record in records], [2], name=name) for name in reversed(benign)],
        [tensor([[record[name]] for record in records], [2, 1], name=name) for name in benign],
    ):
        reply = server.client.post(
            INFER, json={"id": "42", "model_name": "wisconsin", "inputs": inputs}
        )
        assert (reply.json()["id"], reply.json()["model_name"]) == ("42", "wisconsin")
        assert outputs(reply) == {
            "predict": ["benign", "malignant"],
            "predict_proba": [share for row in native for share in row["probabilities"].values()],
            "prediction_set": [
                label in row["prediction_set"] for row in native for label in row["probabilities"]
            ],
            "warnings": ["imputed:bare_nuclei", ""],
        }


def test_parameters_and_chosen_outputs(server):
    record = server.example("costs") | {"marker": 1e6}
    request = {
        "inputs": [tensor(list(record.values()), [4], "BYTES")],
        "outputs": [{"name": "interval"}],
    }
    assert (
        "row 0.marker" in server.client.post("/v2/models/costs/infer", json=request).json()["error"]
    )
    request["parameters"] = {"coverage": 0.5, "extrapolate": True}
    native = server.client.post(
        "/models/costs/predict", params=request["parameters"], json=record
    ).json()
    assert native["interval"] == [0, None]
    assert outputs(server.client.post("/v2/models/costs/infer", json=request)) == {
        "interval": [0, sys.float_info.max]
    }


def test_a_misspelt_parameter_is_refused_and_the_protocols_own_are_not(server):
    def post(**parameters):
        request = {"inputs": [tensor([1] * 9)], "parameters": parameters}
        return server.client.post(INFER, json=request)

    assert "Did you mean 'coverage'?" in post(coverge=0.5).json()["error"]
    assert outputs(post(binary_data_output=True, priority=1, coverage=None)) == outputs(post())


@pytest.mark.parametrize(
    ("model", "output", "column"),
    [("mixed", "predict_proba", "predict_proba_high"), ("costs", "interval", "interval_low")],
)
def test_a_data_frames_request_gets_a_tensor_for_each_column(server, model, output, column):
    record = server.example(model)
    records = [record, record | {"age": 80}, record | {"age": 25}]
    inputs = [
        tensor([str(each[name]) for each in records], [3, 1], "BYTES", name) for name in record
    ]
    path = f"/v2/models/{model}/infer"
    usual = outputs(server.client.post(path, json={"inputs": inputs}))[output]
    request = {"inputs": inputs, "parameters": {"content_type": "pd"}}
    columns = outputs(server.client.post(path, json=request))
    assert set(map(len, columns.values())) == {3}
    assert columns[column] == usual[:: len(usual) // 3]


@pytest.mark.parametrize(
    ("inputs", "more", "says"),
    [
        ([], {}, "not an inference request"),
        ([tensor([1] * 8, (1, 8))], {}, "[rows, 9]"),
        ([tensor([], (0, 9))], {}, "no rows"),
        *(
            ([tensor(data)], {}, "does not match its shape")
            for data in ([1] * 8, [1] * 10, [[1] * 3] * 3, [])
        ),
        ([tensor(None)], {}, "needs `data`"),
        ([tensor([1] * 9, datatype="FP128")], {}, "datatype"),
        *(
            ([tensor([1] * 8 + [cell])], {}, "row 0.mitoses: mitoses must be")
            for cell in (11, "5", True, [1], 10**400)
        ),
        ([tensor([None] * 9)], {}, "Every feature is null"),
        (
            [tensor([1], [1], name=name) for name in ("mitosis", "bare_nuclei")],
            {},
            "Did you mean 'mitoses'?",
        ),
        (
            [tensor([1], [1], name=name) for name in ("mitoses", "bare_nuclei")],
            {},
            "no tensor for the feature",
        ),
        ([tensor([1] * 9)], {"outputs": [{"name": "other"}]}, "predict_proba"),
        ([tensor([1] * 9)], {"parameters": {"coverage": 2}}, "coverage must be"),
    ],
)
def test_a_bad_request_says_why(server, inputs, more, says):
    reply = server.client.post(INFER, json={"inputs": inputs} | more)
    assert (reply.status_code, list(reply.json())) == (422, ["error"])
    assert says in reply.json()["error"]


@pytest.mark.parametrize(
    ("datatype", "code"), [("FP16", "e"), ("FP32", "f"), ("INT64", "q"), ("UINT8", "B")]
)
def test_binary_tensors(server, benign, datatype, code):
    expected = outputs(server.client.post(INFER, json={"inputs": [tensor(list(benign.values()))]}))
    assert (
        outputs(post_binary(server, datatype, struct.pack(f"<9{code}", *benign.values())))
        == expected
    )


def test_broken_binary_tensors_are_refused(server):
    ones = struct.pack("<9d", *[1] * 9)
    for reply in (
        post_binary(server, "FP64", ones[:-1]),
        post_binary(server, "FP64", ones[:-8], size=72),
        post_binary(server, "FP64", ones + b"more", size=72),
        post_binary(server, "FP64", ones[:-8] + struct.pack("<d", float("nan"))),
        post_binary(server, "BYTES", b"\xff\xff\xff\xffabc"),
        post_binary(server, "BYTES", b"\x01\0\0\0\xff" * 9),
        *(
            post_binary(server, "FP64", ones, header_length=length)
            for length in ("-1", "9999", "ten", "3")
        ),
    ):
        assert (reply.status_code, list(reply.json())) == (422, ["error"])


@pytest.mark.skipif(
    not CLIENTS_PYTHON.exists(), reason="needs a venv with clients.txt: see .ci/run"
)
@pytest.mark.parametrize("model", ["wdbc", "mixed", "costs"])
def test_tritonclient_and_kserve_read_the_answers_of_predict(server, model):
    near = server.client.post(f"/models/{model}/neighbors?k=10", json=server.example(model)).json()[
        "neighbors"
    ]
    records = [
        server.example(model, -1),
        *(n["features"] for n in near if None not in n["features"].values()),
    ]
    native = [
        server.client.post(f"/models/{model}/predict", json=record).json() for record in records
    ]
    expected = {
        "predict": [row["prediction"] for row in native],
        "warnings": [";".join(warning["code"] for warning in row["warnings"]) for row in native],
    }
    if model == "costs":
        expected["interval"] = [row["interval"] for row in native]
    else:
        expected["predict_proba"] = [list(row["probabilities"].values()) for row in native]
        expected["prediction_set"] = [
            [k in row["prediction_set"] for k in row["probabilities"]] for row in native
        ]

    command = [CLIENTS_PYTHON, Path(__file__).with_name("clients.py"), server.url, model]
    done = subprocess.run(
        command, input=json.dumps(records), capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert len(result["read"]) == (40 if model == "wdbc" else 24)
    assert result["read"] == dict.fromkeys(result["read"], expected)
    assert "one tensor per feature" in result["error"]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": "), (" ,", ":")])
@pytest.mark.parametrize("nested", [False, True])
def test_a_large_tensor_gets_the_answers_of_predict(server, benign, separators, nested):
    rows = [[None if row == at else 1 + row * at % 10 for at in range(9)] for row in range(100)]
    native = server.client.post(
        "/predict/batch", json=[dict(zip(benign, row, strict=True)) for row in rows]
    )
    data = rows if nested else [value for row in rows for value in row]

    def post(shape):
        request = {"inputs": [tensor(data, shape)]}
        return server.client.post(INFER, content=json.dumps(request, separators=separators))

    expected = [p for each in native.json()["results"] for p in each["probabilities"].values()]
    assert outputs(post((100, 9)))["predict_proba"] == expected
    assert post((99, 9)).status_code == post((101, 9)).status_code == 422
