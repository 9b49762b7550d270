"""What a route can ask for. Lean routes call `service_and_model` instead."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Request

from nearkin.model.model import Model
from nearkin.server.service import Service


def service_and_model(request: Request) -> tuple[Service, Model]:
    """The model is the one that the path's `name` and `version` mean, else the default."""
    scope = request.scope
    service: Service = scope["app"].state["service"]  # An attribute is slower to find.
    path = scope["path_params"]
    return service, service.model(path.get("name"), path.get("version"))


def model_headers(model: Model) -> dict[str, str]:
    """For a reply whose body does not name the model."""
    return {"X-Model": quote(model.name), "X-Model-Version": model.version}


# Both are async, or FastAPI would send them to a thread.
async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _model(request: Request) -> Model:
    return service_and_model(request)[1]


TheService = Annotated[Service, Depends(_service)]
ServedModel = Annotated[Model, Depends(_model)]
