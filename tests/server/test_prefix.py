import pytest

from nearkin.errors import SettingsError
from nearkin.server.settings import load_settings
from support import serving


def test_a_prefix_may_be_taken_off_or_left_on(folder_with):
    keys = {"api_key": "full", "predict_key": "less"}
    with serving(folder_with("wisconsin"), "--root-path", "lab/kin/", **keys) as server:
        record = server.example("wisconsin")
        for prefix in "", "/lab/kin":
            less = {"json": record, "headers": {"X-API-Key": "less"}}
            assert server.client.post(f"{prefix}/predict", **less).status_code == 200
            assert server.client.post(f"{prefix}/neighbors", **less).status_code == 403
            assert server.client.get(f"{prefix}/health", headers={"X-API-Key": ""}).is_success
            assert list(server.client.get(f"{prefix}/v2/models/x").json()) == ["error"]
            described = server.client.get(f"{prefix}/openapi.json").json()
            assert described["servers"] == [{"url": "/lab/kin"}]
        assert server.client.get("/lab/kin").headers["location"] == "/lab/kin/"
        assert server.client.get("/lab/kindred/models").status_code == 404


@pytest.mark.parametrize(
    ("header", "servers"),
    [("/kin/", [{"url": "/kin"}]), ("//other.example", None), ("https://other.example", None)],
)
def test_the_proxy_may_name_its_prefix(server, header, servers):
    described = server.client.get("/openapi.json", headers={"X-Forwarded-Prefix": header}).json()
    assert described.get("servers") == servers


def test_a_prefix_must_be_a_path():
    with pytest.raises(SettingsError, match="such as /nearkin"):
        load_settings(root_path="https://lab.example/kin")
