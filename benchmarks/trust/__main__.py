"""Runs the named parts, or all of them."""

import sys

from trust import bundled, coverage, decisions, drift, refusals, subjects

PARTS = {
    "complete": bundled.complete_records,
    "gaps": bundled.random_gaps,
    "one_gap": bundled.one_feature_missing,
    "gap_speed": bundled.speed_with_gaps,
    "coverage": coverage.public_tables,
    "ties": coverage.tied_scores,
    "subjects": subjects.unseen_subjects,
    "false_alarms": subjects.false_alarms,
    "operating_points": decisions.operating_points,
    "worth_measuring": decisions.worth_measuring,
    "drift": drift.public_tables,
    "guessing": drift.shuffled_outcomes,
    "refusals": refusals.public_files,
    "wide": refusals.skewed_features,
}

for name in sys.argv[1:] or PARTS:
    PARTS[name]()
