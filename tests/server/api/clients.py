"""`clients.py URL MODEL < records.json` prints what tritonclient and kserve read from a server."""

import asyncio
import json
import sys
from urllib.parse import urlsplit

import kserve
import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype


def layouts(records):
    columns = {name: [record[name] for record in records] for name in records[0]}
    has_text = {name: isinstance(cells[0], str) for name, cells in columns.items()}
    rows = [list(record.values()) for record in records]
    for kind in "float32", "float64":
        yield (
            f"{kind} columns",
            {k: np.array(v, object if has_text[k] else kind) for k, v in columns.items()},
        )
        if not any(has_text.values()):
            yield f"{kind} table", {"input-0": np.array(rows, kind)}
    yield "text table", {"input-0": np.array([list(map(str, row)) for row in rows], object)}


def inputs(kind, arrays, binary):
    tensors = [
        kind(name, list(array.shape), np_to_triton_dtype(array.dtype))
        for name, array in arrays.items()
    ]
    for tensor, array in zip(tensors, arrays.values(), strict=True):
        tensor.set_data_from_numpy(array, binary_data=binary)
    return tensors


async def ask(url, model, records):
    first = triton.InferenceServerClient(urlsplit(url).netloc)
    second = kserve.InferenceRESTClient(kserve.RESTConfig(protocol="v2"))
    assert first.is_server_live() and first.is_server_ready() and first.is_model_ready(model)
    assert await second.is_server_live(url) and await second.is_server_ready(url)
    assert await second.is_model_ready(url, model)
    metadata = first.get_model_metadata(model)
    names, (version,) = [output["name"] for output in metadata["outputs"]], metadata["versions"]
    read = {}
    for layout, arrays in layouts(records):
        for binary in True, False:
            reply = first.infer(
                model, inputs(triton.InferInput, arrays, binary), version, request_id="r"
            )
            read[f"triton {layout} {binary=}"] = {
                name: reply.as_numpy(name).tolist() for name in names
            }
            for coding in "gzip", "deflate":
                reply = first.infer(
                    model,
                    inputs(triton.InferInput, arrays, binary),
                    request_compression_algorithm=coding,
                    response_compression_algorithm=coding,
                )
                read[f"triton {layout} {binary=} {coding}"] = {
                    name: reply.as_numpy(name).tolist() for name in names
                }
            request = kserve.InferRequest(model, inputs(kserve.InferInput, arrays, binary), "r")
            reply = await second.infer(url, request, model)
            read[f"kserve {layout} {binary=}"] = {
                output.name: output.as_numpy().tolist() for output in reply.outputs
            }
    try:
        first.infer(model, inputs(triton.InferInput, {"x": np.zeros((1, 1))}, True))
    except InferenceServerException as error:
        return {"read": read, "error": error.message()}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(ask(*sys.argv[1:], json.load(sys.stdin))), default=bytes.decode))
