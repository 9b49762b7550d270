"""Every public file trains with the options that its description implies, and then answers."""

import csv
import io
import json

import pandas as pd
import pytest

from support import run_cli, serving

# File: options, rows, features.
FILES = {
    "breast-cancer-wisconsin.data": ("--no-header --target c11 --id c1", 699, 9),
    "wdbc.data": ("--no-header --target c2", 569, 30),
    "wdbc-kaggle.csv": ("--target diagnosis", 569, 30),
    "classified.csv": ("--target target_class", 1000, 10),
    "hayes-roth.data": ("--no-header --target c6", 132, 4),
    "car.data": ("--no-header --target c7", 1728, 6),
    "breast-cancer.data": ("--no-header --target c1", 286, 9),
    "iris.data": ("--no-header --target c5", 150, 4),
    "diabetes.csv": ("--target Outcome", 768, 8),
    "processed.cleveland.data": ("--no-header --target c14", 303, 13),
    "titanic_train.csv": ("--target Survived", 891, 7),
    "penguins.csv": ("--target species", 344, 7),
    "dataR2.csv": ("--target Classification", 116, 9),
    "ionosphere.csv": ("--no-header --target c35", 351, 34),
    "sonar.csv": ("--no-header --target c61", 208, 60),
    "glass.data": ("--no-header --target c11", 214, 9),
    "ilpd.csv": ("--target Selector", 583, 10),
    "winequality-red.csv": ("--target quality", 1599, 11),
    "insurance.csv": ("--target charges", 1338, 6),
    "AirQualityUCI.csv": ("--target C6H6(GT) --missing -200", 8991, 12),
    "Raisin_Dataset.xlsx": ("--target Class", 900, 7),
}


@pytest.fixture(scope="module")
def folder(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")
    for file, (options, *_) in FILES.items():
        outcome = run_cli("train", shared_data / file, *options.split(), "--models-dir", folder)
        assert outcome.code == 0, outcome.err
    return folder


@pytest.fixture(scope="module")
def public_server(folder):
    with serving(folder) as server:
        yield server


@pytest.mark.parametrize("file", FILES)
def test_serves_and_predicts(shared_data, folder, public_server, file):
    name, (_, rows, features) = file.rpartition(".")[0], FILES[file]
    card = public_server.client.get(f"/models/{name}").json()
    assert (card["rows"], len(card["features"])) == (rows, features)
    public_server.client.post(
        f"/models/{name}/predict", json=public_server.example(name)
    ).raise_for_status()

    predicted = run_cli("predict", name, shared_data / file, "--models-dir", folder)
    # Rows without a target are answered too.
    delimiter = ";" if ";prediction;" in predicted.out else ","
    answers = csv.DictReader(io.StringIO(predicted.out), delimiter=delimiter)
    assert sum(bool(row["prediction"]) for row in answers) >= rows
    scores = json.loads(
        run_cli("evaluate", name, shared_data / file, "--json", "--models-dir", folder).out
    )
    assert scores["in_training"] == rows
    assert scores["roc_auc"] > 0.6 if card["labels"] else scores["r2"] > 0.8


def test_no_passenger_is_named_in_the_artifact(shared_data, folder):
    content = (folder / "titanic_train.joblib").read_bytes()
    assert not [
        name
        for name in pd.read_csv(shared_data / "titanic_train.csv")["Name"]
        if name.encode() in content
    ]
