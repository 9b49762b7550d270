"""The scores behind prediction sets and intervals."""

from nearkin.artifact import stored
from nearkin.artifact.mapping.arrays import load_array, store_array
from nearkin.model.conformal import Calibration, GapCalibration, OperatingPoint


def store_calibration(calibration: Calibration) -> stored.Calibration:
    point = calibration.operating_point
    return stored.Calibration(
        coverage=calibration.coverage,
        scores=list(map(store_array, calibration.scores)),
        operating_point=(point.positive, point.threshold) if point else None,
        gaps=_store_gaps(calibration.gaps) if calibration.gaps else None,
        typical_error=calibration.typical_error,
        lowest_outcome=calibration.lowest_outcome,
    )


def load_calibration(calibration: stored.Calibration) -> Calibration:
    point = calibration.operating_point
    return Calibration(
        coverage=calibration.coverage,
        scores=list(map(load_array, calibration.scores)),
        operating_point=OperatingPoint(*point) if point else None,
        gaps=_load_gaps(calibration.gaps) if calibration.gaps else None,
        typical_error=calibration.typical_error,
        lowest_outcome=calibration.lowest_outcome,
    )


def _store_gaps(gaps: GapCalibration) -> stored.GapCalibration:
    return stored.GapCalibration(
        edges=store_array(gaps.edges),
        features=store_array(gaps.features),
        scores=list(map(store_array, gaps.scores)),
    )


def _load_gaps(gaps: stored.GapCalibration) -> GapCalibration:
    return GapCalibration(
        edges=load_array(gaps.edges),
        features=load_array(gaps.features),
        scores=list(map(load_array, gaps.scores)),
    )
