import pytest

from browser import browser, draw_all, visit  # noqa: F401
from support import serving
from web.proxy import proxied
from web.steps import DESKTOP, PHONE


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def width(request):
    return request.param


@pytest.fixture
def proxy(server):
    with proxied(server.url) as running:
        yield running


@pytest.fixture(scope="session")
def keyed(trained):
    with serving(trained, api_key="full-key", predict_key="less-key", max_neighbors=5) as running:
        yield running
