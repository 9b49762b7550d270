"""The schema, the training records and where they came from."""

from nearkin.artifact import stored
from nearkin.artifact.mapping.arrays import load_array, store_array
from nearkin.schema.categorical import Categorical
from nearkin.schema.dataset import Dataset, Provenance
from nearkin.schema.feature import Feature, Target
from nearkin.schema.kind import Kind
from nearkin.schema.numeric import Numeric
from nearkin.schema.records import Schema


def _store_kind(kind: Kind) -> stored.Numeric | stored.Categorical:
    if isinstance(kind, Categorical):
        return stored.Categorical(kind.categories)
    return stored.Numeric(kind.declared_range)


def _load_kind(kind: stored.Numeric | stored.Categorical) -> Kind:
    if isinstance(kind, stored.Categorical):
        return Categorical(kind.categories)
    return Numeric(kind.declared_range)


def store_dataset(dataset: Dataset) -> stored.Dataset:
    features = [
        stored.Feature(name=each.name, kind=_store_kind(each.kind), description=each.description)
        for each in dataset.features
    ]
    return stored.Dataset(
        features=features,
        missing_tokens=dataset.schema.missing_tokens,
        target=dataset.target.name,
        labels=dataset.target.labels,
        values=store_array(dataset.values),
        outcomes=store_array(dataset.outcomes),
        ids=dataset.ids,
        row_numbers=dataset.row_numbers,
    )


def load_dataset(dataset: stored.Dataset, provenance: Provenance) -> Dataset:
    features = [
        Feature(each.name, _load_kind(each.kind), each.description) for each in dataset.features
    ]
    return Dataset(
        schema=Schema(tuple(features), dataset.missing_tokens),
        values=load_array(dataset.values),
        target=Target(dataset.target, dataset.labels),
        outcomes=load_array(dataset.outcomes),
        ids=dataset.ids,
        row_numbers=dataset.row_numbers,
        provenance=provenance,
    )


def store_provenance(provenance: Provenance) -> stored.Provenance:
    return stored.Provenance(
        source=provenance.source,
        credit=provenance.credit,
        public=provenance.public,
        trained=provenance.trained,
        left_out=provenance.left_out,
        grouped_by=provenance.grouped_by,
        notes=provenance.notes,
    )


def load_provenance(provenance: stored.Provenance) -> Provenance:
    return Provenance(
        source=provenance.source,
        credit=provenance.credit,
        public=provenance.public,
        trained=provenance.trained,
        left_out=provenance.left_out,
        grouped_by=provenance.grouped_by,
        notes=provenance.notes,
    )
