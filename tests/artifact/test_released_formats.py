"""Model files from each released format, trained on made-up records, with the answers they gave then.

Never remake these files: a later release must open them as they are.
"""

import json

import pytest

import nearkin
from nearkin.artifact import FORMAT_VERSION
from nearkin.model.card import model_card
from nearkin.report.render import report_body
from support import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
WORDING = ("message", "msg")


def assert_holds(actual, expected):
    """Replies may gain keys, and messages may be reworded."""
    if isinstance(expected, dict):
        for key in expected.keys() - WORDING:
            assert_holds(actual[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_holds(*pair)
    else:
        assert actual == (pytest.approx(expected, abs=1e-9) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("number", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["classification", "mixed", "hamming", "regression"])
def test_it_opens_whole_and_answers_as_it_did(number, name):
    path = FIXTURES / f"format-{number}" / f"{name}.joblib"
    model, expected = nearkin.load(path), json.loads(path.with_suffix(".json").read_text())
    records = expected.pop("records")
    answers = {"predict": model.predict(records), "neighbors": model.neighbors(records[:3], 2)}
    assert_holds(model_card(model) | answers | {"cv_scores": model.metrics["cv"]["scores"]}, expected)
    assert expected["version"] in report_body(model)
