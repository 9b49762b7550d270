"""The two public data sets that come with nearkin."""

from dataclasses import replace
from importlib.resources import files

from nearkin.schema.dataset import Dataset
from nearkin.schema.feature import Feature
from nearkin.schema.numeric import Numeric
from nearkin.tables.infer.builder import build_dataset
from nearkin.tables.infer.roles import Roles
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.write.csv_text import csv_text

BUNDLED = ("wisconsin", "wdbc")

_WISCONSIN = {
    "clump_thickness": "How thickly the cells are layered in clumps",
    "uniformity_cell_size": "How much the cells vary in size",
    "uniformity_cell_shape": "How much the cells vary in shape",
    "marginal_adhesion": "Loss of adhesion between cells at the edge of a clump",
    "single_epithelial_cell_size": "Enlargement of single epithelial cells",
    "bare_nuclei": "How many nuclei have no cytoplasm around them",
    "bland_chromatin": "Coarseness of the chromatin in the nuclei",
    "normal_nucleoli": "Prominence of the nucleoli",
    "mitoses": "How often cells are seen dividing",
}
_NUCLEUS = {
    "radius": "distance from centre to edge",
    "texture": "standard deviation of grey-scale values",
    "perimeter": "perimeter",
    "area": "area",
    "smoothness": "local variation in radius",
    "compactness": "compactness (from perimeter squared over area)",
    "concavity": "severity of concave parts of the contour",
    "concave_points": "number of concave parts of the contour",
    "symmetry": "symmetry",
    "fractal_dimension": "fractal dimension of the contour",
}
_STATISTICS = {
    "mean_{}": "Mean",
    "{}_error": "Standard error",
    "worst_{}": "Mean of the three largest",
}
_WDBC = {
    pattern.format(name): f"Cell nuclei: {text}. {statistic} in the image."
    for pattern, statistic in _STATISTICS.items()
    for name, text in _NUCLEUS.items()
}


def load_bundled(name: str, options: ReadOptions, roles: Roles) -> Dataset:
    """Read like a user's file, so that options such as --ignore work here too."""
    if name == "wisconsin":
        content = files("nearkin.tables").joinpath("data/wisconsin.csv").read_bytes()
        roles = replace(roles, target=roles.target or "class", id=roles.id or "id")
        source = "Breast Cancer Wisconsin (Original)"
        credit = (
            "Dr. William H. Wolberg, University of Wisconsin Hospitals, Madison. "
            'O. L. Mangasarian and W. H. Wolberg, "Cancer diagnosis via linear programming", '
            "SIAM News 23(5), 1990."
        )
    else:
        content = _wdbc_csv()
        roles = replace(roles, target=roles.target or "diagnosis")
        source = "Breast Cancer Wisconsin (Diagnostic)"
        credit = (
            "Dr. William H. Wolberg, W. Nick Street and Olvi L. Mangasarian, University of "
            "Wisconsin. From the UCI Machine Learning Repository, as shipped with scikit-learn."
        )
    with open_table(content, ReadOptions(missing=options.missing), Expected()) as table:
        dataset = build_dataset(table, roles)
    schema = replace(dataset.schema, features=tuple(map(_described, dataset.features)))
    provenance = replace(dataset.provenance, source=source, credit=credit, public=True)
    return replace(dataset, schema=schema, provenance=provenance)


def _described(feature: Feature) -> Feature:
    if feature.name not in _WISCONSIN:
        return replace(feature, description=_WDBC.get(feature.name, ""))
    description = f"{_WISCONSIN[feature.name]}, from 1 (normal) to 10."
    is_plain = feature.kind == Numeric()
    kind = Numeric(declared_range=(1.0, 10.0)) if is_plain else feature.kind
    return replace(feature, kind=kind, description=description)


def _wdbc_csv() -> bytes:
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    names = [name.replace(" ", "_") for name in data.feature_names.tolist()]
    labels = data.target_names[data.target].tolist()  # By name: scikit-learn codes malignant as 0.
    rows = [[*values, label] for values, label in zip(data.data.tolist(), labels, strict=True)]
    return csv_text([[*names, "diagnosis"], *rows]).encode()
