"""The documents of the Open Inference Protocol. Those of a prediction are msgspec structs."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Raw, Struct

Size = Annotated[int, Meta(ge=0)]

# Triton's, KServe's and MLServer's clients send these beside the options.
PROTOCOL_PARAMETERS = (
    *("binary_data_output", "priority", "timeout", "sequence_id", "sequence_start", "sequence_end"),
    *("content_type", "headers"),
)

_NO_DATA = Raw(b"null")


@dataclass(frozen=True, kw_only=True)
class ServerMetadata:
    """No extension of the protocol is offered."""

    name: str
    version: str
    extensions: list[str]


@dataclass(frozen=True)
class ServerLive:
    """Given whenever the server answers."""

    live: bool


@dataclass(frozen=True)
class ServerReady:
    """Given only while some model is being served."""

    ready: bool


@dataclass(frozen=True)
class ModelReady:
    """Given only while the model is being served."""

    name: str
    ready: bool


@dataclass(frozen=True)
class TensorMetadata:
    """In `shape`, -1 is any number of rows. `parameters` gives the labels of the columns."""

    name: str
    datatype: str
    shape: list[int]
    parameters: dict[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class ModelMetadata:
    """There is an input for each feature."""

    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class InputParameters(Struct):
    """A size means that the data follows the JSON, in Triton's binary form."""

    binary_data_size: Size | None = None


class InputTensor(Struct):
    """`data` is decoded once its size and type are known."""

    name: str
    shape: Annotated[list[Size], Meta(min_length=1, max_length=2)]
    datatype: str
    data: Raw = _NO_DATA
    parameters: InputParameters | None = None


class RequestedOutput(Struct):
    """One of the model's outputs."""

    name: str


class InferRequest(Struct):
    """Without `outputs`, the reply has them all. `parameters` are checked as a query's are."""

    inputs: Annotated[list[InputTensor], Meta(min_length=1)]
    id: str | None = None
    parameters: dict[str, Raw] | None = None
    outputs: list[RequestedOutput] | None = None


class OutputTensor(Struct, omit_defaults=True, kw_only=True):
    """`data` is flat and row-major."""

    name: str
    datatype: str
    shape: list[int]
    parameters: dict[str, str] | None = None
    data: list[float | bool | str]


class ReplyParameters(Struct):
    """So that a client that asks for only some outputs still learns of warnings."""

    rows_with_warnings: int


class InferReply(Struct, omit_defaults=True, kw_only=True):
    """`id` is the request's own."""

    model_name: str
    model_version: str
    parameters: ReplyParameters
    outputs: list[OutputTensor]
    id: str | None = None
