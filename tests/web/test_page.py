"""The page and /docs in a real browser, against a real server."""

import csv
import json
import shlex

import pytest
from playwright.sync_api import expect

from support import run_cli, serving, wait_until

KEY = "correct-horse-battery"
CASE = {"age": 61, "marker": 9.5, "smoker": "yes", "site": "east"}


@pytest.fixture(scope="module")
def keyed(trained):
    with serving(trained, api_key=KEY, max_neighbors=5) as running:
        yield running


def submit(page, record):
    expect(page.locator("#prediction")).to_be_visible()
    page.get_by_role("button", name="Clear").click()
    for name, value in record.items():
        field = page.get_by_label(name, exact=True)
        field.select_option(value) if name in ("smoker", "site") else field.fill(str(value))
    page.get_by_role("button", name="Predict").press("Enter")


def try_it_out(page, path):
    operation = page.locator(".opblock", has=page.locator(f'[data-path="{path}"]'))
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text(
        "200"
    )
    return json.loads(operation.locator(".live-responses-table .highlight-code pre").inner_text())


def test_a_case_shows_what_the_api_answers(visit, server):
    answer = server.client.post("/models/mixed/predict", json=CASE).json()
    nearest = server.client.post("/models/mixed/neighbors?k=12", json=CASE).json()["neighbors"]
    with visit(server.url) as page:
        expect(page.get_by_label("Model")).to_have_value("wisconsin")
        page.get_by_label("Model").select_option("mixed")
        expect(page.get_by_role("heading", name="Predict grade")).to_be_visible()
        submit(page, CASE)

        expect(page.locator("#prediction")).to_have_text(answer["prediction"])
        bars = [text.split() for text in page.locator("#probabilities li").all_inner_texts()]
        shares = {label: float(share.strip("<>%")) / 100 for label, share in bars}
        assert shares == pytest.approx(answer["probabilities"], abs=0.0011)
        verdict = page.locator("#certainty b").inner_text()
        assert all(label in verdict for label in answer["prediction_set"])

        expect(page.locator("#neighbours tbody th")).to_have_text(
            ["This case", *(each["id"] for each in nearest)]
        )
        carried = page.locator("#neighbours-summary").inner_text().split("%")[0].split()[-1]
        assert float(carried) / 100 == pytest.approx(
            sum(each["weight"] for each in nearest), abs=0.0006
        )
        for row, neighbour in zip(
            page.locator("#neighbours tbody tr").all()[1:], nearest, strict=True
        ):
            differing = [
                name
                for name, value in neighbour["features"].items()
                if value not in (None, CASE[name])
            ]
            assert row.locator(".differs").count() == len(differing)

        expect(page.locator("#map .legendtext")).to_have_text(
            ["high", "low", "middle", "Nearest 12", "This case"]
        )
        expect(page.locator("#map .scatterlayer .point")).to_have_count(300 + 12 + 1)
        call = shlex.split(page.locator("#curl").text_content())
        assert (call[1], json.loads(call[-1])) == (f"{server.url}/models/mixed/predict", CASE)
        assert not any("9.5" in url for url in page.requested)

        page.get_by_label("age", exact=True).fill("62")
        expect(page.get_by_text("the case has changed")).to_be_visible()


def test_errors_and_warnings_stand_beside_their_fields(visit, server):
    with visit(f"{server.url}/?model=costs", width=390) as page:
        age, marker = (page.get_by_label(name, exact=True) for name in ("age", "marker"))
        for typed, message in (
            ("sixty", "age must be a finite number"),
            ("6100", "outside its plausible range"),
        ):
            page.get_by_role("button", name="Typical for low cost").click()
            submit(page, {"age": typed, "smoker": "no"})
            expect(page.locator(".field", has=age).locator(".error")).to_contain_text(message)
            expect(age).to_be_focused()
            expect(page.locator("#prediction")).to_have_count(0)

        page.get_by_label("Extrapolate").check()
        age.press("Enter")
        expect(page.locator(".field", has=marker).locator(".warning")).to_contain_text(
            "marker was not measured"
        )
        expect(page.locator(".field .error")).to_have_count(0)
        record = {"age": 6100, "marker": None, "smoker": "no", "site": None}
        expect(page.locator("#prediction")).to_be_visible()
        answer = server.client.post("/models/costs/predict?extrapolate=true", json=record).json()
        shown = page.locator("#answer").inner_text().replace(",", "")
        assert shown.split()[0] == f"{answer['prediction']:.0f}"
        assert "too far from the training data to put an interval" in shown

        submit(page, {"age": "61", "smoker": "no"})
        answer = server.client.post("/models/costs/predict", json=record | {"age": 61}).json()
        expect(page.locator("#certainty")).to_contain_text("Likely between")
        shown = page.locator("#answer").inner_text().replace(",", "")
        assert "between {:.0f} and {:.0f}".format(*answer["interval"]) in shown
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_file_is_scored_and_downloaded(visit, server, tmp_path):
    upload = tmp_path / "cases.csv"
    upload.write_text(
        'note,age,marker,smoker,site\n"a ""b"",\nc",61,9.5,yes,east\n'
        "d,40,,no,west\ne,old,5,no,west\n"
    )
    (tmp_path / "wrong.csv").write_text("age,smoker\n61,yes\n")
    with visit(f"{server.url}/?model=mixed&view=file", refusals=[422]) as page:
        expect(page.locator("#columns")).to_have_text("age, marker, smoker, site.")
        page.get_by_label("A CSV file").set_input_files(upload)
        expect(page.locator("#scored")).to_contain_text("Answered 2 of 3 rows, 1 with warnings.")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the result").click()
        assert download.value.suggested_filename == "cases-scored.csv"
        first, _, last = csv.DictReader(download.value.path().read_text().splitlines(keepends=True))
        assert first["note"] == 'a "b",\nc'
        assert (
            first["prediction"]
            == server.client.post("/models/mixed/predict", json=CASE).json()["prediction"]
        )
        assert "age" in last["error"]

        page.get_by_label("A CSV file").set_input_files(tmp_path / "wrong.csv")
        expect(page.get_by_role("alert")).to_contain_text("marker")


