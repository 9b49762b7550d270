"""Swagger UI, in a real browser."""

import json

from playwright.sync_api import expect


def try_it_out(page, path):
    operation = page.locator(".opblock", has=page.locator(f'[data-path="{path}"]'))
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text(
        "200"
    )
    return json.loads(operation.locator(".live-responses-table .highlight-code pre").inner_text())


def test_only_the_default_model_is_open_and_it_is_named(visit, server, proxy, width):
    with visit(f"{proxy.url}docs", within=proxy.url, width=width) as page:
        expect(page.locator('[data-tag="Default model"]').first).to_contain_text("wisconsin")
        expect(page.locator('[data-tag="Model wdbc"]').first).to_be_visible()
        expect(page.locator('[data-path^="/models/wdbc"]')).to_have_count(0)
        assert page.locator(".opblock").count() < 15
        for path in "/metrics", "/neighbors":
            page.locator(f'[data-path="{path}"]').click()
        expect(page.locator(".responses-wrapper")).to_have_count(2)
        answer = server.client.post("/predict", json=server.example("wisconsin")).json()
        assert try_it_out(page, "/predict") == answer
        assert '"string"' not in page.locator("#swagger").inner_text()


def test_the_right_key_works_after_a_wrong_one(visit, keyed):
    def authorize(key):
        expect(page.locator(".auth-container input")).to_have_count(1)
        page.locator(".auth-container input").press_sequentially(key)
        page.locator(".auth-container button.authorize").click()

    with visit(f"{keyed.url}/docs") as page:
        expect(page.locator('[data-path="/health"]')).to_be_visible()
        assert "wisconsin" not in page.content()
        page.get_by_role("button", name="Authorize").first.click()
        authorize("wrong")
        expect(page.locator(".info")).to_contain_text("That key was not accepted.")
        page.get_by_role("button", name="Remove authorization").click()
        authorize("full-key")
        page.locator(".auth-container .btn-done").click()
        page.locator('[data-tag="Model wdbc"]').first.click()
        assert try_it_out(page, "/models/wdbc/predict")["model"] == "wdbc"
