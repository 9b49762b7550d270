"""What the page keeps and what it takes away, as the model, the server and the address change."""

from playwright.sync_api import expect

from server.traffic import counted
from support import run_cli, serving, wait_until
from web.steps import CASE, enter, field, pick, press, submit, unlock, upload

ANY = None  # Of the refusals that the browser logs.


def test_a_failed_switch_shows_no_other_models_answer(visit, proxy, width):
    with visit(proxy.url, within=proxy.url, refusals=ANY, width=width) as page:
        press(page, "Typical benign")
        expect(page.locator("#prediction")).to_be_visible()
        proxy.own_replies["/models/mixed"] = 502, b"<html>Bad Gateway</html>"
        pick(page, "mixed")
        expect(page.get_by_role("alert")).to_contain_text("did not answer")
        expect(page.locator("#case-view")).to_be_hidden()
        expect(page.locator("#prediction")).to_have_count(0)
        proxy.own_replies.clear()
        expect(page.get_by_role("heading", name="Predict grade")).to_be_visible()
        expect(page.locator("#failure")).to_be_hidden()


def test_a_link_to_an_absent_model_opens_no_other(visit, server):
    with visit(f"{server.url}/?model=lung") as page:
        expect(page.get_by_role("alert")).to_contain_text("no model named “lung”")
        expect(page.locator("#case-view")).to_be_hidden()
        expect(page.locator("#model")).to_have_value("")
        pick(page, "wisconsin")
        expect(field(page, "mitoses")).to_be_visible()


def test_a_proxys_own_replies_are_put_in_plain_words(visit, proxy):
    with visit(proxy.url, within=proxy.url, refusals=ANY) as page:
        for status, body, says in [
            (403, b'{"detail": "Forbidden"}', "status 403"),
            (413, b"null", "in parts"),
            (500, b'{"detail": [null]}', "status 500"),
            (200, b"<html>Log in</html>", "login page"),
        ]:
            proxy.own_replies["/predict"] = status, body
            press(page, "Typical benign")
            expect(page.locator("#answer")).to_contain_text(says)


def test_a_slow_reply_never_stands_for_a_later_case_or_model(visit, proxy, width):
    with visit(proxy.url, within=proxy.url, width=width) as page:
        press(page, "Typical benign")
        expect(page.locator("#map .legend")).to_be_visible()
        release = proxy.hold("/predict")
        press(page, "Typical malignant")
        expect(page.locator("#answer")).to_have_text("Waiting for the server…")
        expect(page.locator("#reasons-panel")).to_be_hidden()
        pick(page, "wdbc")
        expect(field(page, "mean_radius")).to_be_visible()
        with page.expect_response("**/wisconsin/map/place"):
            release()
        expect(page.locator("#prediction")).to_have_count(0)
        pick(page, "wisconsin")
        expect(page.locator("#prediction")).to_have_text("malignant")


def test_an_example_with_the_server_down_leaves_no_old_answer(visit, trained):
    with serving(trained) as server, visit(server.url, refusals=ANY) as page:
        press(page, "Typical benign")
        expect(page.locator("#map .legend")).to_be_visible()
        server.process.terminate()
        server.process.wait(60)
        press(page, "Typical malignant")
        expect(page.locator("#answer")).to_have_text(
            "The server did not answer. Is it still running?"
        )
        for panel in "reasons", "map", "neighbours":
            expect(page.locator(f"#{panel}-panel")).to_be_hidden()


def test_a_case_counts_once_for_drift_and_an_example_never(visit, models_dir):
    with serving(models_dir) as server, visit(f"{server.url}/?model=mixed") as page:

        def cases(asked):
            """Each asking is a prediction and an explanation."""
            wait_until(lambda: counted(server, "nearkin_predictions_total") == 2 * asked)
            return server.client.get("/models/mixed/drift").json()["rows"]

        page.locator("#examples button").first.click()
        assert cases(asked=1) == 0
        submit(page, CASE)
        assert cases(asked=2) == 1
        press(page, "Predict")
        assert cases(asked=3) == 1
        submit(page, CASE | {"age": "40"})
        assert cases(asked=4) == 2


