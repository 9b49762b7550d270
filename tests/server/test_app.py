"""It is a FastAPI app: a contributor's route, dependency and middleware work as anywhere."""

import subprocess
import sys

import pytest

from server.traffic import counted
from support import serving, wait_until

EXTENDED = '''
import sys
from typing import Annotated
from fastapi import Depends, HTTPException
from pydantic import BaseModel
from nearkin.cli import main
from nearkin.server import app as module
from nearkin.server.api.dependencies import ServedModel

class Note(BaseModel):
    age: int

def greeting():
    yield "hello"

def create_app(settings, registry, create_app=module.create_app):
    app = create_app(settings, registry)

    @app.post("/notes/{ward}")
    def add_note(ward: int, note: Note, word: Annotated[str, Depends(greeting)]) -> Note:
        """Add a note."""
        return Note(age=note.age + ward + len(word))

    @app.get("/models/{name}/rows/{row}")
    def row_id(model: ServedModel, row: int) -> str:
        return model.fitted.dataset.id_of(row)

    @app.get("/models/{name}/fails/{status}")
    def fail(name: str, status: int) -> None:
        raise HTTPException(status, {"why": "asked"})

    @app.middleware("http")
    async def stamp(request, call_next):
        response = await call_next(request)
        response.headers["X-Stamp"] = "seen"
        return response

    return app

module.create_app = create_app
main(sys.argv[1:])
'''


@pytest.fixture(scope="module")
def extended(trained):
    with serving(trained, command=[sys.executable, "-c", EXTENDED], api_key="k") as server:
        yield server


def test_an_ordinary_route_works_and_is_guarded_and_counted(extended):
    assert extended.client.post("/notes/2", json={"age": 40}).json() == {"age": 47}
    wait_until(lambda: counted(extended, "nearkin_requests_total", route="/notes/{ward}") == 1)
    assert extended.client.post("/notes/2", headers={"X-API-Key": ""}).status_code == 401


def test_its_errors_have_our_shape_and_repeat_no_value(extended):
    reply = extended.client.post("/notes/2", json={"age": "secret"})
    (problem,) = reply.json()["detail"]
    assert (reply.status_code, problem["loc"]) == (422, ["body", "age"])
    assert list(problem) == ["loc", "msg", "type"]
    assert "secret" not in reply.text


def test_a_route_about_a_model_gets_it_and_is_documented_for_each(extended):
    assert extended.client.get("/models/mixed/rows/3").json() == "P00003"
    assert extended.client.get("/models/absent/rows/3").status_code == 404
    paths = extended.client.get("/openapi.json").json()["paths"]
    assert paths["/notes/{ward}"]["post"]["summary"] == "Add a note"
    assert {"/models/mixed/rows/{row}", "/models/wdbc/rows/{row}"} < paths.keys()


def test_any_http_exception_is_answered_and_a_named_model_leaves_no_parameter(extended):
    reply = extended.client.get("/models/mixed/fails/499")
    assert (reply.status_code, reply.json()["detail"][0]["msg"]) == (499, "{'why': 'asked'}")
    assert extended.client.get("/models/mixed/fails/304").content == b""
    operation = extended.client.get("/openapi.json").json()["paths"]["/models/mixed/fails/{status}"]
    assert [each["name"] for each in operation["get"]["parameters"]] == ["status"]


def test_middleware_wraps_the_lean_routes_too(extended):
    reply = extended.client.post("/predict", json=extended.example("wisconsin"))
    assert (reply.json()["prediction"], reply.headers["x-stamp"]) == ("benign", "seen")


def test_serving_imports_no_training_library(trained):
    script = (
        "import sys, nearkin, nearkin.server.app, nearkin.report.render\n"
        "nearkin.report.render.report_body(nearkin.load(sys.argv[1]))\n"
        "print({'sklearn', 'nearkin.training'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, trained / "mixed.joblib"]
    assert subprocess.check_output(command, text=True) == "set()\n"
