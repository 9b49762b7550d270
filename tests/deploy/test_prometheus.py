"""The shipped alert rules, with Prometheus's own tool."""

import re
import shutil
import subprocess

import pytest
import yaml

from support import ROOT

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
