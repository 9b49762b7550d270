"""The fitted whole: records in, answers and the records behind them out."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import Any, overload

import msgspec
import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import Problem, RecordError, RecordWarning, SettingsError
from nearkin.model.answers import Answers
from nearkin.model.bounds import bounded, rule_out_nothing, widen_for_gaps
from nearkin.model.cohort import Cohort
from nearkin.model.drift import DriftMeter
from nearkin.model.explanation import Explainer
from nearkin.model.fitted import Fitted
from nearkin.model.metrics import metrics_document
from nearkin.model.neighbourhood import NeighbourLister
from nearkin.model.options import NeighbourOptions, PredictOptions
from nearkin.model.predictor import Predictor
from nearkin.model.replies import Explained, Neighbourhood, Refusal, RefusedRow
from nearkin.model.voting import level_votes
from nearkin.schema.frames import DataFrame, is_frame, read_frame
from nearkin.schema.parser import RecordParser
from nearkin.schema.ranges import CheckedRecords, RangeValidator
from nearkin.schema.records import Records

Record = Mapping[str, Any]
ManyRecords = Iterable[Record] | DataFrame
Reply = dict[str, Any]

_OUTLIER = RecordWarning(
    "far_from_training",
    None,
    "Each value is in range, but together they are unlike any training record. Check the record.",
)
_LEVEL_VOTE = RecordWarning(
    "level_vote", None, "The vote is level, so the prediction is no likelier than another label."
)


class Model:
    """A trained model, from `nearkin.load` or `nearkin.train`. It is safe to share between threads.

    Attributes
    ----------
    name : str
        The name of its file, without the suffix.
    version : str
        Eight hexadecimal digits that follow from its content.
    features : tuple of Feature
        Each has a `name`, and `categories` unless it is numeric.
    """

    def __init__(self, fitted: Fitted, name: str, version: str) -> None:
        dataset = fitted.dataset
        self.fitted = fitted
        self.provenance = dataset.provenance
        self.name = name
        self.version = version
        self.schema = dataset.schema
        self.features = dataset.schema.features
        self.target = dataset.target
        self.parser = RecordParser(dataset.schema, ignored=dataset.other_columns)
        self._validator = RangeValidator(self.schema, fitted.ranges, fitted.encoder.telling_gaps)
        self._thresholds = fitted.calibration.thresholds(fitted.calibration.coverage)
        self._predictor = Predictor(
            fitted.encoder, dataset.values, dataset.outcomes, dataset.target.classes, fitted.rule
        )
        self._explainer = Explainer(fitted, self._predictor)
        self._lister = NeighbourLister(dataset, self._predictor.prior_share)

    def __repr__(self) -> str:
        return f"<nearkin model '{self.name}' {self.version}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.fitted, self.name, self.version)

    @overload
    def predict(
        self, records: Record, *, coverage: float | None = None, extrapolate: bool = False
    ) -> Reply: ...

    @overload
    def predict(
        self, records: ManyRecords, *, coverage: float | None = None, extrapolate: bool = False
    ) -> list[Reply]: ...

    def predict(
        self,
        records: Record | ManyRecords,
        *,
        coverage: float | None = None,
        extrapolate: bool = False,
    ) -> Reply | list[Reply]:
        """Predict for one record, or for many.

        Parameters
        ----------
        records : dict, list of dict, or data frame
            A value for each feature, or None if it was not measured. A data frame is read like a
            file: other columns are ignored, and NaN means not measured.
        coverage : float, optional
            How often the prediction set or interval should hold the truth. Default: the model's.
        extrapolate : bool, default False
            Answer implausible values too, with a warning.

        Returns
        -------
        dict or list of dict
            The reply of /predict for one record. For many, a list in which a refused record is
            ``{"error": {"detail": [...]}}``.

        Raises
        ------
        RecordError
            If a single record cannot be answered.
        """
        options = PredictOptions(coverage=coverage, extrapolate=extrapolate)
        answers = self.answer(self._read(records), options)
        return self._shaped_like(records, answers.replies())

    @overload
    def neighbors(
        self,
        records: Record,
        k: int | None = None,
        *,
        label: str | None = None,
        same: str | Iterable[str] = (),
        extrapolate: bool = False,
    ) -> Reply: ...

    @overload
    def neighbors(
        self,
        records: ManyRecords,
        k: int | None = None,
        *,
        label: str | None = None,
        same: str | Iterable[str] = (),
        extrapolate: bool = False,
    ) -> list[Reply]: ...

    def neighbors(
        self,
        records: Record | ManyRecords,
        k: int | None = None,
        *,
        label: str | None = None,
        same: str | Iterable[str] = (),
        extrapolate: bool = False,
    ) -> Reply | list[Reply]:
        """List the nearest training records of one record, or of many.

        Parameters
        ----------
        records : dict, list of dict, or data frame
            As for `predict`.
        k : int, optional
            How many records to list. Default: the model's k.
        label : str, optional
            List only records of this class.
        same : str or list of str, optional
            List only records that share the case's value of these features.
        extrapolate : bool, default False
            Answer implausible values too, with a warning.

        Returns
        -------
        dict or list of dict
            The reply of /neighbors, or a list of them as for `predict`.

        Raises
        ------
        RecordError
            If a single record cannot be answered.
        """
        options = NeighbourOptions(
            k=k,
            label=None if label is None else str(label),
            same=(same,) if isinstance(same, str) else tuple(same),
            extrapolate=extrapolate,
        )
        return self._shaped_like(records, self.neighbourhoods(self._read(records), options))

    def explain(
        self,
        records: Record | ManyRecords,
        *,
        coverage: float | None = None,
        extrapolate: bool = False,
    ) -> Any:
        """Predict, with each feature's contribution and what is most worth measuring.

        It takes and raises what `predict` does, and returns the reply of /explain, or a list.
        """
        options = PredictOptions(coverage=coverage, extrapolate=extrapolate)
        answers = self.answer(self._read(records), options)
        return self._shaped_like(records, self.explanations(answers))

    def evaluate(
        self,
        table: DataFrame | str | PathLike[str],
        *,
        by: str | None = None,
        returning: bool = False,
        coverage: float | None = None,
        extrapolate: bool = False,
        **reading: Any,
    ) -> dict[str, Any]:
        """Score the model on new labelled rows, from a data frame or a file.

        It takes the options of `nearkin evaluate`, and returns what its `--json` prints.
        """
        from nearkin.api import evaluate_model  # Late, since serving needs none of it.

        options = PredictOptions(coverage=coverage, extrapolate=extrapolate)
        return evaluate_model(self, table, by, returning, options, **reading)

    def drift(self, table: DataFrame | str | PathLike[str], **reading: Any) -> dict[str, Any]:
        """Compare new records with the training data, as `nearkin drift --json` does."""
        from nearkin.api import model_drift

        return model_drift(self, table, **reading)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the model's file, which holds its training records, as `nearkin train` does.

        Any file that it replaces is kept. `force` lets a model that is no better than guessing
        replace one that is.
        """
        from nearkin.api import save_model

        save_model(self, path, force)

    @cached_property
    def drift_meter(self) -> DriftMeter:
        return DriftMeter(self.fitted, self.name, self.version)

    @property
    def metrics(self) -> dict[str, Any]:
        """The /metrics document: the chosen settings, and cross-validation and hold-out scores."""
        document = metrics_document(self.fitted, self.name, self.version)
        return dict(msgspec.to_builtins(document))

    def answer(self, records: Records, options: PredictOptions) -> Answers:
        """`predict` for records that are already parsed, as every interface calls it."""
        if records.problems and len(records.problems) == len(records):
            return Answers.refusing(records, self.target.labels)
        calibration = self.fitted.calibration
        thresholds = self._thresholds
        if options.coverage is not None:
            thresholds = calibration.thresholds(options.coverage)
        checked = self._validator.check(records, options.extrapolate)
        estimates = self._predictor.estimate(checked.values)
        predictions = bounded(estimates, calibration, thresholds)
        if checked.warnings and self.fitted.encoder.any_gap(checked.values):  # Every gap has one.
            widen_for_gaps(
                predictions,
                calibration,
                options.coverage or calibration.coverage,
                gaps=self.fitted.encoder.gaps(checked.values),
                accidental=self._predictor.as_accidental(checked.values, estimates),
            )
        if len(checked.extrapolated):
            rule_out_nothing(predictions, calibration, checked.extrapolated)
        self._warn_of_outliers(checked, estimates.outlier_scores)
        for row in [] if calibration.operating_point else level_votes(estimates.votes):
            if row not in checked.problems:
                checked.warnings.setdefault(row, []).append(_LEVEL_VOTE)
        return Answers(
            self.target.labels, predictions, checked.warnings, checked.problems, checked.values
        )

    def problems(self, records: Records) -> dict[int, list[Problem]]:
        """By row: why it could not be answered, even by extrapolating."""
        return self._validator.check(records, extrapolate=True).problems

    def explanations(self, answers: Answers) -> list[Explained | RefusedRow]:
        """`explain` for records that are already answered."""
        rows = zip(answers.replies(), answers.values, strict=True)
        return [
            reply if isinstance(reply, RefusedRow) else self._explainer.explain(reply, record)
            for reply, record in rows
        ]

    def neighbourhoods(
        self, records: Records, options: NeighbourOptions
    ) -> list[Neighbourhood | RefusedRow]:
        """`neighbors` for records that are already parsed."""
        fitted = self.fitted
        k = fitted.rule.k if options.k is None else options.k
        rows = len(fitted.dataset)
        if not (isinstance(k, int | np.integer) and 1 <= k <= rows):
            raise SettingsError(f"k must be a whole number from 1 to the {rows:,} training rows.")
        cohort = Cohort.of(options, fitted.dataset)
        checked = self._validator.check(records, options.extrapolate)
        account = self._predictor.account(checked.values, k)
        self._warn_of_outliers(checked, account.outlier_scores)
        replies: list[Neighbourhood | RefusedRow] = []
        for row in range(len(checked.values)):
            if row in checked.problems:
                replies.append(RefusedRow(Refusal(checked.problems[row])))
                continue
            warnings = checked.warnings.get(row, [])
            if cohort is None:
                replies.append(self._lister.neighbourhood(account, row, k, warnings))
            elif len(members := cohort.rows(fitted.dataset, checked.values[row])):
                among = self._predictor.account_among(checked.values[row], k, members)
                replies.append(self._lister.neighbourhood(among, 0, min(k, len(members)), warnings))
            else:
                replies.append(self._lister.nobody(account, row, warnings))
        if checked.warnings:
            self._add_estimates(replies, checked.values)
        return replies

    def _add_estimates(self, replies: list[Neighbourhood | RefusedRow], values: Floats) -> None:
        estimated = self.fitted.encoder.estimated_numbers(values)
        for row, at in np.argwhere(~np.isnan(estimated)).tolist():
            if (
                isinstance(reply := replies[row], Neighbourhood)
                and not self.features[at].categories
            ):
                reply.estimated[self.features[at].name] = float(estimated[row, at])

    def _warn_of_outliers(self, checked: CheckedRecords, outlier_scores: Floats) -> None:
        threshold = self.fitted.outlier_threshold
        scores = outlier_scores.tolist()
        for row, score in enumerate(scores if max(scores, default=0) > threshold else ()):
            if score > threshold and row not in checked.problems:
                warnings = checked.warnings.setdefault(row, [])
                # Any other warning already gives the cause.
                if all(warning.code == "imputed" for warning in warnings):
                    warnings.append(_OUTLIER)

    def _read(self, records: Any) -> Records:
        if is_frame(records):
            return read_frame(records, self.schema)
        if _is_many(records):
            return self.parser.parse(records)
        return self.parser.parse([records.to_dict() if hasattr(records, "to_dict") else records])

    def _shaped_like(self, records: Any, replies: Sequence[Any]) -> Reply | list[Reply]:
        # Through JSON, so that a caller gets exactly what a client of the server does.
        plain: list[Reply] = msgspec.json.decode(msgspec.json.encode(replies))
        if _is_many(records):
            return plain
        if isinstance(replies[0], RefusedRow):
            raise RecordError(replies[0].error.detail)
        return plain[0] | {"model": self.name, "version": self.version}


def _is_many(records: Any) -> bool:
    """Anything else with keys is one record, such as a dictionary or one row of a data frame."""
    if is_frame(records):
        return True
    is_sequence = isinstance(records, Iterable) and not isinstance(records, str | bytes)
    return is_sequence and not hasattr(records, "keys")
