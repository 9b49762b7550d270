import re

import kubernetes_validate
import pytest
import yaml

from nearkin import __version__
from nearkin.server.security import PROBES
from nearkin.server.settings import Settings
from support import ROOT

MANIFESTS = {
    document["kind"]: document
    for path in sorted((ROOT / "deploy" / "kubernetes").glob("*.yaml"))
    for document in yaml.safe_load_all(path.read_text())
}
POD = MANIFESTS["Deployment"]["spec"]["template"]
(CONTAINER,) = POD["spec"]["containers"]


@pytest.mark.parametrize("version", ["1.30", "1.37"])
@pytest.mark.parametrize(
    "kind", ["Deployment", "Service", "HorizontalPodAutoscaler", "PodDisruptionBudget"]
)
def test_manifests_fit_the_kubernetes_schemas(kind, version):
    assert kubernetes_validate.validate(MANIFESTS[kind], version, strict=True) == version


def test_the_validator_notices_a_misspelt_field():
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(
            MANIFESTS["Service"] | {"spec": {"selectr": {}}}, "1.37", strict=True
        )


def test_the_pod_fits_the_server():
    settings = Settings()
    assert {
        CONTAINER[f"{kind}Probe"]["httpGet"]["path"]
        for kind in ("startup", "readiness", "liveness")
    } <= PROBES
    assert (CONTAINER["image"], CONTAINER["ports"][0]["containerPort"]) == (
        f"nearkin:{__version__}",
        settings.port,
    )
    assert MANIFESTS["Service"]["spec"]["selector"] == POD["metadata"]["labels"]
    assert POD["spec"]["enableServiceLinks"] is False
    pause = int(CONTAINER["lifecycle"]["preStop"]["exec"]["command"][1])
    assert (
        POD["spec"]["terminationGracePeriodSeconds"]
        > pause + settings.drain_seconds + settings.shutdown_seconds
    )


def test_compose_publishes_on_loopback_and_has_the_replicas_that_nginx_names():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert {
        port.split(":")[0] for service in services.values() for port in service.get("ports", [])
    } == {"127.0.0.1"}
    upstreams = re.findall(r"server ([\w-]+):8000", (ROOT / "deploy" / "nginx.conf").read_text())
    assert upstreams == list(services["proxy"]["depends_on"]) == ["replica-1", "replica-2"]


@pytest.mark.parametrize(
    "file", ["Dockerfile", "docker-compose.yml", "deploy/kubernetes/deployment.yaml"]
)
def test_every_variable_is_a_setting(file):
    used = {name.lower() for name in re.findall(r"NEARKIN_(\w+)", (ROOT / file).read_text())}
    assert used and used <= Settings.model_fields.keys()