@pytest.mark.parametrize("start", ["", "sep=;\n"])
def test_a_semicolon_file_is_previewed(visit, server, tmp_path, start):
    (tmp_path / "de.csv").write_text(f"{start}age;marker;smoker;site\n61;9,5;yes;east\n")
    answer = server.client.post("/models/mixed/predict", json=CASE).json()
    with visit(f"{server.url}/?model=mixed&view=file") as page:
        page.get_by_label("A CSV file").set_input_files(tmp_path / "de.csv")
        expect(page.locator("#scored")).to_contain_text("Answered 1 of 1 rows, 0 with warnings.")
        label, share, *_ = page.locator("#scored tbody td").all_inner_texts()
    assert label == answer["prediction"]
    assert float(share) == pytest.approx(next(iter(answer["probabilities"].values())), abs=0.01)


def test_the_neighbours_show_the_auxiliary_models_part(visit, server):
    with visit(f"{server.url}/?model=wdbc") as page:
        expect(page.locator("#neighbours-summary")).to_contain_text("of each probability")
    with visit(f"{server.url}/?model=costs") as page:
        expect(page.locator("#neighbours thead")).to_contain_text("Adjusted to this case")


def test_the_page_asks_for_the_key_and_keeps_it_to_itself(visit, keyed):
    with visit(keyed.url, refusals=[401]) as page:
        key = page.get_by_label("API key")
        expect(key).to_be_focused()
        key.fill("wrong")
        key.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That key was not accepted.")
        key.fill(KEY)
        key.press("Enter")
        expect(page.locator("#prediction")).to_have_text("benign")
        expect(page.locator("#neighbours tbody tr")).to_have_count(1 + 5)  # The server's limit.
        expect(page.locator("#curl")).to_contain_text('-H "X-API-Key: $NEARKIN_API_KEY"')
        page.get_by_role("button", name="Report").click()
        expect(page.locator(".report")).to_contain_text("Wolberg")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download as one file").click()
        assert (
            download.value.path().read_bytes()
            == keyed.client.get("/models/wisconsin/report").content
        )

        assert KEY not in page.content() + page.url + "".join(page.requested)
        assert (
            page.evaluate("localStorage.length + sessionStorage.length + document.cookie.length")
            == 0
        )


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


def test_try_it_out(visit, server):
    with visit(f"{server.url}/docs") as page:
        assert (
            try_it_out(page, "/predict")
            == server.client.post("/predict", json=server.example("wisconsin")).json()
        )


def test_try_it_out_after_authorizing(visit, keyed):
    with visit(f"{keyed.url}/docs") as page:
        expect(page.locator('[data-path="/health"]')).to_be_visible()
        assert "wisconsin" not in page.content()
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".auth-container input").first.fill(KEY)
        page.locator(".auth-container button.authorize").first.click()
        page.locator(".auth-container .btn-done").first.click()
        assert try_it_out(page, "/models/wdbc/predict")["model"] == "wdbc"


def test_both_pages_work_under_a_path_prefix(visit, server):
    prefix = f"{server.url}/tools/knn/"

    def proxy(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace(prefix, f"{server.url}/")))

    with visit("data:,", within=prefix) as page:
        page.route(f"{prefix}**", proxy)
        page.goto(prefix)
        expect(page.locator("#map .legend")).to_be_visible()
        expect(page.locator("#curl")).to_contain_text(f"{prefix}models/wisconsin/predict")
        page.get_by_role("link", name="API").click()
        assert try_it_out(page, "/predict")["prediction"] == "benign"


def test_a_retrained_model_gets_a_new_form_and_report(visit, models_dir):
    with (
        serving(models_dir, reload_seconds=0.05) as server,
        visit(f"{server.url}/?model=mixed&view=report") as page,
    ):
        expect(page.locator(".report .lead b")).to_have_text("grade")
        page.get_by_role("button", name="Try a case").click()
        expect(page.locator("#map .legend")).to_be_visible()
        options = "--target", "smoker", "--id", "patient", "--k", "3", "--distance", "euclidean"
        assert (
            run_cli("train", models_dir / "mixed.csv", *options, "--models-dir", models_dir).code
            == 0
        )
        wait_until(lambda: server.client.get("/models/mixed").json()["target"] == "smoker")

        page.get_by_label("age", exact=True).fill("33")
        page.get_by_role("button", name="Predict").click()
        expect(page.get_by_role("heading", name="Predict smoker")).to_be_visible()
        expect(page.get_by_label("age", exact=True)).to_have_value("33")
        page.get_by_role("button", name="Report").click()
        expect(page.locator(".report .lead b")).to_have_text("smoker")
