"""The usual hand-written fast server: FastAPI, a pydantic body, an async route and ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
from fastapi import FastAPI
from pydantic import BaseModel, create_model

NAMES = json.loads(Path("features.json").read_text())
Record = create_model("Record", **dict.fromkeys(NAMES, (float, ...)))

onnxruntime.disable_telemetry_events()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1  # The fastest for one row.
session = onnxruntime.InferenceSession("model.onnx", options)
app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})


class Reply(BaseModel):
    prediction: int
    probabilities: list[float]


@app.post("/predict")
async def predict(record: Record) -> Reply:
    labels, probabilities = session.run(
        None, {"X": np.array([list(record.__dict__.values())], np.float32)}
    )
    return Reply(prediction=int(labels[0]), probabilities=probabilities[0].tolist())
