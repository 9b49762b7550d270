"""Training and evaluating from Python, with sites held out and scored apart."""

import json

import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin import NearkinClassifier, NearkinError
from support import mixed_table, run_cli


def sites(rows=600, seed=0):
    """At the site `south` the marker means the opposite."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"marker": random.normal(size=rows), "age": random.normal(60, 9, rows)})
    table["site"] = random.choice(["east", "west", "south"], rows, p=[0.45, 0.45, 0.1])
    table["seen"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows), "D")
    signal = np.where(table["site"] == "south", -3, 3) * table["marker"]
    return table.round({"marker": 3, "age": 1}).assign(sick=signal + random.normal(size=rows) > 0)


@pytest.mark.parametrize(
    ("table", "options", "arguments"),
    [
        (mixed_table(), {"target": "grade"}, []),
        (
            sites(),
            {
                "target": "sick",
                "sensitivity": 0.9,
                "holdout": "site=west",
                "range": {"age": (0, 120)},
            },
            ["--sensitivity", 0.9, "--holdout", "site=west", "--range", "age=0:120"],
        ),
        (sites(), {"target": "age", "ignore": "site", "k": 9}, ["--ignore", "site", "--k", 9]),
    ],
    ids=range(3),
)
def test_python_and_the_command_line_give_one_version(tmp_path, table, options, arguments):
    path = tmp_path / "t.csv"
    table.to_csv(path, index=False)
    run_cli("train", path, "--target", options["target"], *arguments, "--models-dir", tmp_path)
    version = nearkin.load(tmp_path / "t.joblib").version
    model = nearkin.train(table, **options)
    model.save(tmp_path / "saved.joblib")
    assert nearkin.load(tmp_path / "saved.joblib").version == model.version == version
    assert nearkin.train(path, **options).version == version


def test_a_frames_own_categories_count():
    table = sites(100).assign(
        pain=pd.Categorical(list("zaq") * 33 + ["z"], list("zaq"), ordered=True),
        ward=pd.Categorical([3, 7, 20, 7] * 25),
    )
    kinds = {each.name: each.kind.name for each in nearkin.train(table, "sick").features}
    assert (kinds["pain"], kinds["ward"]) == ("ordered", "categorical")


def test_a_held_out_site_is_scored_by_a_model_that_never_saw_it():
    table = sites()
    is_south = table["site"] == "south"
    model = nearkin.train(table, "sick", holdout="site = SOUTH")
    holdout = model.metrics["holdout"]
    without = nearkin.train(table[~is_south], "sick", ignore="site", positive=holdout["positive"])
    expected = without.evaluate(table[is_south], extrapolate=True)
    assert (holdout["rows"], holdout["brier"]) == (is_south.sum(), pytest.approx(expected["brier"]))
    assert holdout["accuracy"] < 0.3
    assert (model.schema.names, len(model.fitted.dataset)) == (["marker", "age"], 600)


@pytest.mark.parametrize(
    ("rule", "rows"),
    [("seen>=2021", 234), ("seen >= 2021-08-01", 22), ("seen<2020-02", 31), ("seen=2020-02", 29)],
)
def test_a_period_can_be_held_out(rule, rows):
    assert nearkin.train(sites(), "sick", holdout=rule).metrics["holdout"]["rows"] == rows


def test_a_subject_on_both_sides_is_not_scored():
    table = sites().assign(patient=np.arange(600) // 20, day=np.arange(600))
    model = nearkin.train(table, "sick", holdout="day>=490")
    assert model.metrics["holdout"]["rows"] == 100
    assert "Did not score 10 rows" in model.provenance.notes[-1]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("site=north", "takes no row"),
        ("age>=0", "takes every row"),
        ("site>=5", "cannot compare"),
        ("site>=west", "a number, or a date"),
        ("site", "needs a rule"),
        ("sick=True", "is the target"),
        ("sight=west", "no column 'sight' for --holdout"),
    ],
)
def test_a_holdout_that_cannot_be(rule, message):
    with pytest.raises(NearkinError, match=message):
        nearkin.train(sites(), "sick", holdout=rule)


def test_evaluating_by_site_points_out_the_one_that_falls_short(tmp_path):
    known = sites()
    model = nearkin.train(known[known["site"] != "south"], "sick", ignore="site")
    new = sites(900, seed=1)
    new.loc[:9, "age"] = None
    new.loc[new["site"].eq("east") & (new.index < 50), "site"] = "East "
    scores = model.evaluate(new, by="site")
    assert {name: bool(each["falls_short"]) for name, each in scores["by"].items()} == {
        "east": False,
        "south": True,
        "west": False,
    }
    assert {"accuracy", "coverage"} <= set(scores["by"]["south"]["falls_short"])
    west = model.evaluate(new[new["site"] == "west"])
    assert [name for name, each in scores["by"]["west"].items() if west.get(name, []) != each] == []
    assert {"code": "imputed", "feature": "age", "rows": 10} in scores["warnings"]

    model.save(tmp_path / "model.joblib")
    new.to_csv(tmp_path / "new.csv", index=False)
    command = "evaluate", tmp_path / "model.joblib", tmp_path / "new.csv", "--by", "site"
    assert json.loads(run_cli(*command, "--json").out) == scores
    shown = run_cli(*command).out
    assert "'south' falls clearly short" in shown
    assert "imputed, in 10 rows" in shown


def test_the_estimators_keep_groups_together():
    random = np.random.default_rng(0)
    patients = np.arange(600) // 6
    values = random.normal(size=(100, 5))[patients] + random.normal(0, 0.01, (600, 5))
    labels = (random.random(100) < 0.5)[patients]
    new = random.normal(size=(500, 5))
    fooled, grouped = (
        NearkinClassifier().fit(values, labels, groups).predict_proba(new)[:, 1].std()
        for groups in (None, [f"p{each}" for each in patients])
    )
    assert grouped < 0.2 < fooled


@pytest.mark.parametrize(
    "options",
    [
        {"task": "Regression"},
        {"ordered": {"site": ["east", "west", "east", "south"]}},
        {"range": {"age": (9, 1)}},
        {"name": "a b/"},
        {"decimal": "x"},
        {"seed": -1},
        {"pca": 1.5},
        {"sensitivty": 0.9},
        {"source": np.ones((9, 2))},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_bad_option_is_refused_in_words(options):
    with pytest.raises(NearkinError):
        nearkin.train(**{"source": sites(60), "target": "sick"} | options)


def test_numbered_columns_and_an_open_range():
    table = sites(60)[["marker", "age", "sick"]].set_axis(range(3), axis=1)
    model = nearkin.train(table, 2, range={1: (0, None)})
    assert model.features[1].kind.declared_range == (0, np.inf)
