"""Contributions against brute force, and the neighbours within a class or a cohort."""

import csv
import io
from itertools import combinations, permutations

import numpy as np
import pytest

import nearkin
from nearkin.model.shapley import shapley_values
from support import mixed_table, run_cli
from synthetic import dataset, fit, noisy, predictions


def effects(reply):
    return {each["feature"]: each["effect"] for each in reply["contributions"]}


def explained(reply):
    return reply.get("probabilities", {}).get(reply["explains"], reply["prediction"])


@pytest.mark.parametrize("labels", [None, ("a", "b"), ("a", "b", "c")])
def test_contributions_are_the_mean_gain_over_every_order_of_measuring(labels):
    values, signal = noisy(400, seed=0, features=4)
    outcomes = np.digitize(signal, [0.5, 2][: len(labels) - 1]) if labels else signal
    model = fit(dataset(values, outcomes, labels))
    record = {"x0": 1.2, "x1": -1.5, "x2": 0.3, "x3": -0.8}
    reply = model.explain(record)
    assert reply.items() >= model.predict(record).items()

    def worth(known):
        if not known:
            return reply["baseline"]
        answer = model.predict({name: record[name] if name in known else None for name in record})
        return explained(answer | {"explains": reply["explains"]})

    gains = dict.fromkeys(record, 0)
    for order in permutations(record):
        for at, name in enumerate(order):
            gains[name] += (worth(order[: at + 1]) - worth(order[:at])) / 24
    assert effects(reply) == pytest.approx(gains, abs=1e-9)
    sizes = np.abs(list(effects(reply).values()))
    assert sizes.tolist() == sorted(sizes, reverse=True)
    assert max(abs(gains["x2"]), abs(gains["x3"])) < sizes[0] / 10  # These two are noise.


@pytest.mark.parametrize("players", [1, 2, 10, 11, 64])
def test_a_game_of_pairs_is_solved_exactly_at_any_size(players):
    random = np.random.default_rng(0)
    alone = random.normal(size=players)
    together = np.triu(random.normal(size=(players, players)), 1)
    baseline, values = shapley_values(
        players, lambda inside: 3 + inside @ alone + ((inside @ together) * inside).sum(axis=1)
    )
    assert baseline == 3
    assert values == pytest.approx(alone + (together + together.T).sum(axis=1) / 2)


def test_the_estimate_is_near_the_exact_values():
    weights = np.random.default_rng(0).normal(size=13)
    _, values = shapley_values(13, lambda inside: np.tanh(inside @ weights))
    exact = [
        np.mean(
            [
                np.mean([np.tanh(sum(some) + own) - np.tanh(sum(some)) for some in of_size])
                for size in range(13)
                for of_size in [combinations(np.delete(weights, at), size)]
            ]
        )
        for at, own in enumerate(weights)
    ]
    assert values == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("features", [14, 90])
def test_many_features_and_a_telling_gap_still_add_up(features):
    values, signal = noisy(300, seed=0, features=features)
    is_sick = signal > 1
    values[~is_sick & (np.arange(300) % 5 > 0), 3] = np.nan
    model = fit(dataset(values, is_sick))
    record = model.schema.format(values[0]) | {"x3": None, "x0": None, "x7": None}
    reply = model.explain(record)
    assert reply == model.explain(record)
    assert reply["baseline"] + sum(effects(reply).values()) == pytest.approx(explained(reply))
    assert set(effects(reply)) == set(record) - {"x0", "x7"}
    assert effects(reply)["x3"] * (1 if reply["explains"] == "b" else -1) < 0
    ranked = [each["feature"] for each in reply["worth_measuring"]]
    assert ranked.index("x0") < ranked.index("x7")


def test_every_interface_explains_alike(server, trained, tmp_path):
    record = {"age": 61, "marker": None, "smoker": "yes", "site": "moon"}
    reply = server.client.post("/models/mixed/explain", json=record).json()
    model = nearkin.load(trained / "mixed.joblib")
    assert model.explain(record) == reply
    assert {each["feature"] for each in reply["worth_measuring"]} == {"marker", "site"}
    assert "error" in model.explain([record, {"age": "old"}])[1]
    assert server.client.post("/models/mixed/explain", json={}).status_code == 422

    (tmp_path / "new.csv").write_text("age,marker,smoker,site\n61,,yes,moon\nold,,yes,east\n")
    scored = run_cli("predict", trained / "mixed.joblib", tmp_path / "new.csv", "--explain").out
    good, bad = csv.DictReader(io.StringIO(scored))
    first = reply["contributions"][0]
    assert good["reasons"].startswith(f"for {reply['explains']}: {first['feature']} = ")
    assert bad["reasons"] == ""


@pytest.mark.parametrize("name", ["mixed", "costs"])
def test_a_cohort_is_the_whole_list_filtered(trained, name):
    model = nearkin.load(trained / f"{name}.joblib")
    label = model.target.labels[0] if model.target.labels else None
    for record in mixed_table(8, seed=3)[model.schema.names].dropna().to_dict("records"):
        everyone = model.neighbors(record, len(model.fitted.dataset))
        expected = [
            each
            for each in everyone["neighbors"]
            if label in (None, each["label"]) and each["features"]["site"] == record["site"]
        ]
        found = model.neighbors(record, 25, label=label, same="site")
        assert found.get("prior") == everyone.get("prior")
        assert [each["id"] for each in found["neighbors"]] == [e["id"] for e in expected[:25]]
        for key in {"distance", "weight", "adjusted"} & expected[0].keys():
            wanted = [each[key] for each in expected[:25]]
            assert [each[key] for each in found["neighbors"]] == pytest.approx(wanted)


def test_a_pool_of_rare_categories_is_no_cohort():
    table = mixed_table().assign(
        site=[f"s{at % 60}" if at < 290 else f"lone{at}" for at in range(300)]
    )
    model = nearkin.train(table, "grade", k=5)
    case = {"age": 61, "marker": 9.5, "smoker": "yes", "cost": 5000}
    assert model.neighbors(case | {"site": "lone295"}, same="site")["neighbors"] == []
    assert model.neighbors(case | {"site": "s7"}, same="site")["neighbors"]


def test_an_empty_cohort_is_an_empty_list_and_a_wrong_name_is_refused(server):
    record = {"age": 61, "marker": 9.5, "smoker": "yes", "site": "moon"}

    def ask(query, model="mixed"):
        return server.client.post(f"/models/{model}/neighbors?{query}", json=record)

    assert ask("same=smoker&same=site").json()["neighbors"] == []
    assert {each["label"] for each in ask("label=LOW&k=9").json()["neighbors"]} == {"low"}
    assert "Did you mean 'site'" in ask("same=sites").text
    assert ask("label=absent").status_code == ask("label=low", "costs").status_code == 422


def test_the_baseline_is_near_the_share_of_the_class():
    values, noise = np.split(np.random.default_rng(0).normal(size=(1500, 5)), [4], axis=1)
    model = fit(dataset(values, values[:, 0] + values[:, 1] + noise[:, 0] > 1))
    reply = model.explain(model.schema.format(values[0]))
    assert reply["baseline"] == pytest.approx(
        predictions(model, values).votes[:, 1].mean(), abs=0.1
    )


def test_a_record_of_nothing_but_gaps_gets_the_classes_shares_as_its_prior(trained):
    fitted = nearkin.load(trained / "wisconsin.joblib").fitted
    (logits,) = fitted.encoder.encode(np.full((1, 9), np.nan), accidental=True).logits
    assert 1 / (1 + np.exp(logits[0] - logits[1])) == pytest.approx(241 / 699, abs=0.002)
