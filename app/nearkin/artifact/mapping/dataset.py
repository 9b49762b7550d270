"""The schema, the training records and where they came from."""

from itertools import starmap
from typing import Any, cast

from nearkin.artifact import stored
from nearkin.artifact.mapping.arrays import load_array, store_array
from nearkin.schema.boolean import Boolean, Flag
from nearkin.schema.categorical import Categorical
from nearkin.schema.dataset import Dataset, Provenance, numbered
from nearkin.schema.feature import Feature, Target
from nearkin.schema.kind import Kind
from nearkin.schema.notation import Separators
from nearkin.schema.numeric import Numeric
from nearkin.schema.ordered import Ordered
from nearkin.schema.records import Schema

_CATEGORICAL_KINDS = {kind.name: kind for kind in (Categorical, Boolean, Ordered)}


def _store_kind(kind: Kind) -> stored.Numeric | stored.Categorical:
    if isinstance(kind, Categorical):
        return stored.Categorical(cast(Any, kind.name), kind.categories, kind.pooled)
    return stored.Numeric(kind.declared_range, kind.missing_codes, isinstance(kind, Flag))


def _load_feature(feature: stored.Feature, writing: stored.Writing) -> Feature:
    old = feature.kind
    kind: Kind
    if isinstance(old, stored.Categorical):
        kind = _CATEGORICAL_KINDS[old.name](old.categories, old.pooled, writing.aliases)
    else:
        numeric = Flag if old.is_flag else Numeric
        kind = numeric(old.declared_range, old.missing_codes, writing.unit, writing.has_limits)
    return Feature(feature.name, kind, feature.description, _separators(writing))


def _store_writing(column: Feature | Target) -> stored.Writing:
    decimal, thousands, _ = column.separators
    numeric = column.kind if isinstance(column.kind, Numeric) else Numeric()
    aliases = column.kind.aliases if isinstance(column.kind, Categorical) else ()
    return stored.Writing(
        decimal=decimal,
        thousands=thousands,
        unit=numeric.unit,
        has_limits=numeric.has_limits,
        aliases=aliases,
    )


def _separators(writing: stored.Writing) -> Separators:
    return Separators(writing.decimal, writing.thousands)


def store_dataset(dataset: Dataset) -> stored.Dataset:
    features = [
        stored.Feature(name=each.name, kind=_store_kind(each.kind), description=each.description)
        for each in dataset.features
    ]
    groups = dataset.groups
    additions = dataset.additions
    return stored.Dataset(
        features=features,
        missing_tokens=dataset.schema.missing_tokens,
        target=dataset.target.name,
        labels=dataset.target.labels,
        target_missing_codes=dataset.target.numeric.missing_codes,
        values=store_array(dataset.values),
        outcomes=store_array(dataset.outcomes),
        ids=dataset.ids,
        row_numbers=dataset.row_numbers,
        # Numbered afresh, since the numbers that they had came from the subjects' names.
        groups=None if groups is None else store_array(numbered(groups.tolist())),
        additions=None if additions is None else store_array(additions),
        highest_number=dataset.highest_number,
    )


def load_dataset(dataset: stored.Dataset, provenance: stored.Provenance) -> Dataset:
    *of_features, of_target = provenance.writing
    features = starmap(_load_feature, zip(dataset.features, of_features, strict=True))
    numeric = Numeric(missing_codes=dataset.target_missing_codes, unit=of_target.unit)
    return Dataset(
        schema=Schema(tuple(features), dataset.missing_tokens),
        values=load_array(dataset.values),
        target=Target(
            dataset.target, dataset.labels, numeric, _separators(of_target), of_target.aliases
        ),
        outcomes=load_array(dataset.outcomes),
        ids=dataset.ids,
        row_numbers=dataset.row_numbers,
        groups=load_array(dataset.groups) if dataset.groups else None,
        additions=load_array(dataset.additions) if dataset.additions else None,
        highest_number=dataset.highest_number,
        provenance=_load_provenance(provenance),
    )


def store_provenance(dataset: Dataset) -> stored.Provenance:
    provenance = dataset.provenance
    return stored.Provenance(
        source=provenance.source,
        credit=provenance.credit,
        public=provenance.public,
        trained=provenance.trained,
        left_out=provenance.left_out,
        grouped_by=provenance.grouped_by,
        id_column=provenance.id_column,
        notes=provenance.notes,
        writing=[*map(_store_writing, dataset.features), _store_writing(dataset.target)],
    )


def _load_provenance(provenance: stored.Provenance) -> Provenance:
    return Provenance(
        source=provenance.source,
        credit=provenance.credit,
        public=provenance.public,
        trained=provenance.trained,
        left_out=provenance.left_out,
        grouped_by=provenance.grouped_by,
        id_column=provenance.id_column,
        notes=provenance.notes,
    )
