"""Model files from each released format, trained on made-up records, with their answers then.

Never remake these files: a later release must open them as they are.
"""

import json

import joblib
import msgspec
import numpy as np
import pytest

import nearkin
from nearkin.artifact import save
from nearkin.artifact.storage import FORMAT_VERSION
from nearkin.model.card import model_card
from nearkin.report.render import report_body
from support import ROOT
from synthetic import covered

FIXTURES = ROOT / "tests" / "fixtures"
RELEASED = sorted(FIXTURES.glob("format-*/*.joblib"))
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
        assert actual == (
            pytest.approx(expected, abs=1e-9) if isinstance(expected, float) else expected
        )


def has_gap(reply):
    return any(each["code"] in ("imputed", "unseen_category") for each in reply.get("warnings", ()))


@pytest.fixture(params=RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def path(request):
    return request.param


def test_it_opens_whole_and_answers_as_it_did(path):
    model, expected = nearkin.load(path), json.loads(path.with_suffix(".json").read_text())
    records = expected.pop("records")
    answers = {"predict": model.predict(records), "neighbors": model.neighbors(records[:3], 2)}
    # Answers to gaps are better than those that format 1's release gave.
    for key, replies in answers.items() if path.parent.name == "format-1" else ():
        complete = [at for at in range(len(replies)) if not has_gap(expected[key][at])]
        assert complete
        answers[key] = [replies[at] for at in complete]
        expected[key] = [expected[key][at] for at in complete]
    card = msgspec.to_builtins(model_card(model))
    assert_holds(card | answers | {"cv_scores": model.metrics["cv"]["scores"]}, expected)
    assert expected["version"] in report_body(model)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format-1/*.joblib")))
def test_no_score_is_lost_in_the_migration(path):
    stored = joblib.load(path)["model"]["scores"]
    assert nearkin.load(path).metrics.items() >= stored.items()


def test_a_migrated_model_saves_and_opens_as_the_same_model(path, tmp_path):
    model = nearkin.load(path)
    save(model.fitted, tmp_path / path.name)
    again = nearkin.load(tmp_path / path.name)
    records = json.loads(path.with_suffix(".json").read_text())["records"]
    assert again.predict(records) == model.predict(records)
    assert again.neighbors(records) == model.neighbors(records)
    assert again.provenance == model.provenance


def test_the_current_format_has_its_files():
    assert any(path.parent.name == f"format-{FORMAT_VERSION}" for path in RELEASED)


def test_with_one_feature_left_it_no_longer_rules_out_wrongly(path):
    model = nearkin.load(path)
    data = model.fitted.dataset
    for kept in np.eye(len(model.features), dtype=bool):
        measured = ~np.isnan(data.values[:, kept][:, 0])
        values = np.where(kept, data.values[measured], np.nan)
        held = covered(model, values, data.outcomes[measured])
        assert held.mean() > model.fitted.calibration.coverage - 0.05
