"""The routes behind the page."""

from web.steps import CASE


def test_only_the_key_opens_anything_about_a_model(keyed):
    without = {"X-API-Key": ""}
    for path in "report", "report/body", "map":
        assert keyed.client.get(f"/models/mixed/{path}", headers=without).status_code == 401
    assert (
        keyed.client.post("/models/mixed/map/place", json=[CASE], headers=without).status_code
        == 401
    )
    for path in "/", "/docs":
        reply = keyed.client.get(path, headers=without)
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        assert not any(name in reply.text for name in ("wisconsin", "mixed", "smoker"))


def test_static_files_are_revalidated_and_nothing_else_is_served(server):
    tag = server.client.get("/static/plotly.min.js").headers["etag"]
    assert (
        server.client.get("/static/plotly.min.js", headers={"If-None-Match": tag}).status_code
        == 304
    )
    assert server.client.get("/favicon.ico").headers["content-type"] == "image/svg+xml"
    for path in "absent.js", "..%2Frender.py", "%2E%2E":
        assert server.client.get(f"/static/{path}").status_code == 404


def test_placing_a_bad_record_is_refused_without_its_value(server):
    reply = server.client.post("/models/mixed/map/place", json=[CASE | {"age": "secret"}])
    assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", "age"])
    assert "secret" not in reply.text
