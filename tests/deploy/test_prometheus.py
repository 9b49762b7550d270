"""The shipped alert rules, and scraping, with Prometheus's own programs."""

import re
import shutil
import subprocess
from contextlib import suppress

import httpx
import pytest
import yaml

from support import ROOT, free_port, serving, wait_until

RULES = ROOT / "deploy" / "prometheus" / "alerts.yml"

pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")


def promtool(*arguments, given=None):
    done = subprocess.run(["promtool", *arguments], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_rules_are_valid_and_name_only_what_is_exported(server):
    promtool("check", "rules", RULES)
    exported = server.client.get("/metrics/prometheus").text
    promtool("check", "metrics", given=exported)
    assert [
        each for each in re.findall(r"nearkin_\w+", RULES.read_text()) if each not in exported
    ] == []


@pytest.mark.parametrize(
    ("series", "alert"),
    [
        ({'nearkin_feature_drifted{model="m",feature="age"}': "1+0x60"}, "NearkinFeatureDrift"),
        ({'nearkin_feature_drifted{model="m",feature="age"}': "0+0x55 1+0x5"}, None),
        ({'nearkin_prediction_drifted{model="m"}': "1+0x60"}, "NearkinPredictionDrift"),
        ({'nearkin_refusals_total{model="m"}': "0+1x60"}, "NearkinRecordsRefused"),
        (
            {
                'nearkin_refusals_total{model="m"}': "0+1x60",
                'nearkin_predictions_total{model="m"}': "0+100x60",
            },
            None,
        ),
        ({'nearkin_requests_total{status="503"}': "0+1x60"}, "NearkinRequestsFailing"),
        ({'up{job="nearkin"}': "0+0x60"}, "NearkinDown"),
    ],
)
def test_each_alert_fires_when_it_should(tmp_path, series, alert):
    check = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "60m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    case = {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}
    (tmp_path / "test.yml").write_text(yaml.dump({"rule_files": [str(RULES)], "tests": [case]}))
    promtool("test", "rules", tmp_path / "test.yml")


def test_prometheus_scrapes_a_replica_by_address_and_sees_the_first_warnings(trained, tmp_path):
    def value(query):
        with suppress(httpx.TransportError, ValueError, IndexError):
            reply = httpx.get(
                f"http://{own}/api/v1/query", params={"query": query}, trust_env=False
            )
            return float(reply.json()["data"]["result"][0]["value"][1])

    own = f"127.0.0.1:{free_port()}"
    with serving(trained, "--host", "0.0.0.0", "--no-auth", allowed_hosts="kin.example") as server:
        target = server.url.replace("http://127.0.0.1", "127.0.0.2")
        job = {"job_name": "nearkin", "metrics_path": "/metrics/prometheus"}
        job |= {"scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
        (tmp_path / "prometheus.yml").write_text(yaml.dump({"scrape_configs": [job]}))
        options = "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"
        command = ["prometheus", *options, f"--web.listen-address={own}"]
        with subprocess.Popen(command, cwd=tmp_path) as prometheus:
            try:
                wait_until(lambda: value("up") == 1, 60)
                gaps = [server.example("wisconsin") | {"mitoses": None}] * 500
                server.client.post("/predict/batch", json=gaps).raise_for_status()
                wait_until(lambda: (value("sum(increase(nearkin_warnings_total[5m]))") or 0) >= 500)
            finally:
                prometheus.terminate()