def test_a_retrain_takes_every_old_result_away_and_keeps_the_case(visit, models_dir):
    table = models_dir / "mixed.csv"
    with (
        serving(models_dir, reload_seconds=0.05) as server,
        visit(f"{server.url}/?model=mixed&view=report") as page,
    ):
        expect(page.locator(".report .lead b")).to_have_text("grade")
        press(page, "Score a file")
        upload(page, table)
        expect(page.locator("#scored")).to_contain_text("Answered 300 of 300")
        press(page, "Try a case")
        submit(page, CASE)
        expect(page.locator("#map .legend")).to_be_visible()
        field(page, "age").focus()

        options = "--target", "smoker", "--id", "patient", "--k", "3", "--force"
        assert run_cli("train", table, *options, "--models-dir", models_dir).code == 0
        wait_until(lambda: server.client.get("/models/mixed").json()["target"] == "smoker")
        expect(page.get_by_role("heading", name="Predict smoker")).to_be_visible()
        expect(page.locator("#news")).to_contain_text("has changed from version")
        expect(page.locator("#prediction, #neighbours, #scored table, .report")).to_have_count(0)
        expect(field(page, "age")).to_have_value("61")
        expect(field(page, "age")).to_be_focused()
        press(page, "Score a file")
        press(page, "Score it with this version")
        version = server.client.get("/models/mixed").json()["version"]
        expect(page.locator("#scored")).to_contain_text(version)
        press(page, "Report")
        expect(page.locator(".report .lead b")).to_have_text("smoker")


def test_back_the_picker_and_an_anchor_lose_nothing(visit, server, trained, width):
    with visit(f"{server.url}/?model=mixed", width=width) as page:
        enter(page, CASE)
        press(page, "Score a file")
        upload(page, trained / "mixed.csv")
        expect(page.locator("#scored")).to_contain_text("Answered 300 of 300")
        pick(page, "costs")
        expect(page.locator("#scored")).to_be_empty()
        press(page, "Report")
        page.get_by_role("link", name="The result").click()
        for _ in range(3):
            page.evaluate(
                "new Promise((done) => { onpopstate = done; history.back(); }).then(() => 0)"
            )
        expect(page.locator("#scored")).to_contain_text("Answered 300 of 300")
        page.evaluate("history.back()")
        expect(field(page, "marker")).to_be_visible()
        expect(field(page, "marker")).to_have_value("9.5")
        expect(page.get_by_role("link", name="API")).to_have_attribute("target", "_blank")


def test_a_link_may_point_into_the_report(visit, server):
    with visit(f"{server.url}/?model=wdbc&view=report#result") as page:
        expect(page.get_by_role("heading", name="The result")).to_be_in_viewport()


def test_the_page_asks_for_the_key_and_keeps_it_to_itself(visit, keyed):
    with visit(keyed.url, refusals=[401]) as page:
        expect(page.get_by_label("API key")).to_be_focused()
        unlock(page, "wrong")
        expect(page.get_by_role("alert")).to_have_text("That key was not accepted.")
        unlock(page, "full-key")
        press(page, "Typical benign")
        expect(page.locator("#neighbours tbody tr")).to_have_count(1 + 5)  # The server's limit.
        expect(page.locator("#curl")).to_contain_text('-H "X-API-Key: $NEARKIN_API_KEY"')
        press(page, "Report")
        expect(page.locator(".report")).to_contain_text("Wolberg")
        saved = page.download(lambda: press(page, "Download as one file"))
        assert saved.read_bytes() == keyed.client.get("/models/wisconsin/report").content
        assert "full-key" not in page.content() + page.url + "".join(page.requested)
        assert page.evaluate("localStorage.length + sessionStorage.length + document.cookie") == "0"


def test_with_the_predict_key_the_page_hides_what_it_may_not_show(visit, keyed, trained):
    with visit(f"{keyed.url}/?model=mixed&view=report") as page:
        unlock(page, "less-key")
        submit(page, CASE)
        expect(page.locator("#contributions")).to_be_visible()
        expect(page.locator("#curl")).to_contain_text("$NEARKIN_PREDICT_KEY")
        expect(page.locator("#views button:visible")).to_have_text(
            ["Try a case", "Score a file", "Drift"]
        )
        expect(page.locator("#neighbours-panel")).to_be_hidden()
        expect(page.locator("#map-panel")).to_be_hidden()
        page.get_by_label("paste a spreadsheet row").fill("40\t5\tno\twest")
        expect(field(page, "age")).to_have_value("40")
        press(page, "Score a file")
        upload(page, trained / "mixed.csv")
        expect(page.locator("#scored")).to_contain_text("Answered 300 of 300")
