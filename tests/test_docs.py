"""The manual's commands run, and it leaves no option out."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import nearkin
from nearkin import NearkinClassifier
from nearkin.cli import app
from support import ROOT, free_port, mixed_table, serving

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_NEARKIN = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL
    )


def shell(script, folder):
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=WITH_NEARKIN, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readme_call_gets_the_readme_reply(tmp_path):
    start, call = blocks("README.md", "sh")[:2]
    assert [line.split()[0] for line in start.splitlines()] == ["scripts/serve", "scripts/test"]
    # The script itself, with the install that got these tests running standing in for its own.
    (tmp_path / "scripts").mkdir()
    (tmp_path / ".venv").symlink_to(sys.prefix)
    for name, text in (
        ("serve", (ROOT / "scripts" / "serve").read_text()),
        ("install", "#!/bin/sh\n"),
    ):
        (tmp_path / "scripts" / name).write_text(text)
        (tmp_path / "scripts" / name).chmod(0o700)
    without_serve = ["sh", "-c", f'shift; exec "{tmp_path}/scripts/serve" "$@"', "-"]
    with serving(tmp_path / "models", command=without_serve) as server:
        reply = json.loads(shell(call.replace("http://127.0.0.1:8000", server.url), tmp_path))
    shown = json.loads(blocks("README.md", "json")[0])
    # Another processor may round training differently.
    assert reply == shown | {
        "version": reply["version"],
        "probabilities": pytest.approx(shown["probabilities"], abs=0.05),
    }


@pytest.mark.parametrize("page", ["README.md", "docs/cli.md"])
def test_the_commands_for_own_data_run(tmp_path, page):
    table = mixed_table(100).rename(columns={"grade": "diagnosis"})
    table.to_excel(tmp_path / "patients.xlsx", index=False)
    for name in "new.csv", "labelled.csv":
        table.to_csv(tmp_path / name, index=False)
    (block,) = (block for block in blocks(page, "sh") if "patients.xlsx" in block)
    shell(
        "\n".join(line for line in block.splitlines() if re.match("nearkin (?!serve)", line)),
        tmp_path,
    )
    assert len((tmp_path / "answers.csv").read_text().splitlines()) == 101
    assert "diagnosis" in (tmp_path / "report.html").read_text()


def test_the_month_in_a_models_life_runs(tmp_path):
    table = mixed_table(500).drop(columns="cost").rename(columns={"grade": "diagnosis"})
    for name, rows in ("patients", table[:300]), ("week1", table[300:400]), ("week2", table[400:]):
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    start, *rest = blocks("docs/lifecycle.md", "sh")
    port = free_port()
    script = f"""
        export NEARKIN_PORT={port} NEARKIN_DRAIN_SECONDS=0
        {start}
        trap "kill $!; wait" EXIT
        curl -s --retry 120 --retry-delay 1 --retry-connrefused http://127.0.0.1:8000/health
        {"".join(rest)}
    """
    said = shell(script.replace(":8000", f":{port}"), tmp_path)
    for part in "No feature has drifted", '"rows":0', "Added 100 rows", "again.", "Erased 1 row":
        assert part in said
    assert len(nearkin.load(tmp_path / "models" / "patients.joblib").fitted.dataset) == 299
    assert (tmp_path / "audit.jsonl").exists()


def test_the_python_examples_run(models_dir, monkeypatch, capsys):
    monkeypatch.chdir(models_dir.parent)
    for block in blocks("docs/python.md", "python"):
        exec(block, {})
    assert "benign" in capsys.readouterr().out


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_every_option_is_documented(name):
    page = (ROOT / "docs" / ("deployment.md" if name == "serve" else "cli.md")).read_text()
    options = [
        each
        for parameter in typer.main.get_command(app).commands[name].params
        for each in parameter.opts
    ]
    assert [
        each for each in options if each.startswith("-") and not re.search(rf"`{each}[` ]", page)
    ] == []


def test_every_estimator_parameter_is_documented():
    page = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in NearkinClassifier().get_params() if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
