import pickle
import stat

import joblib
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import nearkin
from nearkin.artifact import FORMAT_VERSION
from support import run_cli


@pytest.fixture
def path(models_dir):
    return models_dir / "mixed.joblib"


def refused(path, message):
    with pytest.raises(nearkin.ArtifactError, match=message) as refusal:
        nearkin.load(path)
    assert path.name in str(refusal.value)


@pytest.mark.parametrize("kept", [0, 1, 100, 5000, -1])
def test_a_truncated_file(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    refused(path, "truncated")


def test_no_flipped_bit_changes_the_model(path):
    content, version = path.read_bytes(), nearkin.load(path).version
    random, refusals = np.random.default_rng(0), 0
    for at in [*range(200), *random.integers(len(content), size=300)]:
        damaged = bytearray(content)
        damaged[at] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        try:
            assert nearkin.load(path).version == version
        except nearkin.ArtifactError as error:
            assert path.name in str(error)
            refusals += 1
    assert refusals > 450


def test_a_private_model_edited_to_be_public(path):
    document = joblib.load(path)
    document["provenance"]["public"] = True
    joblib.dump(document, path)
    refused(path, "altered")


def test_a_newer_format(path):
    joblib.dump(joblib.load(path) | {"format_version": FORMAT_VERSION + 1}, path)
    refused(path, "newer format")


@pytest.mark.parametrize(
    ("stated", "cause"),
    [(0, "older format"), (1, "has format 1, but its content does not"), (None, "no format")],
)
def test_a_whole_file_of_another_format_is_not_blamed_on_its_checksum(path, stated, cause):
    joblib.dump(joblib.load(path) | {"format_version": stated}, path)
    refused(path, cause)


@pytest.mark.parametrize("content", [KNeighborsClassifier(), {"k": 3}, [1, 2], np.zeros(3)])
def test_a_foreign_file(path, content):
    joblib.dump(content, path)
    refused(path, "not a nearkin model")


def test_a_pickled_callable_does_not_run(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    path.write_bytes(pickle.dumps(joblib.load(path) | {"model": Trap()}))
    refused(path, "could run code")
    assert not (tmp_path / "sprung").exists()


def test_only_its_owner_can_read_it(trained):
    assert stat.S_IMODE((trained / "mixed.joblib").stat().st_mode) == 0o600


def test_the_version_follows_the_data_and_the_seed_but_not_the_name(trained, tmp_path):
    assert run_cli("train", "--name", "again", "--models-dir", tmp_path).code == 0
    assert run_cli("train", "--name", "reseeded", "--seed", 1, "--models-dir", tmp_path).code == 0
    again, reseeded = (
        nearkin.load(tmp_path / f"{name}.joblib").version for name in ("again", "reseeded")
    )
    assert nearkin.load(trained / "wisconsin.joblib").version == again != reseeded
