"""Answers as the Open Inference Protocol's tensors."""

import sys
from typing import Any

import numpy as np

from nearkin.errors import RecordWarning
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.server.api.inference_types import OutputTensor, TensorMetadata
from nearkin.server.api.lean import encode


def output_tensors(model: Model, rows: int) -> dict[str, TensorMetadata]:
    """By name."""
    labels = model.target.labels
    if labels is None:
        tensors = [
            TensorMetadata("predict", "FP64", [rows]),
            TensorMetadata("interval", "FP64", [rows, 2]),
        ]
    else:
        columns = {"labels": encode(labels).decode()}
        tensors = [
            TensorMetadata("predict", "BYTES", [rows]),
            TensorMetadata("predict_proba", "FP64", [rows, len(labels)], columns),
            TensorMetadata("prediction_set", "BOOL", [rows, len(labels)], columns),
        ]
    tensors.append(TensorMetadata("warnings", "BYTES", [rows]))
    return {tensor.name: tensor for tensor in tensors}


def filled(tensor: TensorMetadata, answers: Answers) -> OutputTensor:
    return OutputTensor(**vars(tensor), data=_data(tensor.name, answers))


def as_columns(tensor: OutputTensor, labels: tuple[str, ...] | None) -> list[OutputTensor]:
    """For a client that makes a data frame's column of each tensor, whatever its shape."""
    if len(tensor.shape) == 1:
        return [tensor]
    rows, width = tensor.shape
    return [
        OutputTensor(
            name=f"{tensor.name}_{ending}",
            datatype=tensor.datatype,
            shape=[rows],
            data=tensor.data[at::width],
        )
        for at, ending in enumerate(labels or ("low", "high"))
    ]


def _data(output: str, answers: Answers) -> list[Any]:
    votes, winners, bounds = answers.predictions
    if output == "warnings":
        codes = [""] * len(answers)
        for row, warnings in answers.warnings.items():
            codes[row] = ";".join(map(_code, warnings))
        return codes
    if output == "predict" and answers.labels:
        data = np.array(answers.labels, object)[winners]
    elif output == "interval":
        # JSON has no infinity, and clients read null as NaN, which no value lies below or above.
        data = bounds.clip(-sys.float_info.max, sys.float_info.max)
    else:
        data = bounds if output == "prediction_set" else votes
    flat: list[Any] = data.ravel().tolist()
    return flat


def _code(warning: RecordWarning) -> str:
    return f"{warning.code}:{warning.feature}" if warning.feature else warning.code
