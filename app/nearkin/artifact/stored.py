"""The types of the current file format, which mapping/ turns into those in memory and back.

Once a format is released, any change here needs a new FORMAT_VERSION and a migration. Each field
means what its namesake in memory does.
"""

from typing import Any, Literal

from msgspec import Struct


class Array(Struct):
    """Little-endian and row-major."""

    dtype: Literal["<i8", "<f8"]
    shape: list[int]
    data: bytes


class Numeric(Struct, tag="numeric"):
    declared_range: tuple[float, float] | None
    missing_codes: tuple[float, ...]
    is_flag: bool


class Categorical(Struct, tag="categorical"):
    name: Literal["categorical", "boolean", "ordered"]
    categories: tuple[str, ...]
    pooled: tuple[str, ...]


class Feature(Struct, kw_only=True):
    name: str
    kind: Numeric | Categorical
    description: str


class Dataset(Struct, kw_only=True):
    features: list[Feature]
    missing_tokens: tuple[str, ...]
    target: str
    labels: tuple[str, ...] | None
    target_missing_codes: tuple[float, ...]
    values: Array
    outcomes: Array
    ids: list[str] | None
    row_numbers: list[int] | None
    groups: Array | None
    additions: Array | None
    highest_number: int = 0


class Scaler(Struct, kw_only=True):
    numeric: Array
    categorical: Array
    centre: Array
    factor: Array
    components: Array
    mismatch: Array


class QuantileTransform(Struct, kw_only=True):
    slope: Array
    offset: Array
    segments: Array


class SmoothModel(Struct, kw_only=True):
    landmarks: Array
    kernel_weights: Array
    numeric_coefficients: Array
    landmark_coefficients: Array
    category_coefficients: Array
    category_starts: Array
    intercepts: Array


class Trees(Struct, kw_only=True):
    statistics: Array
    category_starts: Array
    splits: Array
    thresholds: Array
    leaves: Array


class AuxiliaryModel(Struct, kw_only=True):
    smooth: SmoothModel
    trees: Trees | None
    outcome_scale: float
    is_logarithmic: bool


class LearnedMetric(Struct, kw_only=True):
    quantile_transform: QuantileTransform
    feature_weights: Array
    auxiliary_model: AuxiliaryModel
    projection: Array


class Codebook(Struct, kw_only=True):
    values: Array
    starts: Array


class Imputer(Struct, kw_only=True):
    fill: Array
    starts: Array
    columns: Array
    loadings: Array
    slopes: Array
    directions: Array
    curvature: Array
    total_variance: float
    bias: Array


class Encoder(Struct, kw_only=True):
    telling_gaps: Array
    imputer: Imputer
    scaler: Scaler
    distance: Literal["euclidean", "manhattan", "hamming", "learned"]
    strength: float
    learned: LearnedMetric | None
    codebook: Codebook | None
    plain_training_fill: bool


class GapCalibration(Struct, kw_only=True):
    edges: Array
    features: Array
    scores: list[Array]


class Calibration(Struct, kw_only=True):
    coverage: float
    scores: list[Array]
    typical_error: float
    lowest_outcome: float
    gaps: GapCalibration | None
    operating_point: tuple[int, float] | None


class Predicted(Struct):
    counts: list[int]
    edges: list[float]


class Model(Struct, kw_only=True):
    """What decides the answers, and so the model's version."""

    dataset: Dataset
    encoder: Encoder
    k: int
    weighting: Literal["uniform", "distance", "triangular"]
    reliance: float
    seen_ranges: Array
    usual_ranges: Array
    plausible_ranges: Array
    calibration: Calibration
    outlier_threshold: float
    importance: Array
    predicted: Predicted
    # These two are the public documents, whose keys never change: the model card's `settings`,
    # and the `cv` and `holdout` of /metrics.
    settings: dict[str, Any]
    validation: dict[str, Any]


class Writing(Struct, kw_only=True):
    """How the training table wrote one column. The same values written otherwise are one model."""

    decimal: str
    thousands: str
    unit: str
    has_limits: bool
    aliases: tuple[tuple[str, str], ...]


class Provenance(Struct, kw_only=True):
    source: str
    credit: str
    public: bool
    trained: str
    left_out: dict[str, str]
    grouped_by: str | None
    id_column: str | None
    notes: tuple[str, ...]
    writing: list[Writing]  # For each feature, and then the target.


class File(Struct, kw_only=True):
    """A file's content, beside its format and its checksum."""

    provenance: Provenance
    model: Model
